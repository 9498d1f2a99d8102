#include "record/map.h"

#include "base/alloc.h"
#include "base/scramble.h"

/* Linear probing: the key's slot, or the empty one where it would go. */
static Slot *find(const Map *map, uint64_t a, uint64_t b) {
  for (size_t i = scramble(a + scramble(b));; i++) {
    Slot *slot = &map->slots[i & (map->capacity - 1)];
    if (!slot->value || (slot->a == a && slot->b == b)) return slot;
  }
}

uint64_t map_get(const Map *map, uint64_t a, uint64_t b) {
  return map->count ? find(map, a, b)->value : 0;
}

void map_add(Map *map, uint64_t a, uint64_t b, uint64_t value) {
  if (2 * map->count >= map->capacity) {
    const Map old = *map;
    map->capacity = GREATER(2 * old.capacity, 64);
    map->slots = NEW(Slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
      if (old.slots[i].value) *find(map, old.slots[i].a, old.slots[i].b) = old.slots[i];
    free(old.slots);
  }
  *find(map, a, b) = (Slot){a, b, value};
  map->count++;
}

uint64_t map_take(Map *map, uint64_t a, uint64_t b) {
  const uint64_t value = map_get(map, a, b);
  if (!value) return 0;
  Slot *gap = find(map, a, b);
  gap->value = 0;
  map->count--;
  /* The keys that follow may have been pushed past this slot, so they are placed again. */
  for (size_t i = (size_t)(gap - map->slots); map->slots[i = (i + 1) % map->capacity].value;) {
    const Slot moved = map->slots[i];
    map->slots[i].value = 0;
    *find(map, moved.a, moved.b) = moved;
  }
  return value;
}

void map_clear(Map *map) {
  free(map->slots);
  *map = (Map){0};
}
