/* A hash map from any 64-bit key to a 32-bit value, where 0 means absent. Zero is empty. */
#ifndef TD_BASE_MAP_H
#define TD_BASE_MAP_H

#include "base/context.h"
#include "base/hash.h"

typedef struct {
  uint64_t key;
  uint32_t value;
  bool taken;
} MapSlot;

typedef struct {
  MapSlot *slots;
  uint32_t mask;
  uint32_t count;
} Map;

/* The slot that holds `key`, or the free one where it would go. The map must have slots. */
static inline MapSlot *map_slot(const Map *map, uint64_t key) {
  uint32_t at = (uint32_t)hash_u64(key) & map->mask;
  while (map->slots[at].taken && map->slots[at].key != key) at = (at + 1) & map->mask;
  return &map->slots[at];
}

static inline uint32_t map_get(const Map *map, uint64_t key) {
  return map->slots ? map_slot(map, key)->value : 0;
}

bool map_set(Context *context, Map *map, uint64_t key, uint32_t value);
/* Also the way to empty a map. */
void map_free(Context *context, Map *map);

#endif
