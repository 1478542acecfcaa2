/* Turns a sample's registers and its copy of the stack into return addresses. It follows only what
 * the binaries and the ABI state: it never tries frame pointers, and never scans the stack. */
#ifndef TD_UNWIND_UNWINDER_H
#define TD_UNWIND_UNWINDER_H

#include "unwind/rule_cache.h"
#include "unwind/stack_copies.h"

/* How a frame that made a call from `address` was last unwound, and for which times that holds. */
typedef struct {
  uint64_t address; /* 0 in an unused slot. */
  ProcessId process;
  StepId step;
  TimeRange valid;
} KnownCaller;

typedef struct {
  Trace *trace;
  Trace *first_read; /* NULL: this is the first read, so a stack ends at its leaf. */
  RuleCache cache;
  KnownCaller *callers; /* By a hash of the address. Only the second read has them. */
  VEC(uint64_t) addresses;
} Unwinder;

void unwinder_init(Unwinder *unwinder, Trace *trace);
/* The stack of a sample, as 8-byte addresses with the leaf first, which last until the next call.
 * One that could not be finished ends in an incomplete_stack_mark. `state` is used up. */
Bytes unwinder_walk(Unwinder *unwinder, uint32_t pid, uint64_t ticks, MachineState *state);
void unwinder_free(Unwinder *unwinder);

#endif
