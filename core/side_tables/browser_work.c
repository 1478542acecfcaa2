#include "side_tables/browser_work.h"

#include "base/sort.h"
#include "model/code.h"
#include "model/samples.h"
#include "model/side_table.h"
#include "model/slices.h"
#include "model/time_index.h"

enum { MAX_NESTING = 64 };

typedef struct {
  TimeRange time;
  FrameId frame; /* 0: the slice runs a script. */
} Work;

typedef VEC(Work) WorkList;

static void free_stacks(Context *context, void *row) { memory_free(context, *(StackId **)row); }

/* By event. */
static const SideTable table = {sizeof(StackId *), free_stacks};

const StackId *browser_work_stacks(const Trace *trace, const Event *event) {
  return *(StackId *const *)side_table_row(trace, &table, (uint32_t)(event - trace->events.items));
}

static bool is_among(Bytes name, const char *names) {
  for (Bytes rest = bytes_of(names); rest.size;) {
    if (bytes_equal(bytes_split(&rest, ','), name)) return true;
  }
  return false;
}

static bool is_browser_work(Bytes name) {
  return is_among(name,
                  "Layout,UpdateLayoutTree,RecalculateStyles,UpdateLayerTree,PrePaint,Paint,"
                  "Layerize,Commit,HitTest,ParseHTML,ParseAuthorStyleSheet,Decode Image,MinorGC,"
                  "MajorGC,V8.GCIncrementalMarking,BlinkGC.AtomicPhase,CppGC.IncrementalSweep,"
                  "v8.compile,v8.compileModule,V8.CompileCode");
}

/* Whether a slice runs a script. Such time is the script's, even inside a slice such as
 * ParseHTML. */
static bool runs_script(Bytes name) {
  return is_among(name,
                  "FunctionCall,EvaluateScript,RunMicrotasks,v8.callFunction,v8.run,"
                  "v8.evaluateModule,V8.Execute");
}

static int compare_work(const void *a, const void *b, const void *user) {
  (void)user;
  return compare_slice_times(((const Work *)a)->time, ((const Work *)b)->time);
}

static void list_work(Trace *trace, ThreadId thread, WorkList *list) {
  uint32_t count;
  const SliceSeries *series = thread_slices(trace, thread, &count);
  list->count = 0;
  for (; count; count--, series++) {
    Bytes name = trace_text(trace, series->name);
    if (series->flags || !(is_browser_work(name) || runs_script(name))) continue;
    FrameId frame =
        runs_script(name) ? 0 : frame_intern(trace, (Frame){.recorded.function = series->name});
    for (uint32_t i = 0; i < series->times.count; i++)
      VEC_PUSH(trace->context, list, (Work){series->times.items[i], frame});
  }
  VEC_SORT(trace->context, list, compare_work, NULL);
}

/* Adds the enclosing slices that lie within the innermost script. It gives 0 if there are none. */
static StackId stack_with_work(Trace *trace, StackId stack, const Work *open, uint32_t depth) {
  uint32_t first = depth;
  while (first && open[first - 1].frame) first--;
  if (first == depth) return 0;
  for (uint32_t i = first; i < depth; i++) {
    if (i == first || open[i].frame != open[i - 1].frame)
      stack = stack_push(trace, stack, open[i].frame);
  }
  return stack;
}

NOINLINE static void add_stacks_of(Trace *trace, EventId id, SampleList samples,
                                   const WorkList *list) {
  const Event *event = &trace->events.items[id];
  StackId **stacks = side_table_edit(trace, &table, id);
  Work open[MAX_NESTING];
  uint32_t depth = 0;
  for (uint32_t i = 0, next = 0; i < samples.count && context_ok(trace->context); i++) {
    const Sample *sample = event_sample(event, samples.items[i]);
    while (depth && open[depth - 1].time.end <= sample->time) depth--;
    for (; next < list->count && list->items[next].time.start <= sample->time; next++) {
      if (list->items[next].time.end > sample->time && depth < MAX_NESTING)
        open[depth++] = list->items[next];
    }
    StackId stack = stack_with_work(trace, stack_slot_get(&sample->stack), open, depth);
    if (!stack) continue;
    if (!*stacks) *stacks = NEW(trace->context, StackId, event->samples.count);
    if (*stacks) (*stacks)[samples.items[i]] = stack;
  }
}

void browser_work_add_stacks(Trace *trace) {
  if (!trace_slices(trace)->series.count) return;
  WorkList list = {0};
  for (EventId id = 1; id < trace->events.count; id++) {
    const Event *event = &trace->events.items[id];
    if (!bytes_is(trace_text(trace, event->name), "javascript")) continue;
    for (ThreadId thread = 1; thread < trace->threads.count; thread++) {
      SampleList samples = samples_within(trace, event, thread, ALL_TIME);
      if (samples.count) list_work(trace, thread, &list);
      if (samples.count && list.count) add_stacks_of(trace, id, samples, &list);
    }
    time_index_drop(trace);
  }
  VEC_FREE(trace->context, &list);
}
