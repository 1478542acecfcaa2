/* Growable bytes, often text. Start with `Buffer buffer = {.context = context}`. What does not fit
 * is left out, and fails the context. */
#ifndef TD_BASE_BUFFER_H
#define TD_BASE_BUFFER_H

#include <stdarg.h>

#include "base/bytes.h"
#include "base/context.h"

typedef struct {
  Context *context;
  uint8_t *data;
  size_t size;
  size_t capacity;
} Buffer;

/* Room for `size` more bytes, which do not count until the caller adds to `size`; or NULL. */
uint8_t *buffer_room(Buffer *buffer, size_t size);
void buffer_append(Buffer *buffer, Bytes bytes);
void buffer_append_byte(Buffer *buffer, uint8_t byte);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* The contents with a zero byte after them. Valid until the buffer changes. */
const char *buffer_cstring(Buffer *buffer);
void buffer_free(Buffer *buffer);

static inline Bytes buffer_bytes(const Buffer *buffer) {
  return buffer->data ? (Bytes){buffer->data, buffer->size} : NO_BYTES;
}

/* Empties it for reuse. */
static inline Buffer *buffer_reset(Buffer *buffer) {
  buffer->size = 0;
  return buffer;
}

#endif
