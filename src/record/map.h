/* A hash table from a pair of numbers to a number. Not thread-safe. */
#ifndef STOA_RECORD_MAP_H
#define STOA_RECORD_MAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t a, b;
  uint64_t value; /* 0 in an empty slot */
} Slot;

/** Start it zeroed. Owns its slots. */
typedef struct {
  Slot *slots;
  size_t count, capacity;
} Map;

/** 0 if the key is absent. */
uint64_t map_get(const Map *map, uint64_t a, uint64_t b);
/** The key must be absent, and the value not 0. */
void map_add(Map *map, uint64_t a, uint64_t b, uint64_t value);
/** Removes the key and returns its value, or 0. */
uint64_t map_take(Map *map, uint64_t a, uint64_t b);
void map_clear(Map *map);

#endif
