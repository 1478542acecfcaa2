/* A stable sort. qsort is not, and its order among equals differs between C libraries. */
#ifndef TD_BASE_SORT_H
#define TD_BASE_SORT_H

#include "base/context.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef int (*Compare)(const void *a, const void *b, const void *user);

/* Leaves the items as they were if it fails the context. */
void sort_stable(Context *context, void *items, size_t count, size_t item_size, Compare compare,
                 const void *user);

#define VEC_SORT(context, vec, compare, user) \
  sort_stable(context, (vec)->items, (vec)->count, sizeof *(vec)->items, compare, user)

#endif
