#include "base/vec.h"

#include <string.h>

#include "base/bounds.h"

bool vec_grow(Context *context, void *items, uint32_t *capacity, uint64_t total, size_t item_size) {
  if (total > LIMIT_IDS) {
    return context_fail(context, TD_NO_MEMORY, "The trace needs a table of more than %d rows.",
                        LIMIT_IDS);
  }
  uint32_t grown = MAX((uint32_t)total, MIN(*capacity + *capacity / 2 + 8, LIMIT_IDS));
  void *block;
  memcpy(&block, items, sizeof block);
  block = memory_resize(context, block, grown, item_size);
  if (!block) return false;
  memcpy(items, &block, sizeof block);
  *capacity = grown;
  return true;
}
