/* A time is nanoseconds from the trace's start. */
#ifndef TD_MODEL_TRACE_TIME_H
#define TD_MODEL_TRACE_TIME_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arithmetic.h"

typedef int64_t Time;

/* Real times lie strictly between these, 36 years each way, so that differences cannot overflow. */
#define TIME_BEFORE (-((Time)1 << 60))
#define TIME_AFTER ((Time)1 << 60)
#define NS_PER_SECOND 1000000000

/* Both ends are included. */
typedef struct {
  Time start;
  Time end;
} TimeRange;

#define ALL_TIME ((TimeRange){TIME_BEFORE, TIME_AFTER})

static inline bool range_holds(TimeRange range, Time time) {
  return time >= range.start && time <= range.end;
}

static inline TimeRange range_overlap(TimeRange a, TimeRange b) {
  return (TimeRange){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

static inline int64_t range_length(TimeRange range) {
  return range.end > range.start ? range.end - range.start : 0;
}

/* A recorder's clock. `ticks_per_second` is not 0. */
typedef struct {
  uint64_t origin;
  uint64_t ticks_per_second;
} Clock;

static inline int64_t clock_length(Clock clock, uint64_t ticks) {
  uint64_t rate = clock.ticks_per_second;
  int64_t ns;
  if (ticks >> 53 == 0 && (rate == NS_PER_SECOND || rate == NS_PER_SECOND / 100)) {
    ns = (int64_t)ticks * (rate == NS_PER_SECOND ? 1 : 100); /* The usual rates need no division. */
  } else {
    ns = add_saturating(scale(ticks / rate, NS_PER_SECOND, 1),
                        scale(ticks % rate, NS_PER_SECOND, rate));
  }
  return ns < TIME_AFTER ? ns : TIME_AFTER - 1;
}

static inline Time clock_time(Clock clock, uint64_t ticks) {
  return ticks >= clock.origin ? clock_length(clock, ticks - clock.origin)
                               : -clock_length(clock, clock.origin - ticks);
}

#endif
