#ifndef TD_MODEL_SAMPLES_H
#define TD_MODEL_SAMPLES_H

#include "model/trace.h"

/* The event of that name and kind, made if it is new. */
EventId event_intern(Trace *trace, StringId name, EventKind kind, int64_t interval_ns);

/* Returns the slot for its stack, which starts empty; NULL when memory ran out. */
StackSlot *sample_add(Trace *trace, EventId event, ThreadId thread, Time time, int64_t weight,
                      SampleClass sample_class);

static inline const Sample *event_sample(const Event *event, uint32_t index) {
  return COLUMN_AT(&event->samples, Sample, index);
}

static inline int64_t event_weight(const Event *event, uint32_t index) {
  return event->weights.count ? *COLUMN_AT(&event->weights, int64_t, index) : event->usual_weight;
}

#endif
