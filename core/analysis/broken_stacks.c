#include "analysis/broken_stacks.h"

#include "model/samples.h"
#include "side_tables/pprof.h"
#include "side_tables/unwind_tables.h"

typedef enum { ROOT_OTHER, ROOT_KERNEL, ROOT_NTDLL, ROOT_ERROR } RootKind;

/* What a stack inherits from its caller. */
typedef struct {
  uint16_t depth;
  uint8_t root;            /* A RootKind. */
  uint8_t user_frames : 2; /* These two stop counting at 2. */
  uint8_t mapped_user_frames : 2;
  uint8_t has_unmapped_frame : 1;
} Shape;

typedef enum {
  FAULT_NO_STACK,
  FAULT_NO_CALLERS,
  FAULT_NOT_FROM_NTDLL,
  FAULT_UNWIND_ERROR,
  FAULT_RUNDOWN_CUT,
  FAULTS
} Fault;

/* Healthy recordings have a few short stacks too, from a program's start and its prologues. */
enum { MIN_SAMPLES_FOR_BREAKS = 100, MIN_BROKEN_PERCENT = 10, MIN_CUT_PERCENT = 1 };
/* Most systems build their C library without frame pointers, so a little of this is usual. */
enum { MIN_CALLERLESS_PERCENT = 20 };

typedef struct {
  Trace *trace;
  const Event *event;
  Shape *shapes; /* By stack. */
  uint64_t samples;
  int64_t total, from_ntdll;
  int64_t at_deepest;
  uint32_t deepest;
  int64_t amounts[FAULTS];
} Survey;

static RootKind kind_of_module(const Trace *trace, ModuleId id) {
  const Module *module = &trace->modules.items[id];
  Bytes name = trace_text(trace, module->name);
  if (bytes_equal_loosely(name, BYTES("ntdll.dll"))) return ROOT_NTDLL;
  if (bytes_is(trace_text(trace, module->path), "/ERROR")) return ROOT_ERROR;
  bool is_kernel = (id && module->addressing == ADDRESS_ABSOLUTE && !module->pid) ||
                   bytes_equal_loosely(name, BYTES("ntoskrnl.exe")) ||
                   bytes_contains_loosely(name, BYTES(".sys")) ||
                   bytes_contains_loosely(name, BYTES(".ko"));
  return is_kernel ? ROOT_KERNEL : ROOT_OTHER;
}

/* What a stack's shape needs of a frame. Unlike the frames, these fit the CPU's cache. */
typedef struct {
  uint8_t kind : 2; /* A RootKind. */
  uint8_t is_mapped : 1;
} FrameKind;

static void describe_frames(const Trace *trace, const uint8_t *module_kinds, FrameKind *kinds) {
  for (FrameId id = 0; id < trace->frames.count; id++) {
    const Frame *frame = trace_frame(trace, id);
    uint8_t kind = frame->address >> 63 ? ROOT_KERNEL : module_kinds[frame->module];
    kinds[id] = (FrameKind){kind & 3U, frame->module || frame->recorded.function};
  }
}

static inline void measure_stack(Survey *survey, const FrameKind *frames, StackId stack) {
  StackNode node = stacks_node(&survey->trace->stacks, stack);
  FrameKind frame = frames[node.frame];
  Shape shape = survey->shapes[node.caller];
  if (!node.caller) shape.root = frame.kind;
  if (shape.depth < UINT16_MAX) shape.depth++;
  if (frame.kind != ROOT_KERNEL) {
    if (shape.user_frames < 2) shape.user_frames++;
    /* A file that lists no modules cannot tell a caller from a stray word on the stack. */
    bool may_be_code = frame.is_mapped || survey->trace->modules.count == 1;
    if (may_be_code && shape.mapped_user_frames < 2) shape.mapped_user_frames++;
    if (!frame.is_mapped) shape.has_unmapped_frame = true;
  }
  survey->shapes[stack] = shape;
}

NOINLINE static void measure_block_of_stacks(Survey *survey, const FrameKind *frames,
                                             StackId first) {
  const Stacks *stacks = &survey->trace->stacks;
  StackId end = MIN(first + COLUMN_BLOCK_ITEMS, stacks->nodes.count + 1);
  for (StackId stack = first; stack < end; stack++)
    prefetch(&survey->shapes[stacks_node(stacks, stack).caller]);
  for (StackId stack = first; stack < end; stack++) measure_stack(survey, frames, stack);
}

static void add_if(bool condition, int64_t *sum, int64_t weight) {
  if (condition) *sum = add_saturating(*sum, weight);
}

NOINLINE static void add_block_of_samples(Survey *survey, uint32_t first) {
  const Event *event = survey->event;
  uint32_t end = MIN(first + COLUMN_BLOCK_ITEMS, event->samples.count);
  for (uint32_t i = first; i < end; i++)
    prefetch(&survey->shapes[stack_slot_get(&event_sample(event, i)->stack)]);
  for (uint32_t i = first; i < end; i++) {
    const Sample *sample = event_sample(event, i);
    if (sample->sample_class != SAMPLE_WORK) continue;
    Shape shape = survey->shapes[stack_slot_get(&sample->stack)];
    int64_t weight = event_weight(event, i);
    int64_t *amounts = survey->amounts;
    survey->samples += event_count(event, i);
    survey->total = add_saturating(survey->total, weight);
    if (shape.depth > survey->deepest) {
      survey->deepest = shape.depth;
      survey->at_deepest = 0;
    }
    add_if(shape.depth == survey->deepest, &survey->at_deepest, weight);
    add_if(shape.root == ROOT_NTDLL && shape.depth > 1, &survey->from_ntdll, weight);
    add_if(shape.root == ROOT_OTHER && shape.depth > 1, &amounts[FAULT_NOT_FROM_NTDLL], weight);
    add_if(shape.depth <= 1, &amounts[FAULT_NO_STACK], weight);
    add_if(shape.root == ROOT_ERROR, &amounts[FAULT_UNWIND_ERROR], weight);
    add_if(shape.user_frames && shape.mapped_user_frames < 2, &amounts[FAULT_NO_CALLERS], weight);
    add_if(shape.has_unmapped_frame, &amounts[FAULT_RUNDOWN_CUT], weight);
  }
}

/* "20 of 40 ms (50%) is in <what>. <remedy>", unless the share is under `least_percent`. */
static void warn_of(const Survey *survey, int64_t amount, int least_percent, const char *what,
                    const char *remedy) {
  double percent = 100 * (double)amount / (double)survey->total;
  if (percent < least_percent) return;
  bool is_time = survey->event->kind != EVENT_COUNT;
  double unit = is_time ? 1e6 : 1;
  int decimals = is_time && survey->total < 10000000 ? 2 : 0;
  Bytes name = is_time ? BYTES("ms") : trace_text(survey->trace, survey->event->name);
  trace_warn(survey->trace, "%.*f of %.*f %.*s (%.0f%%) is in %s. %s", decimals,
             (double)amount / unit, decimals, (double)survey->total / unit, BYTES_ARGS(name),
             percent, what, remedy);
}

/* Stacks pile up at a limit, and none passes it. */
static void warn_of_cuts(const Survey *survey) {
  const Format *format = survey->trace->format;
  for (size_t i = 0; i < COUNT_OF(format->depth_limits); i++) {
    const DepthLimit *limit = &format->depth_limits[i];
    if (!limit->advice || survey->deepest != limit->depth) continue;
    Buffer what = {.context = survey->trace->context};
    buffer_printf(&what, "stacks cut at %u frames, which lack their outer callers", limit->depth);
    warn_of(survey, survey->at_deepest, MIN_CUT_PERCENT, buffer_cstring(&what), limit->advice);
    buffer_free(&what);
  }
}

/* The reader of perf.data knows when the way of recording is the cause, and has said so. */
static bool cause_was_reported(const Trace *trace) {
  if (unwind_tables_are_wanted(trace)) return true;
  for (uint32_t i = 0; i < trace->warnings.count; i++) {
    if (bytes_contains(trace_text(trace, trace->warnings.items[i]), BYTES("--call-graph")))
      return true;
  }
  return false;
}

static void warn_of_breaks(const Survey *survey) {
  const Trace *trace = survey->trace;
  const int64_t *amounts = survey->amounts;
  if (survey->samples < MIN_SAMPLES_FOR_BREAKS || survey->event->kind == EVENT_WALL ||
      trace->is_aggregated || trace->format->unsampled_cpu_caveat || cause_was_reported(trace))
    return;
  const Format *format = trace->format;
  bool lacks_stacks = format->has_samples_without_stacks
                          ? amounts[FAULT_NO_STACK] > survey->total / 2
                          : survey->deepest <= 1;
  if (lacks_stacks) {
    warn_of(survey, amounts[FAULT_NO_STACK], 0, "samples that were recorded without their callers",
            format->how_to_sample);
  } else if (format->ntdll_advice && survey->from_ntdll) {
    /* Every thread of a Windows program starts in ntdll.dll. */
    warn_of(survey, amounts[FAULT_NOT_FROM_NTDLL], MIN_BROKEN_PERCENT,
            "broken stacks, which do not reach the start of their thread", format->ntdll_advice);
  } else if (!format->ntdll_advice) {
    warn_of(survey, amounts[FAULT_NO_CALLERS], MIN_CALLERLESS_PERCENT,
            "broken stacks, which end at the function that was running",
            "Build the program and its libraries with -fno-omit-frame-pointer.");
  }
}

static void warn_of_all(const Survey *survey) {
  warn_of_cuts(survey);
  warn_of_breaks(survey);
  warn_of(survey, survey->amounts[FAULT_UNWIND_ERROR], MIN_CUT_PERCENT,
          "broken stacks, under a frame named ERROR",
          "Keep the unwind tables in the binaries, and the binaries readable by the recorder.");
  /* The runtime names its methods last of all, so a cut there leaves every sample in place. */
  if (survey->trace->format->rundown_advice && survey->trace->is_partial) {
    warn_of(survey, survey->amounts[FAULT_RUNDOWN_CUT], MIN_CUT_PERCENT,
            "stacks with methods that have no name, as the file ends before its rundown does",
            survey->trace->format->rundown_advice);
  }
}

void broken_stacks_warn(Trace *trace) {
  /* Our own pprof carries the warnings of the trace that it was made from. */
  if (pprof_origin(trace)->source) return;
  Context *context = trace->context;
  Survey survey = {trace, &trace->events.items[event_default(trace)]};
  if (!survey.event->samples.count) return;
  survey.shapes = NEW(context, Shape, (size_t)trace->stacks.nodes.count + 1);
  uint8_t *module_kinds = NEW(context, uint8_t, trace->modules.count);
  FrameKind *frames = NEW(context, FrameKind, trace->frames.count);
  if (survey.shapes && module_kinds && frames) {
    for (ModuleId id = 0; id < trace->modules.count; id++)
      module_kinds[id] = (uint8_t)kind_of_module(trace, id);
    describe_frames(trace, module_kinds, frames);
    for (StackId stack = 1; stack <= trace->stacks.nodes.count; stack += COLUMN_BLOCK_ITEMS)
      measure_block_of_stacks(&survey, frames, stack);
    for (uint32_t i = 0; i < survey.event->samples.count; i += COLUMN_BLOCK_ITEMS)
      add_block_of_samples(&survey, i);
    if (survey.total) warn_of_all(&survey);
  }
  memory_free(context, frames);
  memory_free(context, module_kinds);
  memory_free(context, survey.shapes);
}
