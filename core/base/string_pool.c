#include "base/string_pool.h"

#include "base/hash.h"

StringId pool_intern(Context *context, StringPool *pool, Bytes text) {
  if (text.size == 0) return 0;
  uint64_t hash = hash_bytes(text);
  for (Probe probe = index_probe(&pool->index, hash); index_next(&pool->index, &probe);) {
    if (bytes_equal(pool_get(pool, probe.id), text)) return probe.id;
  }
  uint8_t *copy = arena_alloc(context, &pool->arena, text.size + 1);
  if (!copy) return 0;
  copy_bytes(copy, text.data, text.size);
  copy[text.size] = 0;
  if (!VEC_PUSH(context, &pool->strings, (Bytes){copy, text.size})) return 0;
  if (index_add(context, &pool->index, hash, pool->strings.count)) return pool->strings.count;
  pool->strings.count--;
  return 0;
}

void pool_free(Context *context, StringPool *pool) {
  arena_free(context, &pool->arena);
  VEC_FREE(context, &pool->strings);
  index_free(context, &pool->index);
}
