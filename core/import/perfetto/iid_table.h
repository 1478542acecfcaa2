/* What the interned ids of one kind stand for in one sequence. Recorders number them in order, so
 * neighbours share a block: on the benchmark, a hash slot for each id was the largest cost. */
#ifndef TD_IMPORT_PERFETTO_IID_TABLE_H
#define TD_IMPORT_PERFETTO_IID_TABLE_H

#include "base/map.h"
#include "base/vec.h"

enum { IIDS_PER_BLOCK = 16 };

typedef struct {
  uint32_t values[IIDS_PER_BLOCK];
} IidBlock;

/* Zero is empty. The rows are those of `blocks`, from 1, by an id's block number. */
typedef struct {
  VEC(uint32_t) low_rows;
  Map other_rows;
  VEC(IidBlock) blocks;
} IidTable;

static inline uint32_t iid_table_row(const IidTable *table, uint64_t number) {
  uint32_t row = number < table->low_rows.count ? table->low_rows.items[number] : 0;
  return row ? row : map_get(&table->other_rows, number);
}

/* 0: absent. */
static inline uint32_t iid_table_get(const IidTable *table, uint64_t iid) {
  uint32_t row = iid_table_row(table, iid / IIDS_PER_BLOCK);
  return row ? table->blocks.items[row - 1].values[iid % IIDS_PER_BLOCK] : 0;
}

void iid_table_set(Context *context, IidTable *table, uint64_t iid, uint32_t value);
/* Also the way to empty a table. */
void iid_table_free(Context *context, IidTable *table);

#endif
