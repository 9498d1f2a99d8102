#include "device/worklist.h"

#include "device/staging.h"

void worklist_clear(WorkList *list) { list->count = 0; }

void worklist_grow(WorkList *list, size_t item_bytes) {
  list->item_bytes = item_bytes;
  list->capacity = 2 * list->capacity + 64;
  list->host = alloc_resize(list->host, list->capacity, item_bytes);
  list->blocks = alloc_resize(list->blocks, list->capacity, sizeof(int));
}

Status worklist_upload(WorkList *list, Device *device, Error *error) {
  const size_t bytes = list->count * list->item_bytes;
  if (bytes == 0) return STATUS_OK;
  TRY(device_reserve(device, bytes, &list->copy, error));
  staging_upload(device, list->copy.data, list->host, bytes);
  return STATUS_OK;
}

void worklist_free(WorkList *list, Device *device) {
  device_free(device, &list->copy);
  free(list->host);
  free(list->blocks);
  *list = (WorkList){0};
}
