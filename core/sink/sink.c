/* The reading half of the sink: it packs each call into a record and logs it, through the filter if
 * only a part of the trace is loaded. replay.c is the other half. */
#include "sink/sink.h"

#include <assert.h>

#include "base/varint.h"
#include "model/code.h"
#include "model/samples.h"
#include "sink/records.h"

#define FIELD_BIT(Type, member) (1U << offsetof(Type, member) / sizeof(uint64_t))

void sink_init(Sink *sink, Trace *trace, const SinkHooks *hooks, void *reader) {
  static const SinkHooks no_hooks;
  *sink = (Sink){trace,
                 reader,
                 .hooks = hooks ? hooks : &no_hooks,
                 .filter = {trace->load, &sink->logs[STAGE_ACTIVITY]},
                 .stitcher.resolver = &sink->resolver,
                 .key_log.context = trace->context,
                 .slice_log.events.context = trace->context};
  for (int stage = 0; stage < SINK_STAGES; stage++) sink->logs[stage].context = trace->context;
  resolver_init(&sink->resolver, trace);
}

void sink_free(Sink *sink) {
  Context *context = sink->trace->context;
  for (int stage = 0; stage < SINK_STAGES; stage++) time_log_free(&sink->logs[stage]);
  time_log_free(&sink->key_log);
  slice_log_free(&sink->slice_log);
  filter_free(&sink->filter);
  resolver_free(&sink->resolver);
  VEC_FREE(context, &sink->cpus);
  VEC_FREE(context, &sink->definitions);
  memory_free(context, sink->next_definition);
}

static inline void append(TimeLog *log, uint64_t ticks, unsigned kind, const void *record,
                          size_t size) {
  const uint64_t *fields = record;
  size_t count = size / sizeof *fields;
  while (count && !fields[count - 1]) count--;
  time_log_add(log, ticks, kind, fields, count);
}

static bool is_partial(const Sink *sink) { return sink->filter.load != NULL; }

void sink_defer(Sink *sink, SinkStage stage, uint64_t ticks, SinkHandler handler,
                const void *record, size_t size) {
  unsigned index = 0;
  while (sink->handlers[index] && sink->handlers[index] != handler) {
    index++;
    assert(index < MAX_SINK_HANDLERS);
  }
  sink->handlers[index] = handler;
  append(&sink->logs[stage], ticks, RECORD_DEFERRED + index, record, size);
}

void sink_process(Sink *sink, uint64_t ticks, SinkProcess process) {
  SINK_DEFER(sink, STAGE_PROCESSES, ticks, replay_process, process);
}

void sink_thread(Sink *sink, uint64_t ticks, SinkThread thread) {
  SINK_DEFER(sink, STAGE_THREADS, ticks, replay_thread, thread);
}

static RawStackId intern_now(Sink *sink, Bytes addresses, size_t width) {
  uint32_t placeholder = 0;
  if (!addresses.size || (is_partial(sink) && filter_skips_stack(&sink->filter, &placeholder)))
    return placeholder;
  return raw_stacks_intern(sink->trace, &sink->resolver.raw, addresses, width);
}

/* Interns the addresses into the last field of the record that was just added to `log`. */
static inline void intern_into_record(Sink *sink, TimeLog *log, Bytes addresses, size_t width) {
  raw_stacks_intern_into(sink->trace, &sink->resolver.raw, addresses, width, time_log_slot(log));
}

void sink_addresses(Sink *sink, Bytes addresses, size_t width, LogSlot *id) {
  if (is_partial(sink)) {
    log_slot_set(id, intern_now(sink, addresses, width));
  } else {
    raw_stacks_intern_into(sink->trace, &sink->resolver.raw, addresses, width, id);
  }
}

StackId sink_frames(Sink *sink, const FrameId *frames, uint32_t count) {
  Trace *trace = sink->trace;
  uint32_t placeholder;
  if (is_partial(sink) && filter_skips_stack(&sink->filter, &placeholder)) return placeholder;
  uint32_t kept = stack_depth_kept(trace, count);
  return stacks_intern_path(trace->context, &trace->stacks, 0, frames + (count - kept), kept);
}

void sink_flush(Sink *sink) { raw_stacks_flush(sink->trace, &sink->resolver.raw); }

static void filter_sample(Sink *sink, uint64_t ticks, unsigned kind, const SinkSample *sample,
                          SampleRecord record) {
  const SinkStack *stack = &sample->stack;
  if (stack->user.size) record.user_stack = intern_now(sink, stack->user, 8);
  /* A sample in user code has a role of its own, since it tells a program from a kernel thread. */
  bool in_user_code = stack->user.size || stack->kind == STACK_USER_ADDRESS;
  uint64_t role = ROLE_SAMPLE + (sample->process << 16 | sample->event << 1 | in_user_code);
  uint64_t next_role = sample->wakes_next_thread ? ROLE_WAKE : ROLE_SWITCH_IN;
  FilterRecord filtered = {
      ticks, kind,
      .roles = {{role, sample->thread},
                {sample->has_next_thread ? next_role : ROLE_NONE, sample->next_thread}}};
  if (stack->kind == STACK_ADDRESSES || stack->kind == STACK_FRAMES)
    filtered.stack_fields = FIELD_BIT(SampleRecord, stack) | FIELD_BIT(SampleRecord, user_stack);
  filter_add(&sink->filter, &filtered, &record, sizeof record);
}

void sink_sample(Sink *sink, uint64_t ticks, const SinkSample *sample) {
  TimeLog *log = &sink->logs[STAGE_ACTIVITY];
  const SinkStack *stack = &sample->stack;
  unsigned kind = stack->kind == STACK_NODE ? STACK_FRAMES : stack->kind;
  SampleRecord record = {sample->thread,
                         sample->weight,
                         .event_and_class = with_tag(sample->event, sample->sample_class),
                         .process = sample->process,
                         .detail = sample->detail,
                         .user_stack = stack->user.size ? LOG_ID_TO_COME : stack->user_id};
  record.stack = kind == STACK_ADDRESSES ? intern_now(sink, stack->kernel, 8)
                 : kind == STACK_FRAMES  ? stack->frames
                                         : zigzag((int64_t)stack->address);
  if (is_partial(sink)) {
    filter_sample(sink, ticks, kind, sample, record);
    return;
  }
  append(log, ticks, kind, &record, sizeof record);
  if (stack->user.size) intern_into_record(sink, log, stack->user, 8);
}

NOINLINE static void filter_brief_sample(Sink *sink, uint64_t ticks, uint32_t tid,
                                         SinkBriefSample sample) {
  FilterRecord filtered = {ticks, RECORD_BRIEF_SAMPLE, FIELD_BIT(SinkBriefSample, stack),
                           .roles = {{ROLE_SAMPLE + sample.source, tid}}};
  filter_add(&sink->filter, &filtered, &sample, sizeof sample);
}

void sink_brief_sample(Sink *sink, uint64_t ticks, uint32_t tid, SinkBriefSample sample) {
  if (is_partial(sink)) {
    filter_brief_sample(sink, ticks, tid, sample);
  } else {
    TIME_LOG_ADD(&sink->logs[STAGE_ACTIVITY], ticks, RECORD_BRIEF_SAMPLE, sample.source,
                 sample.stack, sample.value);
  }
}

void sink_total(Trace *trace, SinkTotal total) {
  sample_add_aggregated(trace, total.event, total.thread, total.stack, total.weight, total.count);
  sample_set_unevenness(trace, total.event, total.unevenness);
  if (!context_ok(trace->context)) return;
  Column *samples = &trace->events.items[total.event].samples;
  COLUMN_AT(samples, Sample, samples->count - 1)->sample_class = total.sample_class & 3U;
}

/* Returns NULL if memory ran out, or if a partial load already knows that the record is too early.
 * Such a record must not reach the filter, which would keep it in place of one that counts. */
NOINLINE static SinkCpu *cpu_for(Sink *sink, uint32_t cpu, uint64_t ticks) {
  if (is_partial(sink) && cpu && ticks < sink->filter.load->scheduling_start) {
    if (sink->hooks->early_scheduling)
      trace_count_loss(sink->trace, sink->hooks->early_scheduling, 1);
    return NULL;
  }
  while (sink->cpus.count <= cpu) {
    if (!VEC_PUSH(sink->trace->context, &sink->cpus, (SinkCpu){0})) return NULL;
  }
  return &sink->cpus.items[cpu];
}

static inline SwitchRecord switch_record(const SinkSwitch *change) {
  return (SwitchRecord){change->incoming, with_tag(change->cpu, change->sides), change->state,
                        change->outgoing};
}

NOINLINE static void filter_switch(Sink *sink, uint64_t ticks, SinkSwitch change, SinkCpu *cpu) {
  /* The switch before this one may be left out, so this one has to name its outgoing thread. */
  if (change.sides == SWITCH_FROM_RUNNING && cpu->has_last_incoming) {
    change.sides = SWITCH_BOTH;
    change.outgoing = cpu->last_incoming;
  }
  bool is_first = change.cpu && !cpu->has_last_incoming;
  cpu->has_last_incoming = true;
  cpu->last_incoming = change.incoming;
  SwitchRecord record = switch_record(&change);
  if (is_first && sink->hooks->implies_running_thread) {
    append(&sink->logs[STAGE_ACTIVITY], ticks, RECORD_SWITCH, &record, sizeof record);
    return;
  }
  /* Each CPU's idle thread counts as a thread of its own, so that the CPU's last switch is kept. */
  bool is_idle = change.cpu && !(uint32_t)change.incoming;
  ThreadRole in = {ROLE_SWITCH_IN, is_idle ? pack_ids(change.cpu, 0) : change.incoming};
  ThreadRole out = {ROLE_SWITCH_OUT, change.outgoing};
  FilterRecord filtered = {ticks, RECORD_SWITCH,
                           .roles = {change.sides == SWITCH_OUT_ONLY ? out : in}};
  if (change.sides == SWITCH_BOTH) filtered.roles[1] = out;
  filter_add(&sink->filter, &filtered, &record, sizeof record);
}

NOINLINE static void filter_wake(Sink *sink, uint64_t ticks, WakeRecord record) {
  FilterRecord filtered = {ticks, RECORD_WAKE, .roles = {{ROLE_WAKE, record.thread}}};
  filter_add(&sink->filter, &filtered, &record, sizeof record);
}

/* Whether the CPU is known and all of the trace is loaded, so that its events are only logged. */
static inline bool is_usual(const Sink *sink, uint32_t cpu) {
  return cpu < sink->cpus.count && !is_partial(sink);
}

void sink_switch(Sink *sink, uint64_t ticks, const SinkSwitch *change) {
  if (!is_usual(sink, change->cpu)) {
    SinkCpu *cpu = cpu_for(sink, change->cpu, ticks);
    if (cpu && is_partial(sink)) filter_switch(sink, ticks, *change, cpu);
    if (!cpu || is_partial(sink)) return;
  }
  TimeLog *log = &sink->logs[STAGE_ACTIVITY];
  SwitchRecord record = switch_record(change);
  if (change->sides != SWITCH_FROM_RUNNING) {
    TIME_LOG_ADD(log, ticks, RECORD_SWITCH, record.incoming, record.cpu_and_sides, record.state,
                 record.outgoing);
  } else {
    TIME_LOG_ADD(log, ticks, RECORD_SWITCH, record.incoming, record.cpu_and_sides, record.state);
  }
}

void sink_wake(Sink *sink, uint64_t ticks, const SinkWake *wake) {
  if (!is_usual(sink, wake->cpu) && !cpu_for(sink, wake->cpu, ticks)) return;
  WakeRecord record = {wake->thread, with_tag(wake->cpu, wake->source), wake->waker};
  if (is_partial(sink)) {
    filter_wake(sink, ticks, record);
  } else {
    TIME_LOG_ADD(&sink->logs[STAGE_ACTIVITY], ticks, RECORD_WAKE, record.thread,
                 record.cpu_and_source, record.waker);
  }
}

void sink_gap(Sink *sink, uint64_t ticks, uint32_t cpu) {
  SinkCpu *state = cpu_for(sink, cpu, ticks);
  if (!state) return;
  SINK_DEFER(sink, STAGE_ACTIVITY, ticks, replay_gap, (GapRecord){cpu, state->last_incoming});
  *state = (SinkCpu){0};
}

void sink_fragment(Sink *sink, uint64_t ticks, const SinkFragment *fragment) {
  TimeLog *log = &sink->logs[STAGE_ACTIVITY];
  uint32_t key = fragment->key;
  unsigned kind = key ? RECORD_KEYED_FRAGMENT : RECORD_FRAGMENT;
  uint64_t delay = ticks - fragment->event_ticks;
  FragmentRecord record = {fragment->thread, fragment->pid,
                           with_tag(fragment->has_user_side, fragment->kind),
                           zigzag((int64_t)delay), key ? key : LOG_ID_TO_COME};
  sink->key_count = MAX(sink->key_count, key);
  if (!is_partial(sink)) {
    TIME_LOG_ADD(log, ticks, kind, record.thread, record.pid, record.kind_and_user_side,
                 record.delay, record.stack);
    if (!key) intern_into_record(sink, log, fragment->addresses, fragment->width);
    return;
  }
  /* A thread's first fragments after the range end the stacks of its last events within it. */
  uint64_t role = ROLE_FRAGMENT + with_tag(key != 0, fragment->kind);
  FilterRecord filtered = {ticks, kind, .roles = {{role, fragment->thread}}, .delay = delay};
  if (!key) {
    record.stack = intern_now(sink, fragment->addresses, fragment->width);
    filtered.stack_fields = FIELD_BIT(FragmentRecord, stack);
  }
  filter_add(&sink->filter, &filtered, &record, sizeof record);
}

void sink_define_stack(Sink *sink, uint64_t ticks, uint32_t key, Bytes addresses, size_t width) {
  DefinitionRecord record = {
      key, is_partial(sink) ? intern_now(sink, addresses, width) : LOG_ID_TO_COME};
  if (!record.stack) return; /* Nothing that is loaded refers to it. */
  sink->key_count = MAX(sink->key_count, key);
  append(&sink->key_log, ticks, 0, &record, sizeof record);
  if (!is_partial(sink)) intern_into_record(sink, &sink->key_log, addresses, width);
  SINK_DEFER(sink, STAGE_ACTIVITY, ticks, replay_key_definition, (DefinitionRecord){key});
}

Region *sink_mapping(Sink *sink, ProcessId space, uint64_t start, uint64_t size, LifeEvent event,
                     Time time) {
  return regions_note(&sink->resolver.mappings, space, start, size, event, time);
}

Region *sink_method(Sink *sink, ProcessId space, uint64_t start, uint64_t size, LifeEvent event,
                    Time time) {
  return regions_note(&sink->resolver.methods, space, start, size, event, time);
}
