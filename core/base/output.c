#include "base/output.h"

void output_flush(Output *output) {
  Buffer *buffer = &output->buffer;
  if (buffer->size && context_ok(buffer->context) &&
      !output->write(output->user, buffer->data, buffer->size)) {
    context_fail(buffer->context, TD_WRITE_FAILED, "The answer could not be written.");
  }
  buffer->size = 0;
}
