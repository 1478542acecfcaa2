/* An answer on its way to the host, passed on in large pieces. */
#ifndef TD_BASE_OUTPUT_H
#define TD_BASE_OUTPUT_H

#include "base/buffer.h"

typedef struct {
  Buffer buffer; /* Append here, and call output_flush_if_full now and then. */
  TdWrite write;
  void *user;
  Bytes warnings; /* Lines about the options, which a JSON answer has yet to include. */
} Output;

/* Writes nothing once the context has failed. */
void output_flush(Output *output);
/* Flushes, and then passes on a large piece without copying it. */
void output_write(Output *output, Bytes bytes);

static inline void output_flush_if_full(Output *output) {
  if (output->buffer.size >= 256 << 10) output_flush(output);
}

#endif
