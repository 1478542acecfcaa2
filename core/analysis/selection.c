/* Which processes the options select, and which they tag. */
#include "analysis/overview.h"
#include "model/load.h"
#include "model/samples.h"

static void warn(Overview *overview, Bytes warning) {
  VEC_PUSH(overview->context, &overview->option_warnings, warning);
}

static void number_lifetimes(Overview *overview) {
  ProcessView *views = overview->processes;
  uint32_t count = overview->trace->processes.count;
  for (ProcessId id = count - 1; id; id--) {
    views[id].key.pid = process_pid(trace_process(overview->trace, id));
    views[id].next_with_pid = map_get(&overview->process_by_key, views[id].key.pid);
    map_set(overview->context, &overview->process_by_key, views[id].key.pid, id);
  }
  for (ProcessId id = 1; id < count; id++) {
    if (!views[id].next_with_pid) continue;
    views[id].key.lifetime = MAX(views[id].key.lifetime, 1);
    ProcessKey *next = &views[views[id].next_with_pid].key;
    next->lifetime = views[id].key.lifetime + 1;
    map_set(overview->context, &overview->process_by_key, pack_ids(next->lifetime - 1, next->pid),
            views[id].next_with_pid);
  }
}

/* The next process that `key` names after `previous`, which is 0 at first; or 0. */
static ProcessId next_named(const Overview *overview, ProcessKey key, ProcessId previous) {
  if (previous) return key.lifetime ? 0 : overview->processes[previous].next_with_pid;
  return map_get(&overview->process_by_key, pack_ids(MAX(key.lifetime, 1) - 1, key.pid));
}

static void apply_tags(Overview *overview) {
  Buffer key = {.context = overview->context};
  for (uint32_t i = 0; i < overview->options->tags.count; i++) {
    const Tag *tag = &overview->options->tags.items[i];
    ProcessId id = next_named(overview, tag->process, 0);
    if (!id && tag->tag.size) {
      process_key_print(buffer_reset(&key), tag->process);
      warn(overview,
           overview_printf(overview, "The tag \"%.*s\" tags nothing: the trace has no process %s.",
                           BYTES_ARGS(tag->tag), buffer_cstring(&key)));
    }
    for (; id; id = next_named(overview, tag->process, id)) overview->processes[id].tag = tag->tag;
  }
  buffer_free(&key);
}

static void select_by_pid(Overview *overview) {
  Buffer text = {.context = overview->context};
  overview->processes[0].selected = overview->options->lists_unknown_process;
  for (uint32_t i = 0; i < overview->options->pids.count; i++) {
    ProcessKey key = overview->options->pids.items[i];
    ProcessId id = next_named(overview, key, 0);
    if (!id) {
      process_key_print(buffer_reset(&text), key);
      warn(overview,
           overview_printf(overview, "The trace has no process %s.", buffer_cstring(&text)));
    } else if (!process_is_loaded(overview->trace, id)) {
      warn(overview, overview_printf(overview, "Process %u was not loaded.", key.pid));
      continue;
    }
    for (; id; id = next_named(overview, key, id)) overview->processes[id].selected = true;
  }
  buffer_free(&text);
}

static bool matches_filter(const Trace *trace, ProcessId id, Bytes filter) {
  const Process *process = trace_process(trace, id);
  while (filter.size) {
    Bytes part = bytes_trim(bytes_split(&filter, ','));
    if (part.size == 0) continue;
    if (bytes_is(part, "*") || bytes_contains_loosely(trace_text(trace, process->path), part) ||
        bytes_contains_loosely(trace_text(trace, process->name), part)) {
      return true;
    }
  }
  return false;
}

static void select_by_filter(Overview *overview, Bytes filter) {
  for (ProcessId id = 0; id < overview->trace->processes.count; id++) {
    overview->processes[id].selected =
        process_is_loaded(overview->trace, id) && matches_filter(overview->trace, id, filter);
  }
}

/* Looks at the whole trace, so that the selection does not change with the range. */
static bool chrome_has_samples(Overview *overview) {
  select_by_filter(overview, BYTES("chrome.exe"));
  bool has_chrome = false;
  for (ProcessId id = 0; id < overview->trace->processes.count; id++) {
    has_chrome |= overview->processes[id].selected;
  }
  for (uint32_t i = 0; has_chrome && i < overview->event->samples.count; i++) {
    const Sample *sample = event_sample(overview->event, i);
    ProcessId process = trace_thread(overview->trace, sample->thread)->process;
    if (sample->sample_class == SAMPLE_WORK && overview->processes[process].selected) return true;
  }
  return false;
}

void overview_select(Overview *overview) {
  const Options *options = overview->options;
  number_lifetimes(overview);
  apply_tags(overview);
  if (options->has_pids) {
    select_by_pid(overview);
  } else if (overview->trace->summed.is_summed && !options->has_filter) {
    select_by_filter(overview, BYTES("*"));
  } else if (options->has_filter || chrome_has_samples(overview)) {
    select_by_filter(overview, options->filter);
  } else {
    select_by_filter(overview, BYTES("*"));
    if (overview->event->samples.count) {
      overview->filter_note = BYTES("No chrome.exe has samples, so all processes are exported.");
      warn(overview, overview->filter_note);
    }
  }
}
