#include "base/map.h"

static bool grow(Context *context, Map *map) {
  uint32_t size = map->slots ? (map->mask + 1) * 2 : 16;
  Map grown = {NEW(context, MapSlot, size), size - 1, map->count};
  if (!grown.slots) return false;
  for (uint32_t i = 0; map->slots && i <= map->mask; i++) {
    if (map->slots[i].taken) *map_slot(&grown, map->slots[i].key) = map->slots[i];
  }
  memory_free(context, map->slots);
  *map = grown;
  return true;
}

bool map_set(Context *context, Map *map, uint64_t key, uint32_t value) {
  if (map->count >= map->mask / 2 && !grow(context, map)) return false;
  MapSlot *slot = map_slot(map, key);
  map->count += !slot->taken;
  *slot = (MapSlot){key, value, true};
  return true;
}

void map_free(Context *context, Map *map) {
  memory_free(context, map->slots);
  *map = (Map){0};
}
