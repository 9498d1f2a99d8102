#include "field/pool.h"

#include <stdio.h>

static Status allocate(BlockPool *pool, size_t slots, DeviceMemory *memory, Error *error) {
  char purpose[64];
  snprintf(purpose, sizeof purpose, "%zu more %s%s", slots, pool->noun, slots == 1 ? "" : "s");
  const size_t bytes = slots * pool->slot_bytes;
  TRY(device_alloc(pool->device, MEMORY_DEVICE, bytes, purpose, memory, error));
  if (!pool->perf) return STATUS_OK;
  perf_count(pool->perf, COUNT_BLOCK_ALLOCATIONS, 1);
  perf_count(pool->perf, COUNT_BYTES_ALLOCATED, (int64_t)bytes);
  return STATUS_OK;
}

/* Grows by an eighth at least, so that a growing mesh seldom allocates, unless memory is short. */
static Status add_chunk(BlockPool *pool, size_t shortfall, Error *error) {
  const size_t room = device_memory_room(pool->device);
  const size_t slots = GREATER(shortfall, LESSER(pool->capacity / 8, room / 4 / pool->slot_bytes));
  DeviceMemory chunk;
  TRY(allocate(pool, slots, &chunk, error));
  ARRAY_PUSH(&pool->chunks, chunk);
  pool->capacity += slots;
  for (size_t i = slots; i-- > 0;)
    ARRAY_PUSH(&pool->spare, (char *)chunk.data + i * pool->slot_bytes);
  return STATUS_OK;
}

Status pool_take(BlockPool *pool, size_t wanted, double **slot, Error *error) {
  DeviceMemory own = {0};
  if (pool->policy == BLOCKS_PER_BLOCK)
    TRY(allocate(pool, 1, &own, error));
  else if (wanted > pool->spare.count)
    TRY(add_chunk(pool, wanted - pool->spare.count, error));
  *slot = own.data ? own.data : pool->spare.items[--pool->spare.count];
  return STATUS_OK;
}

void pool_give(BlockPool *pool, void *slot) {
  if (pool->policy == BLOCKS_POOLED)
    ARRAY_PUSH(&pool->spare, slot);
  else
    device_free(pool->device, &(DeviceMemory){slot, pool->slot_bytes, MEMORY_DEVICE});
}

void pool_free(BlockPool *pool) {
  for (size_t i = 0; i < pool->chunks.count; i++) device_free(pool->device, &pool->chunks.items[i]);
  free(pool->chunks.items);
  free(pool->spare.items);
}
