/* A table of work items, built on the host and run on the device. Items are grouped by local
 * block, so that a launch can cover a pack of blocks. Nothing here is collective. */
#ifndef STOA_DEVICE_WORKLIST_H
#define STOA_DEVICE_WORKLIST_H

#include "base/alloc.h"
#include "device/device.h"

#include <assert.h>

/** Start it zeroed. It keeps its memory from one build to the next. */
typedef struct {
  char *host;
  size_t item_bytes, count, capacity;
  int *blocks; /* of each item */
  DeviceMemory copy;
} WorkList;

void worklist_clear(WorkList *list);
void worklist_grow(WorkList *list, size_t item_bytes);
Status worklist_upload(WorkList *list, Device *device, Error *error);
void worklist_free(WorkList *list, Device *device);

/** Room for one more item. All have one size, and `block` must not decrease. */
static inline void *worklist_append(WorkList *list, int block, size_t item_bytes) {
  assert(list->count == 0 || block >= list->blocks[list->count - 1]);
  if (list->count == list->capacity) worklist_grow(list, item_bytes);
  list->blocks[list->count] = block;
  return list->host + list->count++ * item_bytes;
}

#define WORKLIST_ADD(list, block, Item) ((Item *)worklist_append(list, block, sizeof(Item)))

#endif
