/* The rules for each address of each module, worked out once. Samples return to the same few
 * thousand addresses, so unwinding a frame is one lookup and a few loads. Start with
 * `RuleCache cache = {context, trace, machine}`, where `trace` has the unwind tables. */
#ifndef TD_UNWIND_RULE_CACHE_H
#define TD_UNWIND_RULE_CACHE_H

#include "unwind/frame_rules.h"

typedef enum {
  STEP_TO_CALLER,
  STEP_OUTERMOST, /* The thread began in this function. */
  STEP_NO_TABLE,
  STEP_NO_RULE, /* The module's tables do not cover the address, or are damaged there. */
} StepKind;

/* How to get from a frame at one address to its caller's. */
typedef struct {
  StepKind kind;
  bool is_signal_frame, signs_return_address;
  uint8_t return_register;
  uint8_t rule_count; /* Registers that keep their values have no rule. */
  uint32_t first_rule;
  Rule cfa;
} Step;

/* It counts from 1. */
typedef uint32_t StepId;

typedef struct {
  Context *context;
  const Trace *trace;
  Machine machine;

  Map step_by_address;
  Index step_index; /* Addresses share equal steps, which keeps those in the processor's cache. */
  VEC(Step) steps;
  VEC(Rule) rules;
  Map index_by_table; /* Its values count from 1. */
  VEC(FdeIndex) indexes;
  uint64_t frames, instruction_bytes;
} RuleCache;

/* `offset` is within the module's file. Gives 0 after failing the context. */
StepId rule_cache_find(RuleCache *cache, ModuleId module, uint64_t offset);
/* Call this once for each frame, since the work that tables may cause grows with the frames. The
 * step and the cache's `rules` may move at the next rule_cache_find. */
static inline const Step *rule_cache_step(RuleCache *cache, StepId id) {
  cache->frames++;
  return &cache->steps.items[id - 1];
}
void rule_cache_free(RuleCache *cache);

#endif
