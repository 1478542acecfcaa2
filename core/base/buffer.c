#include "base/buffer.h"

#include <stdio.h>

#include "base/speed.h"

uint8_t *buffer_room(Buffer *buffer, size_t size) {
  if (!buffer->data || size > buffer->capacity - buffer->size) {
    size_t needed = size > SIZE_MAX / 2 ? SIZE_MAX : buffer->size + size;
    size_t capacity = MAX(needed, buffer->capacity + buffer->capacity / 2 + 64);
    uint8_t *data = memory_resize(buffer->context, buffer->data, capacity, 1);
    if (!data) return NULL;
    buffer->data = data;
    buffer->capacity = capacity;
  }
  return buffer->data + buffer->size;
}

void buffer_append(Buffer *buffer, Bytes bytes) {
  uint8_t *room = bytes.size ? buffer_room(buffer, bytes.size) : NULL;
  if (!room) return;
  copy_bytes(room, bytes.data, bytes.size);
  buffer->size += bytes.size;
}

void buffer_append_byte(Buffer *buffer, uint8_t byte) {
  if (buffer->size < buffer->capacity || buffer_room(buffer, 1))
    buffer->data[buffer->size++] = byte;
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  char small[256];
  int size = vsnprintf(small, sizeof small, format, arguments);
  if (size >= (int)sizeof small) {
    char *room = (char *)buffer_room(buffer, (size_t)size + 1);
    if (room) buffer->size += (size_t)vsnprintf(room, (size_t)size + 1, format, again);
  } else if (size > 0) {
    buffer_append(buffer, (Bytes){(const uint8_t *)small, (size_t)size});
  }
  va_end(again);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(buffer, format, arguments);
  va_end(arguments);
}

const char *buffer_cstring(Buffer *buffer) {
  uint8_t *room = buffer_room(buffer, 1);
  if (!room) return "";
  *room = 0;
  return (const char *)buffer->data;
}

void buffer_free(Buffer *buffer) {
  if (buffer->data) memory_free(buffer->context, buffer->data);
  *buffer = (Buffer){.context = buffer->context};
}
