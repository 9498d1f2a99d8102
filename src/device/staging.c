#include "device/staging.h"

#include "base/alloc.h"
#include "device/backend.h"

#include <string.h>

/* The outbox grows by whole chunks, as memory that copies are queued on cannot move. */
enum { CHUNK_BYTES = STAGING_BYTES / OUTBOX_CHUNKS };

static void *pin(size_t bytes) {
  void *memory = backend_alloc(MEMORY_PINNED, bytes);
  if (!memory) device_abort("cannot pin %zu bytes of host memory", bytes);
  return memory;
}

void staging_upload(Device *device, void *to, const void *from, size_t bytes) {
  if (!device->queues) {
    device_upload(device, to, from, bytes);
    return;
  }
  for (size_t done = 0, part = 0; done < bytes; done += part) {
    if (device->outbox_used == STAGING_BYTES) device_sync(device);
    void **chunk = &device->outbox[device->outbox_used / CHUNK_BYTES];
    if (!*chunk) *chunk = pin(CHUNK_BYTES);
    const size_t offset = device->outbox_used % CHUNK_BYTES;
    part = LESSER(bytes - done, CHUNK_BYTES - offset);
    memcpy((char *)*chunk + offset, (const char *)from + done, part);
    device_upload(device, (char *)to + done, (char *)*chunk + offset, part);
    device->outbox_used += part;
  }
}

void *staging_inbox(Device *device, size_t bytes) {
  if (device->queues && bytes > device->inbox_bytes) {
    if (device->inbox) backend_free(device, MEMORY_PINNED, device->inbox);
    device->inbox_bytes = LESSER(bytes + bytes / 2, (size_t)STAGING_BYTES);
    device->inbox = pin(device->inbox_bytes);
  }
  return device->inbox;
}
