#include "import/perfetto/iid_table.h"

/* So that `low_rows` is never much larger than the blocks. */
enum { LOW_ROWS_PER_BLOCK = 16 };

static uint32_t add_block(Context *context, IidTable *table, uint64_t number) {
  if (!VEC_PUSH(context, &table->blocks, (IidBlock){0})) return 0;
  uint32_t row = table->blocks.count;
  if (number >= (uint64_t)row * LOW_ROWS_PER_BLOCK)
    return map_set(context, &table->other_rows, number, row) ? row : 0;
  while (table->low_rows.count <= number) {
    if (!VEC_PUSH(context, &table->low_rows, 0)) return 0;
  }
  return table->low_rows.items[number] = row;
}

void iid_table_set(Context *context, IidTable *table, uint64_t iid, uint32_t value) {
  uint32_t row = iid_table_row(table, iid / IIDS_PER_BLOCK);
  if (!row) row = add_block(context, table, iid / IIDS_PER_BLOCK);
  if (row) table->blocks.items[row - 1].values[iid % IIDS_PER_BLOCK] = value;
}

void iid_table_free(Context *context, IidTable *table) {
  VEC_FREE(context, &table->low_rows);
  map_free(context, &table->other_rows);
  VEC_FREE(context, &table->blocks);
}
