#include "base/index.h"

static void place(Index *index, IndexSlot slot) {
  uint32_t at = slot.hash & index->mask;
  while (index->slots[at].id) at = (at + 1) & index->mask;
  index->slots[at] = slot;
}

static bool grow(Context *context, Index *index) {
  uint32_t size = index->slots ? (index->mask + 1) * 2 : 16;
  Index grown = {NEW(context, IndexSlot, size), size - 1, index->count};
  if (!grown.slots) return false;
  for (uint32_t i = 0; index->slots && i <= index->mask; i++) {
    if (index->slots[i].id) place(&grown, index->slots[i]);
  }
  memory_free(context, index->slots);
  *index = grown;
  return true;
}

bool index_add(Context *context, Index *index, uint64_t hash, uint32_t id) {
  if (index->count >= index->mask - index->mask / 4 && !grow(context, index)) return false;
  place(index, (IndexSlot){(uint32_t)hash, id});
  index->count++;
  return true;
}

void index_free(Context *context, Index *index) {
  memory_free(context, index->slots);
  *index = (Index){0};
}
