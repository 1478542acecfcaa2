/* Adds up the selected samples by thread and stack. */
#include <assert.h>

#include "analysis/profile.h"
#include "model/samples.h"

/* Dealing samples out takes four bytes for each, which a larger trace cannot spare. */
enum { MOST_DEALT = 6 << 20 };

static inline bool is_exported(const Sample *sample, const bool *included, TimeRange range) {
  return included[sample->thread] && sample->sample_class == SAMPLE_WORK &&
         range_holds(range, sample->time);
}

LOOP_BODY static void add_block_of_samples(Profile *profile, const bool *included, uint32_t first) {
  const Overview *overview = profile->overview;
  const Event *event = overview->event;
  TimeRange range = overview->options->range;
  uint32_t end = MIN(first + COLUMN_BLOCK_ITEMS, event->samples.count);
  for (uint32_t i = first; i < end; i++) {
    const Sample *sample = event_sample(event, i);
    if (!is_exported(sample, included, range)) continue;
    ProfileEntry entry = {
        sample->thread, shown_stack(&profile->stacks, stack_slot_get(&sample->stack)),
        .state = STATE_UNKNOWN, .count = event_count(event, i), .value = event_weight(event, i)};
    if (profile->is_thread_time) {
      const Timeline *timeline = &trace_thread(overview->trace, sample->thread)->timeline;
      entry.state = STATE_RUNNING;
      entry.is_open = timeline->state == STATE_RUNNING && sample->time >= timeline->since;
    }
    profile_add(profile, entry);
  }
}

/* A lookup for each sample mostly waits for memory. Where all weigh the same, it is quicker to deal
 * their stacks out by thread and count each thread's, which are few. */
typedef struct {
  Profile *profile;
  uint32_t *ends; /* Of each thread's stacks so far. */
  StackId *stacks;
  uint32_t *entry_by_stack; /* From 1, of the last thread that had it. */
} Tally;

LOOP_BODY static void deal_block_of_samples(const Tally *tally, const bool *included,
                                            uint32_t first) {
  const Overview *overview = tally->profile->overview;
  TimeRange range = overview->options->range;
  const Sample *sample = event_sample(overview->event, first);
  const Sample *end = sample + MIN(COLUMN_BLOCK_ITEMS, overview->event->samples.count - first);
  for (; sample < end; sample++) {
    if (is_exported(sample, included, range))
      tally->stacks[tally->ends[sample->thread]++] = stack_slot_get(&sample->stack);
  }
}

LOOP_BODY static void count_stacks(const Tally *tally, ThreadId thread, uint32_t first,
                                   uint32_t end) {
  Profile *profile = tally->profile;
  int64_t weight = profile->overview->event->usual_weight;
  uint32_t earlier_entries = profile->entries.count;
  for (uint32_t i = first; i < end; i++) warm(&tally->entry_by_stack[tally->stacks[i]]);
  for (uint32_t i = first; i < end; i++) {
    StackId stack = shown_stack(&profile->stacks, tally->stacks[i]);
    uint32_t *place = &tally->entry_by_stack[stack];
    if (*place <= earlier_entries) {
      if (!VEC_PUSH(profile->overview->context, &profile->entries,
                    (ProfileEntry){thread, stack, .state = STATE_UNKNOWN}))
        return;
      *place = profile->entries.count;
    }
    ProfileEntry *entry = &profile->entries.items[*place - 1];
    entry->count++;
    entry->value = add_saturating(entry->value, weight);
  }
}

static uint32_t exported_count(const Overview *overview, const bool *included, ThreadId thread) {
  return included[thread] ? (uint32_t)overview->threads[thread].activity.samples[SAMPLE_WORK] : 0;
}

static void add_alike_samples(Profile *profile, const bool *included) {
  const Overview *overview = profile->overview;
  const Trace *trace = overview->trace;
  Context *context = overview->context;
  Tally tally = {profile, NEW(context, uint32_t, trace->threads.count)};
  uint32_t total = 0;
  for (ThreadId id = 0; tally.ends && id < trace->threads.count; id++) {
    tally.ends[id] = total;
    total += exported_count(overview, included, id);
  }
  tally.stacks = memory_resize(context, NULL, total, sizeof *tally.stacks);
  tally.entry_by_stack = NEW(context, uint32_t, trace->stacks.nodes.count + (size_t)1);
  if (tally.ends && tally.stacks && tally.entry_by_stack) {
    for (uint32_t i = 0; i < overview->event->samples.count; i += COLUMN_BLOCK_ITEMS)
      deal_block_of_samples(&tally, included, i);
    for (ThreadId id = 1; id < trace->threads.count; id++) {
      assert(tally.ends[id] - tally.ends[id - 1] == exported_count(overview, included, id));
      count_stacks(&tally, id, tally.ends[id - 1], tally.ends[id]);
    }
  }
  memory_free(context, tally.ends);
  memory_free(context, tally.stacks);
  memory_free(context, tally.entry_by_stack);
}

void profile_add_samples(Profile *profile) {
  const Trace *trace = profile->overview->trace;
  const Event *event = profile->overview->event;
  bool *included = NEW(trace->context, bool, trace->threads.count);
  if (!included) return;
  for (ThreadId id = 1; id < trace->threads.count; id++)
    included[id] = profile_includes(profile, id);
  bool are_alike = !profile->is_thread_time && !trace->summed.is_summed && !event->weights.count;
  if (!are_alike || profile->overview->selected.samples[SAMPLE_WORK] > MOST_DEALT) {
    for (uint32_t i = 0; i < event->samples.count; i += COLUMN_BLOCK_ITEMS)
      add_block_of_samples(profile, included, i);
    profile_flush(profile);
  } else {
    add_alike_samples(profile, included);
  }
  memory_free(trace->context, included);
}
