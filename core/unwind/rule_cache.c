#include "unwind/rule_cache.h"

/* Modules and offsets share a key, and no real file has code this far in. */
enum { OFFSET_BITS = 36 };
/* A huge FDE that is run for many addresses would take quadratic time. Real programs need a small
 * fraction of this many bytes of instructions. */
enum { FREE_INSTRUCTION_BYTES = 64 << 20, INSTRUCTION_BYTES_A_FRAME = 256 };
enum { X86_64_STUB_SIZE = 16, ARM64_PLT_HEADER_SIZE = 32, MAX_ENTRY_CODE_SIZE = 128 };

static const FdeIndex *index_of(RuleCache *cache, const UnwindTable *table) {
  uint32_t number = map_get(&cache->index_by_table, (uintptr_t)table);
  if (!number) {
    if (!VEC_PUSH(cache->context, &cache->indexes, (FdeIndex){0})) return NULL;
    number = cache->indexes.count;
    cache->indexes.items[number - 1] = fde_index_build(cache->context, table);
    map_set(cache->context, &cache->index_by_table, (uintptr_t)table, number);
  }
  return &cache->indexes.items[number - 1];
}

static bool to_elf_address(const UnwindTable *table, uint64_t offset, uint64_t *address) {
  for (int i = 0; i < MAX_UNWIND_SEGMENTS; i++) {
    const CodeSegment *segment = &table->segments[i];
    *address = offset - segment->offset + segment->address;
    if (offset - segment->offset < segment->size) return true;
  }
  return false;
}

static Step step_from_fde(RuleCache *cache, const UnwindTable *table, const Fde *fde,
                          uint64_t address) {
  uint64_t bytes = cache->instruction_bytes + fde->cie.instructions.size + fde->instructions.size;
  if (bytes > FREE_INSTRUCTION_BYTES + INSTRUCTION_BYTES_A_FRAME * cache->frames)
    return (Step){STEP_NO_RULE};
  cache->instruction_bytes = bytes;
  FrameRules rules;
  if (!frame_rules_at(table, fde, address, &rules)) return (Step){STEP_NO_RULE};
  uint8_t return_register = (uint8_t)fde->cie.return_register;
  if (rules.registers[return_register].kind == RULE_UNDEFINED) return (Step){STEP_OUTERMOST};
  Step step = {STEP_TO_CALLER,  fde->cie.is_signal_frame,         rules.signs_return_address,
               return_register, .first_rule = cache->rules.count, .cfa = rules.cfa};
  for (unsigned number = 0; number < REGISTER_COUNT; number++) {
    Rule rule = rules.registers[number];
    rule.target = (uint8_t)number;
    if (rule.kind != RULE_SAME_VALUE && VEC_PUSH(cache->context, &cache->rules, rule))
      step.rule_count++;
  }
  return step;
}

/* lld, and all linkers for ARM64, write no FDE for the PLT. The ABI fixes its stubs, which leave
 * the stack as the call did, except where they go on to the dynamic linker. */
static bool is_in_plain_stub(const UnwindTable *table, uint64_t address) {
  for (int i = 0; i < MAX_STUB_SECTIONS; i++) {
    uint64_t within = address - table->stubs[i].address;
    if (within >= table->stubs[i].size) continue;
    if (!table->stubs[i].is_lazy) return true;
    return table->machine == MACHINE_ARM64 ? within >= ARM64_PLT_HEADER_SIZE
                                           : within && within % X86_64_STUB_SIZE == 0;
  }
  return false;
}

static Step step_from_stub(RuleCache *cache) {
  if (cache->machine == MACHINE_ARM64)
    return (Step){.return_register = ARM64_LR, .cfa = {RULE_IS_REGISTER, ARM64_SP}};
  Step step = {.return_register = X86_64_PC,
               .first_rule = cache->rules.count,
               .cfa = {RULE_IS_REGISTER, X86_64_SP, .offset = 8}};
  Rule return_address = {RULE_AT_OFFSET, .target = X86_64_PC, .offset = (uint64_t)-8};
  step.rule_count = VEC_PUSH(cache->context, &cache->rules, return_address);
  return step;
}

static Step work_out_step(RuleCache *cache, ModuleId module, uint64_t offset) {
  const UnwindTable *binary = NULL;
  uint64_t address = 0, last_function = 0;
  for (int kind = 0; kind < UNWIND_TABLE_KINDS; kind++) {
    const UnwindTable *table = unwind_table_of(cache->trace, module, (UnwindTableKind)kind);
    if (!table) continue;
    /* .eh_frame is tried first. It comes from the binary, whose file offsets are more reliable than
     * a debug file's. */
    if (!binary) binary = table;
    const FdeIndex *index = index_of(cache, table);
    if (!index || table->machine != cache->machine || !to_elf_address(binary, offset, &address))
      return (Step){STEP_NO_RULE};
    Fde fde;
    if (!fde_index_find(index, address, &fde)) continue;
    if (address - fde.start < fde.size) return step_from_fde(cache, table, &fde, address);
    last_function = MAX(last_function, fde.start);
  }
  if (!binary) return (Step){STEP_NO_TABLE};
  if (is_in_plain_stub(binary, address)) return step_from_stub(cache);
  /* The dynamic linker's entry code has no FDE, and the kernel jumps to it with no caller. */
  bool is_entry_code =
      unwind_table_of(cache->trace, module, TABLE_EH_FRAME) &&
      last_function < binary->entry_point && address - binary->entry_point < MAX_ENTRY_CODE_SIZE &&
      bytes_starts(trace_text(cache->trace, cache->trace->modules.items[module].name),
                   BYTES("ld-"));
  return (Step){is_entry_code ? STEP_OUTERMOST : STEP_NO_RULE};
}

static bool rules_equal(const Rule *a, const Rule *b) {
  return a->kind == b->kind && a->source == b->source && a->target == b->target &&
         a->offset == b->offset && a->expression.data == b->expression.data &&
         a->expression.size == b->expression.size;
}

static bool steps_equal(const RuleCache *cache, const Step *a, const Step *b) {
  bool is_equal = a->kind == b->kind && a->is_signal_frame == b->is_signal_frame &&
                  a->signs_return_address == b->signs_return_address &&
                  a->return_register == b->return_register && a->rule_count == b->rule_count &&
                  rules_equal(&a->cfa, &b->cfa);
  for (uint32_t i = 0; is_equal && i < a->rule_count; i++)
    is_equal =
        rules_equal(&cache->rules.items[a->first_rule + i], &cache->rules.items[b->first_rule + i]);
  return is_equal;
}

static uint64_t hash_rule(uint64_t hash, const Rule *rule) {
  uint64_t place = pack_ids((uint32_t)(uintptr_t)rule->expression.data,
                            (uint32_t)(rule->kind << 16 | rule->source << 8 | rule->target));
  return hash_pair(hash_pair(hash, place), rule->offset);
}

/* The step's rules are the last of the cache's, and are dropped if an equal step has them. */
static StepId intern_step(RuleCache *cache, Step step) {
  uint64_t hash = hash_rule(step.return_register, &step.cfa);
  for (uint32_t i = 0; i < step.rule_count; i++)
    hash = hash_rule(hash, &cache->rules.items[step.first_rule + i]);
  Index *index = &cache->step_index;
  for (Probe probe = index_probe(index, hash); index_next(index, &probe);) {
    if (!steps_equal(cache, &cache->steps.items[probe.id - 1], &step)) continue;
    cache->rules.count -= step.rule_count;
    return probe.id;
  }
  if (!VEC_PUSH(cache->context, &cache->steps, step)) return 0;
  index_add(cache->context, index, hash, cache->steps.count);
  return cache->steps.count;
}

StepId rule_cache_find(RuleCache *cache, ModuleId module, uint64_t offset) {
  if (offset >> OFFSET_BITS) return intern_step(cache, (Step){STEP_NO_RULE});
  uint64_t key = (uint64_t)module << OFFSET_BITS | offset;
  StepId id = map_get(&cache->step_by_address, key);
  if (!id) {
    id = intern_step(cache, work_out_step(cache, module, offset));
    map_set(cache->context, &cache->step_by_address, key, id);
  }
  return id;
}

void rule_cache_free(RuleCache *cache) {
  Context *context = cache->context;
  for (uint32_t i = 0; i < cache->indexes.count; i++)
    VEC_FREE(context, &cache->indexes.items[i].entries);
  VEC_FREE(context, &cache->indexes);
  VEC_FREE(context, &cache->steps);
  VEC_FREE(context, &cache->rules);
  map_free(context, &cache->index_by_table);
  map_free(context, &cache->step_by_address);
  index_free(context, &cache->step_index);
}
