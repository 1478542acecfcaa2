/* Walks the fields of a protobuf message in place, so that unwanted ones cost almost nothing.
 *
 *   Cursor message = cursor_over(bytes);
 *   for (ProtoField field; proto_next(&message, &field);) switch (field.number) { ... }
 *   if (message.overrun) <it was malformed>
 */
#ifndef TD_BASE_PROTO_READER_H
#define TD_BASE_PROTO_READER_H

#include "base/cursor.h"

typedef enum { WIRE_VARINT = 0, WIRE_64_BIT = 1, WIRE_BYTES = 2, WIRE_32_BIT = 5 } WireType;

/* Of `value` and `bytes`, the one that the wire type does not give is 0 or empty. */
typedef struct {
  uint32_t number;
  WireType type;
  uint64_t value;
  Bytes bytes;
} ProtoField;

static inline bool proto_next(Cursor *message, ProtoField *field) {
  if (cursor_left(message) == 0) return false;
  uint64_t tag = cursor_varint(message);
  *field = (ProtoField){(uint32_t)(tag >> 3), (WireType)(tag & 7), 0, NO_BYTES};
  if (field->type == WIRE_VARINT) {
    field->value = cursor_varint(message);
  } else if (field->type == WIRE_BYTES) {
    field->bytes = cursor_bytes(message, cursor_varint(message));
  } else if (field->type == WIRE_64_BIT || field->type == WIRE_32_BIT) {
    field->value = cursor_pointer(message, field->type == WIRE_64_BIT ? 8 : 4);
  } else {
    cursor_fail(message);
  }
  if (tag >> 3 == 0 || tag >> 32) cursor_fail(message);
  return !message->overrun;
}

/* Takes the next number out of a repeated field, which may be packed or not. */
static inline bool proto_next_number(ProtoField *field, uint64_t *number) {
  if (field->type != WIRE_BYTES) {
    *number = field->value;
    field->type = WIRE_BYTES;
    return true;
  }
  Cursor packed = cursor_over(field->bytes);
  *number = cursor_varint(&packed);
  field->bytes = cursor_rest(&packed);
  return !packed.overrun;
}

#endif
