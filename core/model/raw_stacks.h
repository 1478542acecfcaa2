/* Stacks of bare addresses, kept until the mappings are known. Zero is empty.
 *
 * A stack is a chain of segments cut from its root end, so stacks share their outer callers, and a
 * repeat costs one hash lookup whatever its depth. */
#ifndef TD_MODEL_RAW_STACKS_H
#define TD_MODEL_RAW_STACKS_H

#include "model/trace.h"

/* 0 is the stack with no frames. */
typedef uint32_t RawStackId;

typedef struct RawSegment {
  const struct RawSegment *callers;
  RawStackId id;
  uint32_t count;
  uint64_t addresses[]; /* Leaf first. */
} RawSegment;

typedef struct {
  Arena arena;
  VEC(const RawSegment *) segments;
  Index index;
  VEC(uint64_t) widened;
} RawStacks;

/* `addresses` are little-endian, leaf first, of `width` 4 or 8 bytes, and need no alignment. Frames
 * beyond LIMIT_STACK_DEPTH are dropped, with a warning. */
RawStackId raw_stacks_intern(Trace *trace, RawStacks *stacks, Bytes addresses, size_t width);
void raw_stacks_free(Context *context, RawStacks *stacks);

/* The innermost segment. `id` is not 0. */
static inline const RawSegment *raw_stacks_get(const RawStacks *stacks, RawStackId id) {
  return stacks->segments.items[id - 1];
}

#endif
