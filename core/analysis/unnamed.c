#include "analysis/unnamed.h"

#include "base/arithmetic.h"

/* A stack that the profile uses, with the sums of all stacks that start with it. */
typedef struct {
  int64_t value;
  uint64_t count;
  StackId first_callee, next_sibling;
} Node;

typedef struct {
  const Trace *trace;
  const Profile *profile;
  Unnamed *unnamed;
  Node *nodes;
  /* The unnamed frames between the root and the node being visited: by module, and in all. */
  uint32_t *open_in_module;
  uint32_t open;
} Walk;

static const Frame *leaf_of(const Walk *walk, StackId stack) {
  return trace_frame(walk->trace, shown_frame_id(shown_node(&walk->profile->stacks, stack).frame));
}

static bool is_named(const Walk *walk, const Frame *frame) {
  bool is_off = frame->from_symbol_file && !walk->profile->overview->options->load_symbols;
  return frame->recorded.function || (frame->line_count && !is_off);
}

static void add_entries(Walk *walk) {
  for (uint32_t i = 0; i < walk->profile->entries.count; i++) {
    const ProfileEntry *entry = &walk->profile->entries.items[i];
    if (!entry->stack) continue;
    Node *node = &walk->nodes[entry->stack];
    node->value = add_saturating(node->value, entry->value);
    node->count += entry->count;
  }
}

/* Callees have the higher ids, so one pass downwards completes each node before its caller. */
static void sum_towards_root(Walk *walk, StackId last) {
  for (StackId stack = last; stack; stack--) {
    Node *node = &walk->nodes[stack];
    int64_t self = node->value;
    for (StackId id = node->first_callee; id; id = walk->nodes[id].next_sibling) {
      node->value = add_saturating(node->value, walk->nodes[id].value);
      node->count += walk->nodes[id].count;
    }
    if (!node->count && !node->value) continue;
    Node *caller = &walk->nodes[shown_node(&walk->profile->stacks, stack).caller];
    node->next_sibling = caller->first_callee;
    caller->first_callee = stack;

    const Frame *frame = leaf_of(walk, stack);
    UnnamedCost *costs[] = {&walk->unnamed->all, &walk->unnamed->modules[frame->module]};
    for (size_t i = 0; i < COUNT_OF(costs); i++) {
      costs[i]->frames += node->count;
      if (is_named(walk, frame)) continue;
      costs[i]->unnamed_frames += node->count;
      costs[i]->self = add_saturating(costs[i]->self, self);
    }
  }
}

static void enter(Walk *walk, StackId stack) {
  const Frame *frame = leaf_of(walk, stack);
  if (is_named(walk, frame)) return;
  int64_t value = walk->nodes[stack].value;
  UnnamedCost *all = &walk->unnamed->all;
  UnnamedCost *module = &walk->unnamed->modules[frame->module];
  if (walk->open++ == 0) all->total = add_saturating(all->total, value);
  if (walk->open_in_module[frame->module]++ == 0)
    module->total = add_saturating(module->total, value);
}

static void leave(Walk *walk, StackId stack) {
  const Frame *frame = leaf_of(walk, stack);
  if (is_named(walk, frame)) return;
  walk->open--;
  walk->open_in_module[frame->module]--;
}

/* Depth first, so that only a module's outermost unnamed frame counts towards its total. */
static void sum_totals(Walk *walk) {
  StackId stack = walk->nodes[0].first_callee;
  while (stack) {
    enter(walk, stack);
    StackId next = walk->nodes[stack].first_callee;
    while (!next && stack) {
      leave(walk, stack);
      next = walk->nodes[stack].next_sibling;
      stack = shown_node(&walk->profile->stacks, stack).caller;
    }
    stack = next;
  }
}

bool unnamed_measure(Unnamed *unnamed, const Profile *profile) {
  const Trace *trace = profile->overview->trace;
  Context *context = trace->context;
  StackId last = 0;
  for (uint32_t i = 0; i < profile->entries.count; i++) {
    last = MAX(last, profile->entries.items[i].stack);
  }
  *unnamed = (Unnamed){.modules = NEW(context, UnnamedCost, trace->modules.count)};
  Walk walk = {trace, profile, unnamed, .nodes = NEW(context, Node, (size_t)last + 1),
               .open_in_module = NEW(context, uint32_t, trace->modules.count)};
  if (unnamed->modules && walk.nodes && walk.open_in_module) {
    add_entries(&walk);
    sum_towards_root(&walk, last);
    sum_totals(&walk);
  }
  memory_free(context, walk.nodes);
  memory_free(context, walk.open_in_module);
  return context_ok(context);
}

void unnamed_free(Unnamed *unnamed, Context *context) {
  memory_free(context, unnamed->modules);
  unnamed->modules = NULL;
}
