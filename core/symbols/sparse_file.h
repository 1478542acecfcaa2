/* The parts of a file that are at hand. Reading a part that is not puts it on a list for the host,
 * so a reader tries many things in one round, and tries again those that missed in the next.
 *
 * Start with `SparseFile file = {context, size}`, or with size 0 to append the whole file. */
#ifndef TD_SYMBOLS_SPARSE_FILE_H
#define TD_SYMBOLS_SPARSE_FILE_H

#include "base/bytes.h"
#include "base/map.h"
#include "base/vec.h"

typedef struct FileBlock FileBlock;

typedef struct {
  Context *context;
  uint64_t size;
  bool is_overrun; /* A read went past the end, and gave zeros. */

  VEC(FileBlock *) blocks;
  VEC(FileBlock *) spare;
  Map by_number;
  VEC(FileBlock *) missed;
  uint32_t first_missing; /* Among `missed`. */
  uint32_t round;
  uint32_t used_in_round;
} SparseFile;

/* False if any of it is yet to come. With `out` NULL it only asks. */
bool sparse_read(SparseFile *file, uint64_t offset, uint64_t size, uint8_t *out);
/* Whether this round has asked for enough, and should start on nothing more. */
bool sparse_is_busy(const SparseFile *file);

/* Forgets what the round did not use. False if it missed nothing. */
bool sparse_end_round(SparseFile *file);
size_t sparse_wanted(const SparseFile *file, TdRange *ranges, size_t most);
/* True once nothing is missing. */
bool sparse_supply(SparseFile *file, uint64_t offset, Bytes data);

void sparse_append(SparseFile *file, Bytes data);
void sparse_free(SparseFile *file);

#endif
