/* A table of work items, built on the host and run on the device. Items are grouped by local
 * block, so that a launch can cover a pack of blocks. Nothing here is collective. */
#ifndef STOA_DEVICE_WORKLIST_H
#define STOA_DEVICE_WORKLIST_H

#include "base/alloc.h"
#include "device/device.h"

/** Start it zeroed. It keeps its memory from one build to the next. */
typedef struct {
  char *host;
  size_t item_bytes, count, host_bytes;
  ARRAY(size_t) starts; /* the first item of each block, up to the last block that has any */
  DeviceMemory copy;
} WorkList;

/** The device must have synced since the last upload. */
void worklist_clear(WorkList *list);
/** Room for one more item. All have one size, and `block` must not decrease. */
void *worklist_append(WorkList *list, int block, size_t item_bytes);
Status worklist_upload(WorkList *list, Device *device, Error *error);
void worklist_free(WorkList *list, Device *device);

/** The index of a block's first item, or of where it would be. */
static inline size_t worklist_start(const WorkList *list, size_t block) {
  return block < list->starts.count ? list->starts.items[block] : list->count;
}

#define WORKLIST_ADD(list, block, Item) ((Item *)worklist_append(list, block, sizeof(Item)))

#endif
