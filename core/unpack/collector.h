/* A stream that keeps its first bytes in memory. Its owner frees `buffer`, and never closes it. */
#ifndef TD_UNPACK_COLLECTOR_H
#define TD_UNPACK_COLLECTOR_H

#include "base/buffer.h"
#include "unpack/stream.h"

typedef struct {
  Stream stream; /* Satisfied once it holds `most` bytes. */
  Buffer buffer;
  size_t most;
} Collector;

Collector collector_up_to(Context *context, size_t most);

#endif
