/* An array that is edited on the host and read on the device. Only the pages that were edited are
 * uploaded. Nothing here is collective. */
#ifndef STOA_DEVICE_TABLE_H
#define STOA_DEVICE_TABLE_H

#include "device/device.h"

/** Start it zeroed. Owns its memory, which moves as it grows. */
typedef struct {
  char *host;
  bool *edited; /* for each page */
  size_t pages, capacity;
  DeviceMemory copy;
} DeviceTable;

/** Where to write `bytes` from `offset` on. What was never written is zero. */
void *table_edit(DeviceTable *table, size_t offset, size_t bytes);
/** Brings the first `bytes` of the device's copy up to date. Cannot fail if it has held as many. */
Status table_upload(DeviceTable *table, size_t bytes, Device *device, Error *error);
void table_free(DeviceTable *table, Device *device);

#define TABLE_EDIT(table, index, Item)                                                             \
  ((Item *)table_edit(table, (size_t)(index) * sizeof(Item), sizeof(Item)))

#endif
