/* LEB128 in memory that we wrote ourselves. A file's varints are read through a Cursor. */
#ifndef TD_BASE_VARINT_H
#define TD_BASE_VARINT_H

#include <stdint.h>

enum { VARINT_MAX_SIZE = 10 };

static inline uint32_t varint_size(uint32_t value) {
  return (38 - (uint32_t)__builtin_clz(value | 1)) / 7;
}

/* Returns the end of what it wrote. */
static inline uint8_t *varint_put(uint8_t *at, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
  *at++ = (uint8_t)value;
  return at;
}

static inline uint64_t varint_take(const uint8_t **from) {
  const uint8_t *at = *from;
  uint64_t value = *at & 0x7f;
  for (unsigned shift = 7; *at++ & 0x80; shift += 7) value |= (uint64_t)(*at & 0x7f) << shift;
  *from = at;
  return value;
}

static inline uint64_t zigzag(int64_t value) {
  return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t unzigzag(uint64_t value) { return (int64_t)((value >> 1) ^ -(value & 1)); }

#endif
