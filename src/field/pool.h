/* Device storage for blocks, or for their faces. A slot never moves. Nothing here is collective. */
#ifndef STOA_FIELD_POOL_H
#define STOA_FIELD_POOL_H

#include "perf/perf.h"

typedef enum {
  BLOCKS_POOLED,   /* slots of large chunks, which are kept for reuse */
  BLOCKS_PER_BLOCK /* an allocation for each */
} BlockPolicy;

/** Fill in the first five members and zero the rest. Borrows the device and the timers. */
typedef struct {
  Device *device;
  Perf *perf; /* counts the allocations as those of blocks; may be NULL */
  BlockPolicy policy;
  size_t slot_bytes;
  const char *noun; /* what a slot holds, for errors */
  size_t capacity;
  ARRAY(DeviceMemory) chunks;
  ARRAY(void *) spare;
} BlockPool;

/** Takes a slot with undefined contents. If the pool must grow, it does so for all that are still
 *  `wanted`, this one included. */
Status pool_take(BlockPool *pool, size_t wanted, double **slot, Error *error);
/** Queued work may still be using the slot. */
void pool_give(BlockPool *pool, void *slot);
/** Every slot must have been given back. */
void pool_free(BlockPool *pool);

#endif
