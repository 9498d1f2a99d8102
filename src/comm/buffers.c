#include "comm/buffers.h"

#include "base/clock.h"

static Status allocate(BufferSet *set, MemoryKind kind, size_t bytes, DeviceMemory *memory,
                       Error *error) {
  TRY(device_alloc(set->comm->device, kind, bytes, "message buffers", memory, error));
  perf_count(set->comm->perf, COUNT_COMM_ALLOCATIONS, 1);
  perf_count(set->comm->perf, COUNT_BYTES_ALLOCATED, (int64_t)bytes);
  return STATUS_OK;
}

static Status add_buffer(BufferSet *set, size_t doubles, Error *error) {
  Buffer *buffer = NEW(Buffer, 1);
  buffer->id = set->next_id++;
  ARRAY_PUSH(&set->live, buffer);
  return allocate(set, MEMORY_DEVICE, doubles * sizeof(double), &buffer->device, error);
}

static Status place(BufferSet *set, Message *message, Buffer *buffer, size_t *used, Error *error) {
  message->buffer = buffer;
  message->offset = *used;
  *used += message->capacity;
  message->wire =
      (Wire){.type = MPI_DOUBLE, .count = (int)message->count, .room = (int)message->capacity};
  if (message->staged && !buffer->host.data)
    TRY(allocate(set, MEMORY_PINNED, buffer->device.bytes, &buffer->host, error));
  message->wire.data = message_data(message);
  return STATUS_OK;
}

static size_t total_capacity(const MessageList *messages) {
  size_t total = 0;
  for (size_t i = 0; i < messages->count; i++) total += messages->items[i].capacity;
  return total;
}

static Status place_in_one(BufferSet *set, MessageList *lists[2], size_t pool_doubles,
                           Error *error) {
  size_t needed = total_capacity(lists[0]) + total_capacity(lists[1]);
  const bool pooled = set->policy == BUFFERS_POOLED;
  if (pooled) needed = GREATER(needed, pool_doubles);
  if (!pooled || (set->live.count && set->live.items[0]->device.bytes < needed * sizeof(double)))
    buffers_retire_all(set);
  if (needed > 0 && set->live.count == 0)
    TRY(add_buffer(set, pooled ? needed + needed / 4 : needed, error));
  size_t used = 0;
  for (int side = 0; side < 2; side++)
    for (size_t i = 0; i < lists[side]->count; i++)
      if (lists[side]->items[i].capacity > 0)
        TRY(place(set, &lists[side]->items[i], set->live.items[0], &used, error));
  return STATUS_OK;
}

static Status place_apart(BufferSet *set, MessageList *lists[2], Error *error) {
  buffers_retire_all(set);
  for (int side = 0; side < 2; side++)
    for (size_t i = 0; i < lists[side]->count; i++) {
      Message *message = &lists[side]->items[i];
      if (message->capacity == 0) continue;
      size_t used = 0;
      TRY(add_buffer(set, message->capacity, error));
      TRY(place(set, message, set->live.items[set->live.count - 1], &used, error));
    }
  return STATUS_OK;
}

/* A buffer with room for a message of `slot` doubles. If there is none, the pool of that size grows
 * by as many as the messages `from` there on need, or by a quarter. */
static Status find_slot(BufferSet *set, const Message *from, const Message *end, Buffer **found,
                        Error *error) {
  const size_t slot = from->capacity;
  size_t held = 0, needed = 0;
  for (size_t i = 0; i < set->live.count; i++) {
    Buffer *buffer = *found = set->live.items[i];
    if (buffer->slot != slot) continue;
    if (buffer->taken * sizeof(double) < buffer->device.bytes) return STATUS_OK;
    held += buffer->taken / slot;
  }
  for (; from < end; from++) needed += from->capacity == slot;
  TRY(add_buffer(set, GREATER(needed, held / 4) * slot, error));
  *found = set->live.items[set->live.count - 1];
  (*found)->slot = slot;
  return STATUS_OK;
}

/* Pools never shrink. All messages take their slots anew, so addresses last but change owners. */
static Status place_by_size(BufferSet *set, MessageList *lists[2], Error *error) {
  for (size_t i = 0; i < set->live.count; i++) set->live.items[i]->taken = 0;
  for (int side = 0; side < 2; side++)
    for (size_t i = 0; i < lists[side]->count; i++) {
      Message *messages = lists[side]->items;
      Buffer *buffer = NULL;
      if (messages[i].capacity == 0) continue;
      TRY(find_slot(set, messages + i, messages + lists[side]->count, &buffer, error));
      TRY(place(set, &messages[i], buffer, &buffer->taken, error));
    }
  return STATUS_OK;
}

/* Makes `live` one buffer for each block, in order. A block that stayed keeps its own. */
static Status follow_blocks(BufferSet *set, BlockHistory blocks, Error *error) {
  const size_t first_old = set->retired.count;
  buffers_retire_all(set);
  for (int b = 0; b < blocks.count; b++) {
    if (blocks.previous[b] < 0) {
      TRY(add_buffer(set, set->block_doubles, error));
      continue;
    }
    Buffer **old = &set->retired.items[first_old + (size_t)blocks.previous[b]];
    ARRAY_PUSH(&set->live, *old);
    *old = NULL;
  }
  return STATUS_OK;
}

static Status place_by_block(BufferSet *set, MessageList *lists[2], BlockHistory blocks,
                             Error *error) {
  TRY(follow_blocks(set, blocks, error));
  size_t *used = NEW(size_t, blocks.count);
  Status status = STATUS_OK;
  for (int side = 0; side < 2; side++)
    for (size_t i = 0; i < lists[side]->count && status == STATUS_OK; i++) {
      Message *message = &lists[side]->items[i];
      if (message->capacity == 0) continue;
      status = place(set, message, set->live.items[message->block], &used[message->block], error);
      if (used[message->block] > set->block_doubles)
        status = error_set(error, STATUS_FAILED, "a block's messages overflow its buffer (a bug)");
    }
  free(used);
  return status;
}

Status buffers_place(BufferSet *set, MessageList *receives, MessageList *sends, BlockHistory blocks,
                     size_t pool_doubles, Error *error) {
  MessageList *lists[2] = {receives, sends};
  if (set->policy == BUFFERS_PER_BLOCK)
    TRY(place_by_block(set, lists, blocks, error));
  else if (set->policy == BUFFERS_PER_SIZE)
    TRY(place_by_size(set, lists, error));
  else if (set->policy == BUFFERS_FRESH && !set->one_buffer)
    TRY(place_apart(set, lists, error));
  else
    TRY(place_in_one(set, lists, pool_doubles, error));
  buffers_idle_all(set);
  set->idle_bytes -= (total_capacity(receives) + total_capacity(sends)) * sizeof(double);
  return STATUS_OK;
}

void buffers_mark_used(BufferSet *set, const MessageList *messages) {
  for (size_t i = 0; i < messages->count; i++) {
    Buffer *buffer = messages->items[i].buffer;
    if (!buffer || buffer->used) continue;
    buffer->used = true;
    gauge_add(&set->comm->perf->comm_allocations, 1);
    const double delay = set->comm->config.first_use_seconds;
    /* Registration keeps the processor busy, and a sleep this short would overshoot. */
    if (delay > 0)
      for (const double until = wall_clock() + delay; wall_clock() < until;)
        perf_progress(set->comm->perf);
  }
}

void buffers_idle_all(BufferSet *set) {
  set->idle_bytes = 0;
  for (size_t i = 0; i < set->live.count; i++) set->idle_bytes += set->live.items[i]->device.bytes;
}

void buffers_retire_all(BufferSet *set) {
  for (size_t i = 0; i < set->live.count; i++) ARRAY_PUSH(&set->retired, set->live.items[i]);
  set->live.count = 0;
  set->idle_bytes = 0;
}

void buffers_free_retired(BufferSet *set) {
  for (size_t i = 0; i < set->retired.count; i++) {
    Buffer *buffer = set->retired.items[i];
    if (!buffer) continue;
    if (buffer->used) gauge_add(&set->comm->perf->comm_allocations, -1);
    device_free(set->comm->device, &buffer->device);
    device_free(set->comm->device, &buffer->host);
    free(buffer);
  }
  set->retired.count = 0;
}

void buffers_free(BufferSet *set) {
  buffers_retire_all(set);
  buffers_free_retired(set);
  free(set->live.items);
  free(set->retired.items);
}
