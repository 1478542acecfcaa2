#ifndef TD_MODEL_SAMPLES_H
#define TD_MODEL_SAMPLES_H

#include "model/trace.h"

/* The event of that name and kind, made if it is new. */
EventId event_intern(Trace *trace, StringId name, EventKind kind, int64_t interval_ns);

/* A CPU clock, else a wall clock, else the first event that has samples. */
EventId event_default(const Trace *trace);

/* An event that was recorded twice must not count double, so a name's second use gives "NAME#2".
 * `uses` starts empty. */
StringId event_distinct_name(Trace *trace, Map *uses, StringId name);

/* Returns the slot for its stack, which starts empty; NULL when memory ran out. */
StackSlot *sample_add(Trace *trace, EventId event, ThreadId thread, Time time, int64_t weight,
                      SampleClass sample_class);

/* For a summed trace: `count` samples that weigh `weight` together. */
void sample_add_summed(Trace *trace, EventId event, ThreadId thread, StackId stack, int64_t weight,
                       uint64_t count);

static inline uint32_t event_count(const Event *event, uint32_t index) {
  return event->counts.count ? *COLUMN_AT(&event->counts, uint32_t, index) : 1;
}

/* Of all its samples. */
uint64_t event_total_count(const Event *event);

static inline const Sample *event_sample(const Event *event, uint32_t index) {
  return COLUMN_AT(&event->samples, Sample, index);
}

static inline int64_t event_weight(const Event *event, uint32_t index) {
  return event->weights.count ? *COLUMN_AT(&event->weights, int64_t, index) : event->usual_weight;
}

#endif
