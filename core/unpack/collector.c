#include "unpack/collector.h"

static void collect(Stream *stream, Bytes chunk) {
  Collector *collector = (Collector *)stream;
  buffer_append(&collector->buffer, bytes_first(chunk, collector->most - collector->buffer.size));
  stream->satisfied = collector->buffer.size == collector->most;
}

Collector collector_up_to(Context *context, size_t most) {
  return (Collector){.stream.write = collect, .buffer.context = context, .most = most};
}
