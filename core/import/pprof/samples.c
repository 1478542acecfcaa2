/* Each column becomes an event, except in our own profiles of thread time. */
#include "model/samples.h"

#include "import/pprof/pprof.h"
#include "model/code.h"

static const Loss other_labels = {"Sample labels left out",
                                  "Only those of the process and the thread are read.", false};

typedef struct {
  EventId event;
  int64_t scale; /* To nanoseconds, for a clock. */
} ColumnUse;

typedef struct {
  PprofReader *reader;
  ColumnUse *columns;
  uint32_t count_column; /* Go's "samples", from 1. */
  StringId no_stack;
  /* The stack before, from the root. Most of it is shared with the next. */
  VEC(StackNode) path; /* Each node's `caller` is the stack up to and with its frame. */
} Samples;

static int64_t nanoseconds_in(Bytes unit) {
  static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
  int64_t scale = 1;
  for (size_t i = 0; i < COUNT_OF(units); i++, scale *= 1000) {
    if (bytes_is(unit, units[i])) return scale;
  }
  return 0;
}

static Bytes column_name(PprofReader *reader, uint32_t column) {
  Numbers type = pprof_numbers(reader, reader->columns.items[column]);
  return pprof_text(reader, type.of[pprof_ValueType_type_tag]);
}

static int64_t interval_of(PprofReader *reader) {
  if (reader->facts.is_ours) return reader->facts.interval_ns;
  Numbers type = pprof_numbers(reader, reader->period_type);
  int64_t unit = nanoseconds_in(pprof_text(reader, type.of[pprof_ValueType_unit_tag]));
  return scale(reader->period, (uint64_t)unit, 1);
}

static void add_column(Samples *samples, uint32_t column) {
  PprofReader *reader = samples->reader;
  Trace *trace = reader->trace;
  Numbers type = pprof_numbers(reader, reader->columns.items[column]);
  StringId name = pprof_string_id(reader, type.of[pprof_ValueType_type_tag]);
  StringId unit = pprof_string_id(reader, type.of[pprof_ValueType_unit_tag]);
  Bytes text = trace_text(trace, name);
  int64_t unit_ns = nanoseconds_in(trace_text(trace, unit));
  EventKind kind = unit_ns && bytes_is(text, "cpu")    ? EVENT_CPU
                   : unit_ns && bytes_is(text, "wall") ? EVENT_WALL
                                                       : EVENT_COUNT;
  if (reader->facts.event && reader->columns.count == 1) name = reader->facts.event;
  uint32_t known = trace->events.count;
  EventId event = event_intern(trace, name, kind, interval_of(reader));
  if (event < known) pprof_refuse(reader, "two columns have the same name");
  if (kind == EVENT_COUNT) trace->events.items[event].unit = unit;
  samples->columns[column] = (ColumnUse){event, kind == EVENT_COUNT ? 1 : unit_ns};
  if (kind == EVENT_COUNT && bytes_is(text, "samples") && !reader->facts.is_ours)
    samples->count_column = column + 1;
}

static void add_columns(Samples *samples) {
  PprofReader *reader = samples->reader;
  Trace *trace = reader->trace;
  uint32_t count = reader->columns.count;
  if (reader->facts.is_ours && count == KNOWN_STATES + 1 &&
      bytes_is(column_name(reader, STATE_BLOCKED), "blocked")) {
    trace->summed.has_waits = true;
    if (!trace->scheduling) trace->scheduling = SCHEDULING_FULL;
    count = 1;
  }
  for (uint32_t column = 0; column < count && context_ok(trace->context); column++)
    add_column(samples, column);
  trace->first_event = samples->columns[count - 1].event;
  Bytes wanted = pprof_text(reader, reader->default_column);
  for (uint32_t column = 0; column < count; column++) {
    if (bytes_equal(column_name(reader, column), wanted))
      trace->first_event = samples->columns[column].event;
  }
}

static StackId stack_of(Samples *samples) {
  PprofReader *reader = samples->reader;
  Trace *trace = reader->trace;
  uint32_t count = reader->stack.count;
  if (count == 1 && pprof_root_name(reader, reader->stack.items[0]) == samples->no_stack) return 0;
  count = stack_depth_kept(trace, count);
  StackId stack = 0;
  for (uint32_t depth = 0; depth < count && context_ok(trace->context); depth++) {
    FrameId frame = pprof_frame(reader, reader->stack.items[count - 1 - depth], depth + 1 < count);
    if (depth < samples->path.count && samples->path.items[depth].frame == frame) {
      stack = samples->path.items[depth].caller;
      continue;
    }
    stack = stack_push(trace, stack, frame);
    samples->path.count = depth;
    VEC_PUSH(trace->context, &samples->path, (StackNode){stack, frame});
  }
  return stack;
}

static uint64_t count_of(const Samples *samples, uint32_t index) {
  const PprofReader *reader = samples->reader;
  const Facts *facts = &reader->facts;
  int64_t value = reader->values.items[reader->values.count - 1];
  if (index < facts->counts.count) return facts->counts.items[index];
  if (facts->sample_weight) return (uint64_t)MAX(1, value / facts->sample_weight);
  return samples->count_column ? (uint64_t)reader->values.items[samples->count_column - 1] : 1;
}

static void add_thread_time(Samples *samples, const Record *record, StateSum sum) {
  PprofReader *reader = samples->reader;
  Trace *trace = reader->trace;
  ThreadSums *sums = summed_thread(trace, sum.thread);
  sum.reason = pprof_string_id(reader, record->reason);
  sum.is_open = record->is_open;
  for (int state = 0; sums && state < KNOWN_STATES; state++) {
    sum.state = (ThreadState)state;
    sum.ns = reader->values.items[state];
    if (!sum.ns) continue;
    VEC_PUSH(trace->context, &trace->summed.states, sum);
    if (state == STATE_RUNNING)
      sample_add_summed(trace, samples->columns[0].event, sum.thread, sum.stack, sum.ns, sum.count);
    if (reader->facts.is_untouched) continue;
    int64_t *total = &(sum.is_open ? sums->open_ns : sums->closed_ns)[state];
    *total = add_saturating(*total, sum.ns);
    sums->life_ns = add_saturating(sums->life_ns, sum.ns);
    if (sum.is_open) sums->open_state = sum.state;
  }
}

static void add_record(Samples *samples, uint32_t index, ThreadId known) {
  PprofReader *reader = samples->reader;
  Trace *trace = reader->trace;
  Record record = pprof_record(reader, index, true);
  for (uint32_t column = 0; column < reader->values.count; column++) {
    if (reader->values.items[column] >= 0) continue;
    context_fail(trace->context, TD_BAD_INPUT,
                 "The profile has negative values, as the difference of two profiles does. Open "
                 "those two instead, and compare them here.");
  }
  if (!context_ok(trace->context)) return;
  trace_count_loss(trace, &other_labels, record.other_labels);
  ThreadId thread = pprof_thread(reader, &record, known);
  StackId stack = stack_of(samples);
  uint64_t count = count_of(samples, index);
  if (trace->summed.has_waits) {
    add_thread_time(samples, &record, (StateSum){thread, stack, .count = count});
    return;
  }
  for (uint32_t column = 0; column < reader->values.count; column++) {
    ColumnUse use = samples->columns[column];
    int64_t weight = scale((uint64_t)reader->values.items[column], (uint64_t)use.scale, 1);
    if (weight) sample_add_summed(trace, use.event, thread, stack, weight, count);
  }
}

void pprof_read_samples(PprofReader *reader) {
  Trace *trace = reader->trace;
  Context *context = trace->context;
  Samples samples = {reader, NEW(context, ColumnUse, reader->columns.count),
                     .no_stack = trace_string(trace, BYTES("[no stack]"))};
  if (!samples.columns) return;
  add_columns(&samples);
  ThreadRun run = {0};
  for (uint32_t i = 0, runs = 0; i < reader->samples.count && context_ok(context); i++) {
    if (!run.records && runs < reader->facts.runs.count) run = reader->facts.runs.items[runs++];
    if (run.records) run.records--;
    add_record(&samples, i, run.thread);
  }
  VEC_FREE(context, &samples.path);
  memory_free(context, samples.columns);
}
