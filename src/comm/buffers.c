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
  ARRAY_PUSH(&set->live, buffer);
  return allocate(set, MEMORY_DEVICE, doubles * sizeof(double), &buffer->device, error);
}

static void retire_all(BufferSet *set) {
  for (size_t i = 0; i < set->live.count; i++) ARRAY_PUSH(&set->retired, set->live.items[i]);
  set->live.count = 0;
}

static bool has_room(const Buffer *buffer, size_t doubles) {
  return (buffer->taken + doubles) * sizeof(double) <= buffer->device.bytes;
}

static size_t total_capacity(const MessageList *messages) {
  size_t total = 0;
  for (size_t i = 0; i < messages->count; i++) total += messages->items[i].capacity;
  return total;
}

/* Makes `live` one buffer of at least so many doubles. */
static Status provide_one(BufferSet *set, size_t doubles, Error *error) {
  if (set->live.count > 0 && !has_room(set->live.items[0], doubles)) retire_all(set);
  return doubles > 0 && set->live.count == 0
             ? add_buffer(set, doubles + (set->policy == BUFFERS_POOLED ? doubles / 4 : 0), error)
             : STATUS_OK;
}

/* Makes `live` one buffer for each block, in order. A block that stayed keeps its own. */
static Status follow_blocks(BufferSet *set, BlockHistory blocks, Error *error) {
  const size_t first_old = set->retired.count;
  retire_all(set);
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

/* A buffer with a free slot of the size of message `from`. If there is none, the pool of that size
 * grows by as many as the messages from there to `end` need, or by a quarter. It never shrinks, and
 * each plan deals the slots anew, so addresses last but change owners. */
static Status find_slot(BufferSet *set, const Message *from, const Message *end, Buffer **found,
                        Error *error) {
  const size_t slot = from->capacity;
  size_t held = 0, needed = 0;
  for (size_t i = 0; i < set->live.count; i++) {
    Buffer *buffer = *found = set->live.items[i];
    if (buffer->slot != slot) continue;
    if (has_room(buffer, slot)) return STATUS_OK;
    held += buffer->taken / slot;
  }
  for (; from < end; from++) needed += from->capacity == slot;
  TRY(add_buffer(set, GREATER(needed, held / 4) * slot, error));
  *found = set->live.items[set->live.count - 1];
  (*found)->slot = slot;
  return STATUS_OK;
}

static Status place(BufferSet *set, Message *message, const Message *end, Error *error) {
  if (set->policy == BUFFERS_FRESH && !set->one_buffer)
    TRY(add_buffer(set, message->capacity, error));
  Buffer *buffer = NULL;
  if (set->policy == BUFFERS_PER_SIZE)
    TRY(find_slot(set, message, end, &buffer, error));
  else if (set->policy == BUFFERS_PER_BLOCK)
    buffer = set->live.items[message->block];
  else
    buffer = set->live.items[set->live.count - 1];
  if (!has_room(buffer, message->capacity))
    return error_set(error, STATUS_FAILED, "messages overflow their buffer (a bug)");
  message->buffer = buffer;
  message->offset = buffer->taken;
  buffer->taken += message->capacity;
  if (message->staged && !buffer->host.data)
    TRY(allocate(set, MEMORY_PINNED, buffer->device.bytes, &buffer->host, error));
  message->wire =
      (Wire){message_data(message), MPI_DOUBLE, (int)message->count, (int)message->capacity};
  return STATUS_OK;
}

void buffers_release(BufferSet *set) {
  for (size_t i = 0; i < set->live.count; i++) set->live.items[i]->taken = 0;
  if (set->policy == BUFFERS_FRESH) retire_all(set);
}

Status buffers_place(BufferSet *set, MessageList *receives, MessageList *sends, BlockHistory blocks,
                     size_t pool_doubles, Error *error) {
  const size_t needed = total_capacity(receives) + total_capacity(sends);
  buffers_release(set);
  if (set->policy == BUFFERS_PER_BLOCK) TRY(follow_blocks(set, blocks, error));
  if (set->policy == BUFFERS_POOLED) TRY(provide_one(set, GREATER(needed, pool_doubles), error));
  if (set->policy == BUFFERS_FRESH && set->one_buffer) TRY(provide_one(set, needed, error));
  for (int side = 0; side < 2; side++) {
    const MessageList *list = side ? sends : receives;
    for (size_t i = 0; i < list->count; i++)
      if (list->items[i].capacity > 0)
        TRY(place(set, &list->items[i], list->items + list->count, error));
  }
  return STATUS_OK;
}

void buffers_mark_used(BufferSet *set, const MessageList *messages) {
  for (size_t i = 0; i < messages->count; i++) {
    Buffer *buffer = messages->items[i].buffer;
    if (!buffer || buffer->used) continue;
    buffer->used = true;
    set->comm->perf->live_buffers++;
    const double delay = set->comm->config.first_use_seconds;
    /* Registration keeps the processor busy, and a sleep this short would overshoot. */
    if (delay > 0)
      for (const double until = wall_clock() + delay; wall_clock() < until;)
        perf_progress(set->comm->perf);
  }
}

size_t buffers_idle_bytes(const BufferSet *set) {
  size_t bytes = 0;
  for (size_t i = 0; i < set->live.count; i++)
    bytes += set->live.items[i]->device.bytes - set->live.items[i]->taken * sizeof(double);
  return bytes;
}

void buffers_free_retired(BufferSet *set) {
  for (size_t i = 0; i < set->retired.count; i++) {
    Buffer *buffer = set->retired.items[i];
    if (!buffer) continue;
    set->comm->perf->live_buffers -= buffer->used;
    device_free(set->comm->device, &buffer->device);
    device_free(set->comm->device, &buffer->host);
    free(buffer);
  }
  set->retired.count = 0;
}

void buffers_free(BufferSet *set) {
  retire_all(set);
  buffers_free_retired(set);
  free(set->live.items);
  free(set->retired.items);
}
