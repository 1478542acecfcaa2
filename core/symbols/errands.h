/* Many small reads of a SparseFile, each known by a key and made once. They are tried in the order
 * of their keys, as many in one round as the file has room for. Zero is empty. */
#ifndef TD_SYMBOLS_ERRANDS_H
#define TD_SYMBOLS_ERRANDS_H

#include "symbols/sparse_file.h"

typedef struct {
  Map results; /* Each plus 1. */
  VEC(uint64_t) keys;
  uint32_t waiting; /* The keys before this have been tried, and missed. */
  uint32_t next;    /* Those from this on have not been tried. */
} Errands;

/* False if it missed bytes, and is to be tried again. `result` starts as 0. */
typedef bool (*Errand)(void *user, uint64_t key, uint32_t *result);

/* Not once they have begun to run. */
void errands_add(Context *context, Errands *errands, uint64_t key);
/* True once all are done. */
bool errands_run(SparseFile *file, Errands *errands, Errand errand, void *user);
/* 0 for a key that was not added. */
uint32_t errands_result(const Errands *errands, uint64_t key);
void errands_free(Context *context, Errands *errands);

#endif
