#include "base/output.h"

static void pass_on(Output *output, Bytes bytes) {
  Context *context = output->buffer.context;
  if (bytes.size && context_ok(context) && !output->write(output->user, bytes.data, bytes.size))
    context_fail(context, TD_WRITE_FAILED, "The answer could not be written.");
}

void output_flush(Output *output) {
  pass_on(output, buffer_bytes(&output->buffer));
  output->buffer.size = 0;
}

void output_write(Output *output, Bytes bytes) {
  output_flush(output);
  pass_on(output, bytes);
}
