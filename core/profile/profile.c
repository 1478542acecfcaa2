/* A profile is built in two steps. A source adds its entries, which a hash index merges by thread,
 * stack and state. Two counting sorts then order them by thread, and within it by call tree. */
#include "profile/profile.h"

#include "model/samples.h"

static void add_now(Profile *profile, const ProfileEntry *entry, uint32_t hash) {
  for (Probe probe = index_probe(&profile->index, hash); index_next(&profile->index, &probe);) {
    ProfileEntry *known = &profile->entries.items[probe.id - 1];
    if (known->thread == entry->thread && known->stack == entry->stack &&
        known->reason == entry->reason && known->state == entry->state &&
        known->is_open == entry->is_open) {
      known->count += entry->count;
      known->value = add_saturating(known->value, entry->value);
      known->squares += entry->squares;
      return;
    }
  }
  Context *context = profile->overview->context;
  if (context_ok(context) && VEC_PUSH(context, &profile->entries, *entry)) {
    index_add(context, &profile->index, hash, profile->entries.count);
  }
}

NOINLINE void profile_flush(Profile *profile) {
  uint32_t count = profile->queued;
  uint32_t hashes[PROFILE_BATCH] = {0};
  uint32_t likely[PROFILE_BATCH];
  for (uint32_t i = 0; i < count; i++) {
    const ProfileEntry *entry = &profile->queue[i];
    hashes[i] =
        (uint32_t)hash_pair(pack_ids(entry->reason, (uint32_t)entry->state << 1 | entry->is_open),
                            pack_ids(entry->thread, entry->stack));
  }
  index_prefetch(&profile->index, hashes, count, likely);
  for (uint32_t i = 0; i < count; i++) {
    if (!likely[i]) continue;
    prefetch(&profile->entries.items[likely[i] - 1]);
    prefetch(&profile->entries.items[likely[i] - 1].squares);
  }
  for (uint32_t i = 0; i < count; i++) add_now(profile, &profile->queue[i], hashes[i]);
  profile->queued = 0;
}

NOINLINE static void move_batch(const Profile *profile, const uint32_t *places, uint32_t first,
                                uint32_t *next, ProfileEntry *ordered) {
  const ProfileEntry *entries = profile->entries.items;
  uint32_t end = MIN(first + PROFILE_BATCH, profile->entries.count);
  for (uint32_t i = first; places && i < end; i++) {
    prefetch(&entries[places[i]]);
    prefetch(&entries[places[i]].squares);
  }
  for (uint32_t i = first; i < end; i++) {
    const ProfileEntry *entry = &entries[places ? places[i] : i];
    if (entry->value > 0) ordered[next[entry->thread]++] = *entry;
  }
}

/* A counting sort of the entries, taken in the order of `places` if given. It drops those that are
 * worth nothing. */
static void order_by_thread(Profile *profile, const uint32_t *places) {
  const Overview *overview = profile->overview;
  Context *context = overview->context;
  const ProfileEntry *entries = profile->entries.items;
  uint32_t *next = NEW(context, uint32_t, overview->trace->threads.count);
  ProfileEntry *ordered = memory_resize(context, NULL, profile->entries.count, sizeof *ordered);
  if (next && ordered) {
    for (uint32_t i = 0; i < profile->entries.count; i++) {
      next[entries[i].thread] += entries[i].value > 0;
      profile->total = add_saturating(profile->total, entries[i].value);
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < overview->thread_order.count; i++) {
      uint32_t *place = &next[overview->thread_order.items[i]];
      count += *place;
      *place = count - *place;
    }
    for (uint32_t i = 0; i < profile->entries.count; i += PROFILE_BATCH)
      move_batch(profile, places, i, next, ordered);
    VEC_FREE(context, &profile->entries);
    profile->entries.items = ordered;
    profile->entries.count = profile->entries.capacity = count;
  } else {
    memory_free(context, ordered);
  }
  memory_free(context, next);
}

/* The entries' places in a depth-first walk of the call tree. The caller frees them. */
static uint32_t *walk_call_tree(const Profile *profile) {
  Context *context = profile->overview->context;
  const ProfileEntry *entries = profile->entries.items;
  const Stacks *stacks = shown_tree(profile->stacks);
  /* By stack. It first counts the entries in the subtree, and then holds its next free place. */
  uint32_t *next = NEW(context, uint32_t, stacks->nodes.count + (size_t)1);
  uint32_t *places = next ? NEW(context, uint32_t, profile->entries.count) : NULL;
  if (places) {
    for (uint32_t i = 0; i < profile->entries.count; i++) next[entries[i].stack]++;
    for (StackId stack = stacks->nodes.count; stack; stack--) {
      if (next[stack]) next[stacks_node(stacks, stack).caller] += next[stack];
    }
    next[0] = 0;
    for (StackId stack = 1; stack <= stacks->nodes.count; stack++) {
      uint32_t size = next[stack];
      if (!size) continue;
      uint32_t *of_caller = &next[stacks_node(stacks, stack).caller];
      next[stack] = *of_caller;
      *of_caller += size;
    }
    for (uint32_t i = 0; i < profile->entries.count; i++) places[next[entries[i].stack]++] = i;
  }
  memory_free(context, next);
  return places;
}

/* Stacks that share callers become neighbours, which is quicker to walk and compresses better. A
 * profile that was read keeps its order, so that it exports unchanged. */
static void order_entries(Profile *profile) {
  uint32_t *places = profile->overview->trace->is_aggregated ? NULL : walk_call_tree(profile);
  order_by_thread(profile, places);
  memory_free(profile->overview->context, places);
}

static void add_aggregated_states(Profile *profile) {
  Context *context = profile->overview->context;
  const Aggregated *aggregated = &profile->overview->trace->aggregated;
  if (!aggregated->has_waits) {
    context_fail(context, TD_EMPTY,
                 "This profile holds samples, and not the stacks of the waits. For thread "
                 "time, open the trace that it was made from.");
    return;
  }
  for (uint32_t i = 0; i < aggregated->states.count; i++) {
    const StateTotal *sum = &aggregated->states.items[i];
    if (!profile_includes(profile, sum->thread)) continue;
    profile_add(profile, (ProfileEntry){sum->thread, sum->stack, sum->reason, (uint8_t)sum->state,
                                        sum->is_open, sum->count, sum->ns});
  }
}

static void add_critical_path(Profile *profile) {
  const Overview *overview = profile->overview;
  if (!trace_needs_states(overview->trace, "show a critical path")) return;
  profile->is_thread_time = true;
  profile->path = (CriticalPath){critical_path_thread(overview->trace, overview->options),
                                 overview_switches_range(overview)};
  if (!profile->path.thread) return;
  profile_add_path(profile);
  profile_measure_path(profile);
}

static void add_entries(Profile *profile) {
  const Trace *trace = profile->overview->trace;
  if (profile->overview->options->has_critical_path) {
    add_critical_path(profile);
  } else if (!profile->is_thread_time) {
    profile_add_samples(profile);
  } else if (trace->scheduling == SCHEDULING_NONE) {
    return;
  } else if (trace->is_aggregated) {
    add_aggregated_states(profile);
  } else {
    profile_add_thread_time(profile);
  }
  profile_flush(profile);
}

bool profile_build(Profile *profile, Overview *overview, Naming *naming) {
  const Trace *trace = overview->trace;
  Context *context = overview->context;
  /* Without switches, wall-clock samples are all the thread time that there is. */
  bool has_states =
      trace->is_aggregated ? trace->aggregated.has_waits : trace->scheduling != SCHEDULING_NONE;
  bool is_wall_only = overview->event->kind == EVENT_WALL && !has_states;
  *profile =
      (Profile){overview, naming, overview->options->thread_time && !is_wall_only, &naming->stacks};
  add_entries(profile);
  index_free(context, &profile->index);
  if (context_ok(context)) profile_transform(profile);
  if (context_ok(context)) order_entries(profile);
  return context_ok(context);
}

void profile_free(Profile *profile) {
  transforms_free(&profile->transforms, profile->overview->context);
  VEC_FREE(profile->overview->context, &profile->entries);
  index_free(profile->overview->context, &profile->index);
}

TimeRange profile_range(const Profile *profile) {
  const Overview *overview = profile->overview;
  bool is_from_switches = profile->is_thread_time && overview->trace->scheduling == SCHEDULING_FULL;
  if (profile->path.thread) return profile->path.range;
  return is_from_switches ? overview_switches_range(overview) : overview_range(overview);
}

uint32_t profile_unevenness(const Profile *profile, const ProfileEntry *entry) {
  if (profile->is_thread_time) return 0;
  return weights_unevenness(entry->value, entry->count, entry->squares);
}

static bool has_any(const Profile *profile, const Activity *activity) {
  if (!profile->is_thread_time) return activity->samples[SAMPLE_WORK] > 0;
  return activity->life_ns > activity->unknown_ns;
}

bool profile_fail_empty(const Profile *profile) {
  const Overview *overview = profile->overview;
  const Options *options = overview->options;
  const Trace *trace = overview->trace;
  Context *context = overview->context;
  const char *measure = profile->is_thread_time ? "thread time" : "samples";
  if (overview->slice.problem.size)
    return context_fail(context, TD_EMPTY, "%.*s", BYTES_ARGS(overview->slice.problem));
  if (profile->is_thread_time && trace->scheduling == SCHEDULING_NONE) {
    return context_fail(context, TD_EMPTY,
                        "The trace has no context switches, so no thread time. %s",
                        trace->format->how_to_schedule);
  }
  if (!profile->is_thread_time && overview->event->samples.count == 0) {
    return context_fail(context, TD_EMPTY, "The trace has no samples%s. %s%s",
                        options->event.size ? " of that event" : "", trace->format->how_to_sample,
                        trace->scheduling ? " It does have context switches, which the thread time "
                                            "option (--threadTime) exports."
                                          : "");
  }
  if (profile->transforms.has_dropped_time) {
    return context_fail(context, TD_EMPTY,
                        "No stack is left after --focus, --ignore and --hide. A pattern minds "
                        "letter case, and sees only the names that are known.");
  }
  if (has_any(profile, &overview->selected)) {
    return context_fail(context, TD_EMPTY,
                        "The selected samples have no weight, so there is nothing to export.");
  }
  if (overview->slice.first_window) {
    return context_fail(context, TD_EMPTY, "The selected threads have no %s inside \"%.*s\".",
                        measure, BYTES_ARGS(bytes_first(overview->slice.name, 200)));
  }
  if (has_any(profile, &overview->total)) {
    if (options->tids.count || options->excluded_tids.count || options->only_thread)
      return context_fail(context, TD_EMPTY, "The selected threads have no %s.", measure);
    if (options->has_pids)
      return context_fail(context, TD_EMPTY, "The selected processes have no %s.", measure);
    return context_fail(
        context, TD_EMPTY,
        "No process that matches the filter \"%.*s\" has %s. The filter * selects all.",
        BYTES_ARGS(bytes_first(options->filter, 200)), measure);
  }
  if (options->range.start > 0 || options->range.end < trace->end) {
    return context_fail(context, TD_EMPTY, "The time range holds no %s. The trace lasts %.3f s.",
                        measure, (double)trace->duration / NS_PER_SECOND);
  }
  return context_fail(context, TD_EMPTY,
                      "The trace has no %s but idle and interrupt time, which is not exported.",
                      measure);
}
