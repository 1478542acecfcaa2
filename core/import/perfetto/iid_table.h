/* What a sequence's interned ids stand for. Recorders number them in order, so neighbours share a
 * block: on the benchmark, a hash slot for each id made its lookups the largest cost. */
#ifndef TD_IMPORT_PERFETTO_IID_TABLE_H
#define TD_IMPORT_PERFETTO_IID_TABLE_H

#include "base/map.h"
#include "base/vec.h"

enum { IIDS_PER_BLOCK = 16 };

typedef struct {
  uint32_t values[IIDS_PER_BLOCK];
} IidBlock;

/* Zero is empty. */
typedef struct {
  Map rows; /* Of `blocks`, from 1. */
  VEC(IidBlock) blocks;
} IidTable;

/* 0: absent. */
static inline uint32_t iid_table_get(const IidTable *table, uint64_t key) {
  uint32_t row = map_get(&table->rows, key / IIDS_PER_BLOCK);
  return row ? table->blocks.items[row - 1].values[key % IIDS_PER_BLOCK] : 0;
}

static inline void iid_table_set(Context *context, IidTable *table, uint64_t key, uint32_t value) {
  uint32_t row = map_get(&table->rows, key / IIDS_PER_BLOCK);
  if (!row) {
    if (!VEC_PUSH(context, &table->blocks, (IidBlock){0})) return;
    row = table->blocks.count;
    map_set(context, &table->rows, key / IIDS_PER_BLOCK, row);
  }
  table->blocks.items[row - 1].values[key % IIDS_PER_BLOCK] = value;
}

/* Also the way to empty a table. */
static inline void iid_table_free(Context *context, IidTable *table) {
  map_free(context, &table->rows);
  VEC_FREE(context, &table->blocks);
}

#endif
