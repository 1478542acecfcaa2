/* Integer arithmetic that no file's numbers can overflow. */
#ifndef TD_BASE_ARITHMETIC_H
#define TD_BASE_ARITHMETIC_H

#include <stdint.h>

static inline int64_t add_saturating(int64_t a, int64_t b) {
  int64_t sum;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return a < 0 ? INT64_MIN : INT64_MAX;
}

/* value * multiplier / divisor, rounded down, and at most INT64_MAX. */
static inline int64_t scale(uint64_t value, uint64_t multiplier, uint64_t divisor) {
  if ((value | multiplier) >> 32 == 0) {
    uint64_t result = value * multiplier / divisor;
    return result > INT64_MAX ? INT64_MAX : (int64_t)result;
  }
  __extension__ unsigned __int128 result = (unsigned __int128)value * multiplier / divisor;
  return result > INT64_MAX ? INT64_MAX : (int64_t)result;
}

#endif
