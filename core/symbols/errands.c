#include "symbols/errands.h"

#include <assert.h>

#include "base/sort.h"

void errands_add(Context *context, Errands *errands, uint64_t key) {
  assert(errands->next == 0);
  if (!map_get(&errands->results, key) && VEC_PUSH(context, &errands->keys, key))
    map_set(context, &errands->results, key, 1);
}

static int compare_keys(const void *a, const void *b, const void *user) {
  (void)user;
  return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool attempt(SparseFile *file, Errands *errands, uint64_t key, Errand errand, void *user) {
  uint32_t result = 0;
  if (sparse_is_busy(file) || !errand(user, key, &result)) return false;
  return map_set(file->context, &errands->results, key, result + 1);
}

bool errands_run(SparseFile *file, Errands *errands, Errand errand, void *user) {
  if (errands->next == 0) VEC_SORT(file->context, &errands->keys, compare_keys, NULL);
  uint64_t *keys = errands->keys.items;
  uint32_t tried = errands->waiting;
  errands->waiting = 0;
  for (uint32_t i = 0; i < tried; i++) {
    if (!attempt(file, errands, keys[i], errand, user)) keys[errands->waiting++] = keys[i];
  }
  while (errands->next < errands->keys.count && !sparse_is_busy(file)) {
    uint64_t key = keys[errands->next++];
    if (!attempt(file, errands, key, errand, user)) keys[errands->waiting++] = key;
  }
  return errands->waiting == 0 && errands->next == errands->keys.count;
}

uint32_t errands_result(const Errands *errands, uint64_t key) {
  uint32_t result = map_get(&errands->results, key);
  return result ? result - 1 : 0;
}

void errands_free(Context *context, Errands *errands) {
  map_free(context, &errands->results);
  VEC_FREE(context, &errands->keys);
  *errands = (Errands){0};
}
