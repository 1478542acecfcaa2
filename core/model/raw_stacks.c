#include "model/raw_stacks.h"

#include "base/bounds.h"

enum { SEGMENT_FRAMES = 16, SEGMENT_BYTES = SEGMENT_FRAMES * 8 };

static const Loss deep_stacks = {"Stacks cut at the limit of 16,384 frames", NULL, false};

/* The products do not wait for each other, as the steps of a chained hash would. */
static inline uint64_t hash_segment(uint64_t callers_hash, const uint8_t *addresses, size_t count) {
  static const uint64_t factors[SEGMENT_FRAMES] = {
      0x8cb92ba72f3d8dd7U, 0xd1b54a32d192ed03U, 0xaef17502108ef2d9U, 0xdb4f0b9175ae2165U,
      0xe19b01aa9d42c633U, 0xc6d1d6c8ed0c9631U, 0xaf36d01ef7518dbbU, 0x9a69443f36f710e7U,
      0x881403b9339bd42dU, 0xbbe0563303a4615fU, 0xa0f2ec75a1fe1575U, 0x89e182857d9ed689U,
      0xe60e2b722b53aeebU, 0xcebd76d9edb6a8efU, 0xb9c9aa3a51d00b65U, 0xa6f5777f6f88983fU};
  uint64_t sum = callers_hash + count;
  for (size_t i = 0; i < count; i++) sum += load_u64(addresses + i * 8) * factors[i];
  return hash_u64(sum);
}

static bool chain_equals(const RawSegment *segment, const uint8_t *addresses, size_t count) {
  for (; segment && segment->count <= count; segment = segment->callers) {
    uint64_t difference = 0;
    for (size_t i = 0; i < segment->count; i++) {
      difference |= segment->addresses[i] ^ load_u64(addresses + i * 8);
    }
    if (difference) return false;
    addresses += (size_t)segment->count * 8;
    count -= segment->count;
  }
  return !segment && count == 0;
}

static const RawSegment *find_chain(const RawStacks *stacks, uint64_t hash,
                                    const uint8_t *addresses, size_t count) {
  for (Probe probe = index_probe(&stacks->index, hash); index_next(&stacks->index, &probe);) {
    const RawSegment *segment = raw_stacks_get(stacks, probe.id);
    if (chain_equals(segment, addresses, count)) return segment;
  }
  return NULL;
}

static const RawSegment *add_segment(Context *context, RawStacks *stacks, const RawSegment *callers,
                                     uint64_t hash, const uint8_t *addresses, size_t count) {
  RawSegment *segment = arena_alloc(context, &stacks->arena, sizeof *segment + count * 8);
  if (!segment || !VEC_PUSH(context, &stacks->segments, segment)) return NULL;
  *segment = (RawSegment){callers, stacks->segments.count, (uint32_t)count};
  memcpy(segment->addresses, addresses, count * 8);
  return index_add(context, &stacks->index, hash, segment->id) ? segment : NULL;
}

static RawStackId intern_wide(Context *context, RawStacks *stacks, const uint8_t *leaf,
                              size_t count) {
  /* hashes[n] is of the outermost n segments. */
  uint32_t hashes[LIMIT_STACK_DEPTH / SEGMENT_FRAMES + 1];
  const uint8_t *root_end = leaf + count * 8;
  size_t segments = 0;
  uint64_t hash = 0;
  for (size_t left = count; left; left -= MIN(left, SEGMENT_FRAMES)) {
    hash = left >= SEGMENT_FRAMES
               ? hash_segment(hash, leaf + left * 8 - SEGMENT_BYTES, SEGMENT_FRAMES)
               : hash_segment(hash, leaf, left);
    hashes[++segments] = (uint32_t)hash;
  }

  const RawSegment *chain = NULL;
  size_t known = segments;
  for (; known; known--) {
    size_t frames = MIN(count, known * SEGMENT_FRAMES);
    chain = find_chain(stacks, hashes[known], root_end - frames * 8, frames);
    if (chain) break;
  }
  for (; known < segments; known++) {
    size_t frames = MIN(count, (known + 1) * SEGMENT_FRAMES);
    chain = add_segment(context, stacks, chain, hashes[known + 1], root_end - frames * 8,
                        frames - known * SEGMENT_FRAMES);
    if (!chain) return 0;
  }
  return chain ? chain->id : 0;
}

RawStackId raw_stacks_intern(Trace *trace, RawStacks *stacks, Bytes addresses, size_t width) {
  size_t count = width == 8 ? addresses.size / 8 : addresses.size / 4;
  if (count == 0) return 0;
  if (count > LIMIT_STACK_DEPTH) {
    trace_count_loss(trace, &deep_stacks, 1);
    count = LIMIT_STACK_DEPTH;
  }
  if (width == 8) return intern_wide(trace->context, stacks, addresses.data, count);
  if (!VEC_RESERVE(trace->context, &stacks->widened, count)) return 0;
  for (size_t i = 0; i < count; i++) stacks->widened.items[i] = load_u32(addresses.data + i * 4);
  return intern_wide(trace->context, stacks, (const uint8_t *)stacks->widened.items, count);
}

void raw_stacks_free(Context *context, RawStacks *stacks) {
  arena_free(context, &stacks->arena);
  VEC_FREE(context, &stacks->segments);
  index_free(context, &stacks->index);
  VEC_FREE(context, &stacks->widened);
}
