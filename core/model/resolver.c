#include "model/resolver.h"

#include "model/code.h"

enum { MAX_FORK_DEPTH = 256, SMALLEST_CACHE = 1 << 10, LARGEST_CACHE = 1 << 19 };

/* An answer, and the times for which it holds. A newer one simply takes its place in the cache. */
struct Resolved {
  uint64_t what;
  uint32_t where; /* The space, and in the lowest bit whether the leaf is a return address. */
  uint32_t id;    /* 0 in an unused entry. */
  TimeRange valid;
};

/* One sample's stack on its way. */
typedef struct {
  Resolver *resolver;
  ProcessId process;
  Time time;
  TimeRange valid;
} Lookup;

void resolver_init(Resolver *resolver, Trace *trace) {
  *resolver =
      (Resolver){trace, .mappings.context = trace->context, .methods.context = trace->context};
}

void resolver_seal(Resolver *resolver) {
  Context *context = resolver->trace->context;
  regions_seal(&resolver->mappings);
  regions_seal(&resolver->methods);
  index_free(context, &resolver->raw.index);
  uint32_t size = SMALLEST_CACHE;
  while (size < LARGEST_CACHE && size < 2 * resolver->raw.segments.count) size *= 2;
  resolver->cache_mask = size - 1;
  resolver->addresses = NEW(context, struct Resolved, size);
  resolver->stacks = NEW(context, struct Resolved, size);
}

void resolver_free(Resolver *resolver) {
  Context *context = resolver->trace->context;
  raw_stacks_free(context, &resolver->raw);
  regions_free(&resolver->mappings);
  regions_free(&resolver->methods);
  memory_free(context, resolver->addresses);
  memory_free(context, resolver->stacks);
  VEC_FREE(context, &resolver->path);
}

static struct Resolved key_of(uint64_t what, ProcessId space, bool is_return) {
  return (struct Resolved){what, space << 1 | is_return, 0, ALL_TIME};
}

static struct Resolved *entry_for(const Resolver *resolver, struct Resolved *cache,
                                  const struct Resolved *key) {
  return &cache[hash_pair(key->where, key->what) & resolver->cache_mask];
}

static bool answers(const struct Resolved *entry, const struct Resolved *key, Time time) {
  return entry->id && entry->what == key->what && entry->where == key->where &&
         range_holds(entry->valid, time);
}

static const Region *find_region(const Lookup *lookup, const Regions *regions, ProcessId space,
                                 uint64_t address, TimeRange *valid) {
  const Region *region = regions_find(regions, space, address, lookup->time, valid);
  for (int depth = 0; !region && space != KERNEL_SPACE && depth < MAX_FORK_DEPTH; depth++) {
    const Process *child = trace_process(lookup->resolver->trace, space);
    if (!child->forked_from) break;
    space = child->forked_from;
    TimeRange at_fork = ALL_TIME;
    region = regions_find(regions, space, address, child->lifetime.life.start, &at_fork);
  }
  return region;
}

static FrameId make_frame(const Lookup *lookup, ProcessId space, uint64_t address, bool is_return,
                          TimeRange *valid) {
  Resolver *resolver = lookup->resolver;
  Frame frame = {.address = address, .is_return = is_return};
  const Region *mapping = find_region(lookup, &resolver->mappings, space, address, valid);
  if (mapping) {
    frame.module = mapping->module;
    frame.address = address - mapping->start + mapping->offset;
  }
  if (!mapping || resolver->methods_name_mapped_code) {
    const Region *method = find_region(lookup, &resolver->methods, space, address, valid);
    if (method) frame.recorded.function = method->name;
    if (method && method->module) {
      frame.module = method->module;
      frame.address = address;
    }
  }
  return frame_intern(resolver->trace, frame);
}

static FrameId resolve_frame(Lookup *lookup, uint64_t address, bool in_kernel, bool is_return) {
  Resolver *resolver = lookup->resolver;
  if (resolver->kernel_start) in_kernel = address >= resolver->kernel_start;
  ProcessId space = in_kernel ? KERNEL_SPACE : lookup->process;
  struct Resolved key = key_of(address, space, is_return && resolver->exact != EXACT_ALL);
  struct Resolved *entry = entry_for(resolver, resolver->addresses, &key);
  if (!answers(entry, &key, lookup->time)) {
    key.id = make_frame(lookup, space, address, key.where & 1, &key.valid);
    *entry = key;
  }
  lookup->valid = range_overlap(lookup->valid, entry->valid);
  return entry->id;
}

static StackId push_segment(Lookup *lookup, StackId stack, const RawSegment *segment,
                            bool in_kernel, bool leaf_is_return) {
  for (uint32_t i = segment->count; i--;) {
    FrameId frame = resolve_frame(lookup, segment->addresses[i], in_kernel, i || leaf_is_return);
    stack = stack_push(lookup->resolver->trace, stack, frame);
  }
  return stack;
}

/* Resolves only the segments within the innermost one that is in the cache. */
static StackId resolve_user_part(Lookup *lookup, RawStackId raw, bool leaf_is_return) {
  Resolver *resolver = lookup->resolver;
  StackId stack = 0;
  resolver->path.count = 0;
  for (const RawSegment *part = raw_stacks_get(&resolver->raw, raw); part; part = part->callers) {
    struct Resolved key = key_of(part->id, lookup->process, part->id != raw || leaf_is_return);
    const struct Resolved *entry = entry_for(resolver, resolver->stacks, &key);
    if (answers(entry, &key, lookup->time)) {
      stack = entry->id;
      lookup->valid = entry->valid;
      break;
    }
    if (!VEC_PUSH(resolver->trace->context, &resolver->path, part)) return 0;
  }
  while (resolver->path.count) {
    const RawSegment *part = resolver->path.items[--resolver->path.count];
    struct Resolved key = key_of(part->id, lookup->process, part->id != raw || leaf_is_return);
    key.id = stack = push_segment(lookup, stack, part, false, key.where & 1);
    key.valid = lookup->valid;
    *entry_for(resolver, resolver->stacks, &key) = key;
  }
  return stack;
}

static StackId push_kernel_part(Lookup *lookup, StackId stack, RawStackId raw) {
  Resolver *resolver = lookup->resolver;
  resolver->path.count = 0;
  for (const RawSegment *part = raw_stacks_get(&resolver->raw, raw); part; part = part->callers) {
    if (!VEC_PUSH(resolver->trace->context, &resolver->path, part)) return 0;
  }
  while (resolver->path.count) {
    const RawSegment *part = resolver->path.items[--resolver->path.count];
    stack = push_segment(lookup, stack, part, true, part->id != raw);
  }
  return stack;
}

StackId resolve_stack(Resolver *resolver, ProcessId process, Time time, RawStackId kernel,
                      RawStackId user) {
  if (!context_ok(resolver->trace->context)) return 0;
  Lookup lookup = {resolver, process, time, ALL_TIME};
  if (!kernel) return user ? resolve_user_part(&lookup, user, false) : 0;

  struct Resolved key = key_of(pack_ids(kernel, user), process, false);
  struct Resolved *entry = entry_for(resolver, resolver->stacks, &key);
  if (answers(entry, &key, time)) return entry->id;
  StackId callers = user ? resolve_user_part(&lookup, user, resolver->exact == EXACT_LEAF) : 0;
  key.id = push_kernel_part(&lookup, callers, kernel);
  key.valid = lookup.valid;
  *entry = key;
  return key.id;
}

StackId resolve_address(Resolver *resolver, ProcessId process, Time time, uint64_t address,
                        bool in_kernel) {
  if (!context_ok(resolver->trace->context)) return 0;
  Lookup lookup = {resolver, process, time, ALL_TIME};
  return stack_push(resolver->trace, 0, resolve_frame(&lookup, address, in_kernel, false));
}
