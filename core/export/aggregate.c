/* Writes the format of analysis/compare/aggregate.h. */
#include "analysis/compare/aggregate.h"

#include "analysis/locations.h"
#include "analysis/unnamed.h"
#include "base/varint.h"
#include "export/queries.h"

typedef struct {
  StringId module, name;
  bool stands_in;
} NamedFunction;

typedef struct {
  const Trace *trace;
  Output *output;
  Overview overview;
  Profile profile;
  Locations locations;
  VEC(NamedFunction) functions;
  Map function_ids;
  Stacks stacks;      /* Of functions. */
  StackId *stack_ids; /* By the profile's stack. */
  Buffer name;
} Writer;

static void put_number(Writer *writer, uint64_t value) {
  uint8_t bytes[VARINT_MAX_SIZE];
  buffer_append(&writer->output->buffer,
                (Bytes){bytes, (size_t)(varint_put(bytes, value) - bytes)});
  output_flush_if_full(writer->output);
}

static void put_text(Writer *writer, Bytes text) {
  put_number(writer, text.size);
  buffer_append(&writer->output->buffer, text);
}

/* A pprof's records are sums of samples, whose number only its interval can tell. */
static bool is_summed(const Writer *writer) { return !strcmp(writer->trace->format->id, "pprof"); }

static bool counts_samples(const Writer *writer) {
  const Event *event = writer->overview.event;
  return !is_summed(writer) || (event->kind != EVENT_COUNT && event->interval_ns > 0);
}

static uint64_t samples_of(const Writer *writer, const ProfileEntry *entry) {
  if (!is_summed(writer) || !counts_samples(writer)) return entry->count;
  uint64_t interval = (uint64_t)writer->overview.event->interval_ns;
  return MAX(1, ((uint64_t)entry->value + interval / 2) / interval);
}

static void put_recording(Writer *writer) {
  const Trace *trace = writer->trace;
  const Event *event = writer->overview.event;
  const Options *options = writer->overview.options;
  TimeRange range = overview_range(&writer->overview);
  int64_t lost = 0;
  for (uint32_t i = 0; i < trace->losses.count; i++) {
    const LossCount *counted = &trace->losses.items[i];
    if (counted->loss->by_recorder)
      lost = add_saturating(lost, (int64_t)MIN(counted->count, (uint64_t)INT64_MAX));
  }
  put_text(writer, bytes_of(trace->format->title));
  put_text(writer, trace_text(trace, event->name));
  put_number(writer, event->kind);
  put_number(writer, (uint64_t)MAX(event->interval_ns, 0));
  put_number(writer, trace->duration > 0 ? (uint64_t)(range.end - range.start) : 0);
  put_number(writer, trace->cpu_count);
  put_number(writer, (uint64_t)lost);
  put_number(writer, (trace->is_partial ? TRAIT_PARTIAL : 0U) |
                         (counts_samples(writer) ? TRAIT_COUNTS_SAMPLES : 0U) |
                         (options->split_chrome_processes ? TRAIT_SPLIT : 0U) |
                         (options->inlined_functions ? TRAIT_INLINED : 0U));
  put_number(writer, options->art);
}

static void put_modules(Writer *writer) {
  const Trace *trace = writer->trace;
  Unnamed unnamed;
  if (unnamed_measure(&unnamed, &writer->profile)) {
    uint32_t count = 0;
    for (ModuleId id = 0; id < trace->modules.count; id++) count += unnamed.modules[id].frames > 0;
    put_number(writer, count);
    for (ModuleId id = 0; id < trace->modules.count; id++) {
      if (!unnamed.modules[id].frames) continue;
      put_text(writer, trace_text(trace, trace->modules.items[id].name));
      put_text(writer, trace_text(trace, trace->modules.items[id].build_id));
      put_number(writer, unnamed.modules[id].frames);
      put_number(writer, unnamed.modules[id].unnamed_frames);
    }
  }
  unnamed_free(&unnamed, trace->context);
}

static StackId push_function(Writer *writer, StackId caller, NamedFunction function) {
  Context *context = writer->trace->context;
  uint64_t key = pack_ids(function.module, function.name);
  uint32_t id = map_get(&writer->function_ids, key);
  if (!id && VEC_PUSH(context, &writer->functions, function))
    map_set(context, &writer->function_ids, key, id = writer->functions.count);
  return stacks_intern(context, &writer->stacks, caller, id);
}

LOOP_BODY static StackId push_frame(Writer *writer, StackId caller, ShownFrame frame) {
  Locations *locations = &writer->locations;
  LocationId id = location_of(locations, frame);
  if (!id) return 0;
  const Location *location = location_at(locations, id);
  const Module *module = &writer->trace->modules.items[location->module];
  /* Anonymous memory is no module that another run would have. */
  StringId module_name = module->pid ? 0 : module->name;
  for (uint32_t i = location->line_count; i > 0; i--) {
    FunctionId function = locations->lines.items[location->first_line + i - 1].function;
    caller = push_function(
        writer, caller,
        (NamedFunction){module_name, function_at(locations, function)->name, !location->is_named});
  }
  return caller;
}

static void name_stacks(Writer *writer) {
  Context *context = writer->trace->context;
  const Profile *profile = &writer->profile;
  StackId last = 0;
  for (uint32_t i = 0; i < profile->entries.count; i++)
    last = MAX(last, profile->entries.items[i].stack);
  StackId *ids = writer->stack_ids = NEW(context, StackId, (size_t)last + 1);
  if (!ids) return;
  for (uint32_t i = 0; i < profile->entries.count; i++) ids[profile->entries.items[i].stack] = 1;
  bool lacks_a_stack = ids[0];
  for (StackId stack = last; stack; stack--) {
    if (ids[stack]) ids[shown_node(&profile->stacks, stack).caller] = 1;
  }
  ids[0] = 0;
  for (StackId stack = 1; stack <= last && context_ok(context); stack++) {
    if (!ids[stack]) continue;
    StackNode node = shown_node(&profile->stacks, stack);
    ids[stack] = push_frame(writer, ids[node.caller], node.frame);
  }
  if (lacks_a_stack) {
    StringId name = locations_string(&writer->locations, BYTES("[no stack]"));
    ids[0] = push_function(writer, 0, (NamedFunction){.name = name});
  }
}

static void put_code(Writer *writer) {
  put_number(writer, writer->functions.count);
  for (uint32_t i = 0; i < writer->functions.count; i++) {
    const NamedFunction *function = &writer->functions.items[i];
    put_text(writer, trace_text(writer->trace, function->module));
    put_text(writer, pool_get(&writer->locations.strings, function->name));
    put_number(writer, function->stands_in);
  }
  put_number(writer, writer->stacks.nodes.count);
  for (StackId stack = 1; stack <= writer->stacks.nodes.count; stack++) {
    StackNode node = stacks_node(&writer->stacks, stack);
    put_number(writer, stack - node.caller);
    put_number(writer, node.frame);
  }
}

/* Returns the first entry of a later thread. */
static uint32_t put_thread(Writer *writer, ThreadId id, uint32_t first) {
  const Profile *profile = &writer->profile;
  uint32_t end = first;
  while (end < profile->entries.count && profile->entries.items[end].thread == id) end++;
  thread_frame(&writer->overview, id, buffer_reset(&writer->name));
  put_text(writer, buffer_bytes(&writer->name));
  put_number(writer, end - first);
  for (uint32_t i = first; i < end; i++) {
    const ProfileEntry *entry = &profile->entries.items[i];
    put_number(writer, writer->stack_ids[entry->stack]);
    put_number(writer, samples_of(writer, entry));
    put_number(writer, (uint64_t)entry->value);
  }
  return end;
}

static void put_process_names(Writer *writer, ProcessId id) {
  Overview *overview = &writer->overview;
  const ProcessView *view = &overview->processes[id];
  const Process *process = trace_process(writer->trace, id);
  Bytes name = view->name.size ? view->name : BYTES("Process");
  buffer_reset(&writer->name);
  if (id) process_key_print(&writer->name, view->key);
  put_text(writer, buffer_bytes(&writer->name));
  put_text(writer, id ? overview_printf(overview, "%.*s %s", BYTES_ARGS(name),
                                        buffer_cstring(&writer->name))
                      : view->frame);
  put_text(writer, view->name);
  put_text(writer, overview->chrome[id].type);
  put_text(writer, view->frame);
  put_text(writer, view->tag);
  put_number(writer, process->labels.count);
  for (uint32_t i = 0; i < process->labels.count; i++)
    put_text(writer, trace_text(writer->trace, process->labels.items[i]));
}

static void put_processes(Writer *writer) {
  const Overview *overview = &writer->overview;
  uint32_t count = 0;
  for (uint32_t i = 0; i < overview->process_order.count; i++)
    count += overview->processes[overview->process_order.items[i]].selected;
  put_number(writer, count);
  uint32_t entry = 0;
  for (uint32_t i = 0; i < overview->process_order.count; i++) {
    ProcessId id = overview->process_order.items[i];
    const ProcessView *view = &overview->processes[id];
    if (!view->selected) continue;
    put_process_names(writer, id);
    put_number(writer, view->thread_count);
    for (uint32_t t = 0; t < view->thread_count; t++)
      entry = put_thread(writer, overview->thread_order.items[view->first_thread + t], entry);
  }
}

static void put_aggregate(Writer *writer) {
  Context *context = writer->trace->context;
  if (locations_init(&writer->locations, writer->trace, writer->overview.options))
    name_stacks(writer);
  if (context_ok(context)) {
    buffer_append(&writer->output->buffer, AGGREGATE_MAGIC);
    put_number(writer, AGGREGATE_VERSION);
    put_recording(writer);
    put_modules(writer);
    put_code(writer);
    put_processes(writer);
  }
  locations_free(&writer->locations);
  VEC_FREE(context, &writer->functions);
  map_free(context, &writer->function_ids);
  stacks_free(context, &writer->stacks);
  memory_free(context, writer->stack_ids);
  buffer_free(&writer->name);
}

void query_aggregate(const Trace *trace, Options *options, Output *output) {
  /* Ids would keep every frame of two runs apart. */
  options->process_ids = options->thread_ids = options->thread_time = false;
  options->name_unknown_frames = true;
  Writer writer = {trace, output, .name.context = trace->context};
  if (overview_build(&writer.overview, trace, options)) {
    if (profile_build(&writer.profile, &writer.overview) &&
        (writer.profile.entries.count || profile_fail_empty(&writer.profile))) {
      put_aggregate(&writer);
    }
    profile_free(&writer.profile);
  }
  overview_free(&writer.overview);
}
