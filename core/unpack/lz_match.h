/* What the Windows decompressors share. */
#ifndef TD_UNPACK_LZ_MATCH_H
#define TD_UNPACK_LZ_MATCH_H

#include "base/cursor.h"

/* Repeats the bytes from `distance` back. May write up to 31 bytes past `length`. */
static inline void lz_copy(uint8_t *to, size_t distance, size_t length) {
  const uint8_t *from = to - distance;
  const uint8_t *end = to + length;
  if (distance >= 16) {
    do {
      memcpy(to, from, 16);
      memcpy(to + 16, from + 16, 16);
      to += 32, from += 32;
    } while (to < end);
  } else if (distance >= 8) {
    for (; to < end; to += 8, from += 8) memcpy(to, from, 8);
  } else {
    while (to < end) *to++ = *from++;
  }
}

/* An XPRESS length too large for its token: a byte that counts from `base`, else 16 or 32 bits. */
static inline uint64_t lz_long_length(Cursor *in, unsigned base) {
  uint32_t length = cursor_u8(in);
  if (length < 255) return base + length;
  length = cursor_u16(in);
  return length ? length : cursor_u32(in);
}

#endif
