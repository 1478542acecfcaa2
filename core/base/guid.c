#include "base/guid.h"

static const uint8_t printed_order[GUID_SIZE] = {3, 2, 1,  0,  5,  4,  7,  6,
                                                 8, 9, 10, 11, 12, 13, 14, 15};

uint8_t guid_digit(Bytes hex, size_t index) {
  size_t from = (size_t)printed_order[index / 2] * 2 + index % 2;
  return from < hex.size ? to_lower(hex.data[from]) : '0';
}

void append_pdb_id(Buffer *out, const uint8_t *guid, uint32_t age) {
  for (size_t i = 0; i < GUID_SIZE; i++) {
    uint8_t byte = guid[printed_order[i]];
    buffer_append_byte(out, (uint8_t) "0123456789abcdef"[byte >> 4]);
    buffer_append_byte(out, (uint8_t) "0123456789abcdef"[byte & 15]);
  }
  buffer_printf(out, "%x", age);
}
