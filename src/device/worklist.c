#include "device/worklist.h"

#include <assert.h>

void worklist_clear(WorkList *list) { list->count = list->starts.count = 0; }

void *worklist_append(WorkList *list, int block, size_t item_bytes) {
  assert((size_t)block + 1 >= list->starts.count);
  while (list->starts.count <= (size_t)block) ARRAY_PUSH(&list->starts, list->count);
  const size_t offset = list->count++ * item_bytes;
  if (offset + item_bytes > list->host_bytes) {
    list->host_bytes = 2 * offset + 64 * item_bytes;
    list->host = alloc_resize(list->host, list->host_bytes, 1);
  }
  list->item_bytes = item_bytes;
  return list->host + offset;
}

Status worklist_upload(WorkList *list, Device *device, Error *error) {
  const size_t bytes = list->count * list->item_bytes;
  if (bytes == 0) return STATUS_OK;
  TRY(device_reserve(device, bytes, "work tables", &list->copy, error));
  device_upload(device, list->copy.data, list->host, bytes);
  return STATUS_OK;
}

void worklist_free(WorkList *list, Device *device) {
  device_free(device, &list->copy);
  free(list->host);
  free(list->starts.items);
  *list = (WorkList){0};
}
