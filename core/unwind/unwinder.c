#include "unwind/unwinder.h"

#include "base/bounds.h"
#include "unwind/expression.h"

/* The layout of Linux's struct rt_sigframe on ARM64: x0 to x30, sp and pc, and later the record of
 * the vector registers, which begins with a magic number and its size. */
enum { ARM64_SIGNAL_REGISTERS = 312, ARM64_SIGNAL_RECORDS = 592, ARM64_MIN_ADDRESS_BITS = 39 };
#define ARM64_FPSIMD_HEADER 0x21046508001U

enum { KNOWN_CALLERS = 8192 };

typedef struct {
  Unwinder *unwinder;
  MachineState *state;
  ProcessId process;
  Time time;
  /* The frame was interrupted, by the sample or by a signal, so its address is no return address.
   */
  bool is_interrupted;
} Walk;

void unwinder_init(Unwinder *unwinder, Trace *trace) {
  Trace *first_read = stack_copies_of(trace)->first_read;
  *unwinder = (Unwinder){trace, first_read, {trace->context, first_read}};
  if (first_read) unwinder->callers = NEW(trace->context, KnownCaller, KNOWN_CALLERS);
}

void unwinder_free(Unwinder *unwinder) {
  rule_cache_free(&unwinder->cache);
  memory_free(unwinder->trace->context, unwinder->callers);
  VEC_FREE(unwinder->trace->context, &unwinder->addresses);
}

/* Most frames are at a few thousand return addresses, which then need no search of the mappings. */
static KnownCaller *caller_slot(const Unwinder *unwinder, uint64_t address) {
  return &unwinder->callers[hash_u64(address) % KNOWN_CALLERS];
}

static ValueOutcome known_if(bool is_known) { return is_known ? VALUE_KNOWN : VALUE_NOT_SAVED; }

static ValueOutcome saved_value(const Walk *walk, const Rule *rule, uint64_t address,
                                uint64_t *value) {
  const MachineState *state = walk->state;
  /* An epilogue's rules still name the slots that it has popped, whose values are back in their
   * registers. The copy begins at the stack pointer, and so lacks those slots. */
  enum { RED_ZONE = 128 };
  bool is_popped = walk->is_interrupted && state->stack_address - address - 1 < RED_ZONE;
  return known_if(is_popped ? state_register(state, rule->target, value)
                            : state_memory(state, address, sizeof *value, value));
}

/* `cfa` is NULL for the rule that gives the CFA itself. */
static inline ValueOutcome apply_rule(const Walk *walk, const Rule *rule, const uint64_t *cfa,
                                      uint64_t *value) {
  const MachineState *state = walk->state;
  if (rule->kind == RULE_AT_OFFSET && cfa)
    return saved_value(walk, rule, *cfa + rule->offset, value);
  if (rule->kind == RULE_IS_OFFSET && cfa) {
    *value = *cfa + rule->offset;
    return VALUE_KNOWN;
  }
  if (rule->kind == RULE_IS_REGISTER) {
    if (!state_register(state, rule->source, value)) return VALUE_NOT_SAVED;
    *value += rule->offset;
    return VALUE_KNOWN;
  }
  if (rule->kind == RULE_UNDEFINED) return VALUE_INVALID;
  ValueOutcome outcome = expression_evaluate(rule->expression, state, cfa, value);
  bool is_address = outcome == VALUE_KNOWN && rule->kind == RULE_AT_EXPRESSION;
  return is_address ? saved_value(walk, rule, *value, value) : outcome;
}

/* A signature fills the bits above the address space, whose size the kernel's build decides. The
 * stack and the libraries lie at the top of that space. */
static uint64_t without_signature(uint64_t address, uint64_t sp, uint64_t pc) {
  uint64_t used = (sp | pc | (uint64_t)1 << (ARM64_MIN_ADDRESS_BITS - 1)) & UINT64_MAX >> 8;
  return address & UINT64_MAX >> __builtin_clzll(used);
}

static StackEnd end_for(ValueOutcome outcome) {
  return outcome == VALUE_NOT_SAVED ? END_OF_COPY : END_NO_RULE;
}

/* Replaces the registers with the caller's. */
static StackEnd take_step(Walk *walk, const Step *step) {
  MachineState *state = walk->state;
  unsigned sp = sp_register(state->machine), pc = pc_register(state->machine);
  uint64_t old_sp = state->registers[sp], old_pc = state->registers[pc];
  uint64_t cfa, values[REGISTER_COUNT], known = state->known | (uint64_t)1 << sp;
  ValueOutcome outcome = apply_rule(walk, &step->cfa, NULL, &cfa);
  if (outcome != VALUE_KNOWN) return end_for(outcome);

  /* Only an interrupted function can still have its return address in the link register. */
  bool has_link = walk->is_interrupted && step->return_register != pc;
  outcome = has_link ? known_if(known >> step->return_register & 1) : VALUE_INVALID;
  const Rule *rules =
      step->rule_count ? &walk->unwinder->cache.rules.items[step->first_rule] : NULL;
  for (unsigned i = 0; i < step->rule_count; i++) {
    values[i] = 0;
    ValueOutcome own = apply_rule(walk, &rules[i], &cfa, &values[i]);
    uint64_t bit = (uint64_t)1 << rules[i].target;
    known = own == VALUE_KNOWN ? known | bit : known & ~bit;
    if (rules[i].target == step->return_register) outcome = own;
  }
  if (outcome != VALUE_KNOWN) return end_for(outcome);

  state->registers[sp] = cfa;
  for (unsigned i = 0; i < step->rule_count; i++) state->registers[rules[i].target] = values[i];
  uint64_t caller = state->registers[step->return_register];
  state->registers[pc] =
      step->signs_return_address ? without_signature(caller, old_sp, old_pc) : caller;
  state->known = known | (uint64_t)1 << pc;
  /* A caller's frame lies above its callee's, unless a signal handler had a stack of its own. */
  uint64_t new_sp = state->registers[sp];
  bool has_risen =
      new_sp > old_sp || (new_sp == old_sp && walk->is_interrupted && caller != old_pc);
  walk->is_interrupted = step->is_signal_frame;
  return known >> sp & 1 && (has_risen || step->is_signal_frame) ? END_NONE : END_NO_RULE;
}

static bool is_vdso(const Trace *trace, const Region *mapping) {
  return bytes_is(trace_text(trace, trace->modules.items[mapping->module].name), "[vdso]");
}

/* On ARM64 a handler returns to the vdso, whose tables leave the kernel's signal frame out. */
static bool leave_arm64_signal_frame(Walk *walk, const Region *mapping) {
  MachineState *state = walk->state;
  uint64_t frame = state->registers[ARM64_SP], header;
  if (state->machine != MACHINE_ARM64 || walk->is_interrupted ||
      !state_memory(state, frame + ARM64_SIGNAL_RECORDS, sizeof header, &header) ||
      header != ARM64_FPSIMD_HEADER || !is_vdso(walk->unwinder->first_read, mapping))
    return false;
  for (uint64_t i = 0; i < REGISTER_COUNT; i++)
    state_memory(state, frame + ARM64_SIGNAL_REGISTERS + 8 * i, 8, &state->registers[i]);
  state->known = UINT64_MAX;
  walk->is_interrupted = true;
  return true;
}

/* Callers are later named by the byte before their address, which is within the call. A frame that
 * made no call is therefore given one byte further on. */
static void add_frame(Unwinder *unwinder, uint64_t address, bool made_call) {
  bool is_leaf = !unwinder->addresses.count;
  VEC_PUSH(unwinder->trace->context, &unwinder->addresses, address + (!made_call && !is_leaf));
}

static StackEnd follow_step(Walk *walk, uint64_t pc, StepId id) {
  const Step *step = rule_cache_step(&walk->unwinder->cache, id);
  add_frame(walk->unwinder, pc, !walk->is_interrupted && !step->is_signal_frame);
  if (step->kind == STEP_TO_CALLER) return take_step(walk, step);
  if (step->kind == STEP_OUTERMOST) return END_COMPLETE;
  return step->kind == STEP_NO_TABLE ? END_NO_TABLE : END_NO_RULE;
}

/* Finds the step from the mapping at `found->address`. Where no step applies, it leaves
 * `found->step` at 0, deals with the frame itself, and returns how the walk goes on. */
NOINLINE static StackEnd find_step(Walk *walk, KnownCaller *found) {
  Unwinder *unwinder = walk->unwinder;
  const Trace *first_read = unwinder->first_read;
  uint64_t pc = found->address;
  bool made_call = !walk->is_interrupted;
  const Region *mapping = regions_find_inherited(first_read, stack_copies_of(first_read)->mappings,
                                                 walk->process, pc, walk->time, &found->valid);
  if (!mapping) {
    /* An address outside all code is more likely a wrong value than a caller. */
    if (!unwinder->addresses.count) add_frame(unwinder, pc, made_call);
    return END_NO_RULE;
  }
  if (leave_arm64_signal_frame(walk, mapping)) {
    add_frame(unwinder, pc, false);
    return END_NONE;
  }
  if (first_read->modules.items[mapping->module].addressing != ADDRESS_FILE_OFFSET) {
    add_frame(unwinder, pc, made_call);
    return END_GENERATED_CODE;
  }
  found->step = rule_cache_find(&unwinder->cache, mapping->module,
                                pc - made_call - mapping->start + mapping->offset);
  /* Whether the vdso holds a signal frame depends on the stack, so it is asked each time. */
  if (found->step && made_call && !is_vdso(first_read, mapping))
    *caller_slot(unwinder, pc) = *found;
  return END_NO_RULE;
}

static StackEnd unwind_frame(Walk *walk) {
  uint64_t pc = walk->state->registers[pc_register(walk->state->machine)];
  if (!pc && !walk->is_interrupted) return END_COMPLETE; /* Some runtimes start a thread so. */
  const KnownCaller *known = caller_slot(walk->unwinder, pc);
  StepId step = known->step;
  if (walk->is_interrupted || known->address != pc || known->process != walk->process ||
      !range_holds(known->valid, walk->time)) {
    KnownCaller found = {pc, walk->process, .valid = ALL_TIME};
    StackEnd end = find_step(walk, &found);
    if (!found.step) return end;
    step = found.step;
  }
  return follow_step(walk, pc, step);
}

static StackEnd unwind_frames(Unwinder *unwinder, uint32_t pid, uint64_t ticks,
                              MachineState *state) {
  Time time = ticks ? clock_time(stack_copies_of(unwinder->first_read)->clock, ticks) : 0;
  Walk walk = {unwinder, state, process_find(unwinder->first_read, pid, time), time, true};
  /* Every frame but the innermost few takes at least a return address of the copy. */
  size_t most = MIN(state->stack.size / 8 + 4, LIMIT_STACK_DEPTH - 1);
  for (size_t depth = 0; depth < most; depth++) {
    StackEnd end = unwind_frame(&walk);
    if (end != END_NONE) return end;
  }
  return END_OF_COPY;
}

NOINLINE Bytes unwinder_walk(Unwinder *unwinder, uint32_t pid, uint64_t ticks,
                             MachineState *state) {
  unwinder->addresses.count = 0;
  if (!unwinder->cache.machine) unwinder->cache.machine = state->machine;
  bool is_supported = state->machine && state->machine == unwinder->cache.machine;
  StackEnd end = is_supported ? END_NO_TABLE : END_OTHER_MACHINE;
  if (is_supported && unwinder->callers) {
    end = unwind_frames(unwinder, pid, ticks, state);
  } else {
    add_frame(unwinder, state->registers[pc_register(state->machine)], false);
  }
  if (end != END_COMPLETE)
    VEC_PUSH(unwinder->trace->context, &unwinder->addresses, incomplete_stack_mark(end));
  if (!unwinder->addresses.count) return NO_BYTES;
  return (Bytes){(const uint8_t *)unwinder->addresses.items, 8 * (size_t)unwinder->addresses.count};
}
