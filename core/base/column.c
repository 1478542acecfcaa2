#include "base/column.h"

#include "base/bounds.h"

bool column_grow(Context *context, Column *column, size_t item_size) {
  if (column->count >= LIMIT_IDS) {
    return context_fail(context, TD_NO_MEMORY, "The trace needs a table of more than %d rows.",
                        LIMIT_IDS);
  }
  void *block = memory_resize(context, NULL, COLUMN_BLOCK_ITEMS, item_size);
  if (block && VEC_PUSH(context, &column->blocks, block)) return true;
  memory_free(context, block);
  return false;
}

void column_free(Context *context, Column *column) {
  for (uint32_t i = 0; i < column->blocks.count; i++) memory_free(context, column->blocks.items[i]);
  VEC_FREE(context, &column->blocks);
  column->count = 0;
}
