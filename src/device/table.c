#include "device/table.h"

#include "base/alloc.h"
#include "device/staging.h"

#include <string.h>

/* A GPU takes longer to start a copy than to move this many bytes. */
enum { PAGE = 4096 };

static size_t pages_for(size_t bytes) { return (bytes + PAGE - 1) / PAGE; }

static void extend(DeviceTable *table, size_t end) {
  if (end > table->capacity) {
    table->capacity = 2 * end;
    table->host = alloc_resize(table->host, table->capacity, PAGE);
    table->edited = alloc_resize(table->edited, table->capacity, sizeof(bool));
  }
  for (; table->pages < end; table->pages++) {
    memset(table->host + table->pages * PAGE, 0, PAGE);
    table->edited[table->pages] = true;
  }
}

void *table_edit(DeviceTable *table, size_t offset, size_t bytes) {
  const size_t end = pages_for(offset + bytes);
  extend(table, end);
  for (size_t page = offset / PAGE; page < end; page++) table->edited[page] = true;
  return table->host + offset;
}

Status table_upload(DeviceTable *table, size_t bytes, Device *device, Error *error) {
  const size_t pages = pages_for(bytes), room = table->copy.bytes;
  extend(table, pages);
  TRY(device_reserve(device, bytes, &table->copy, error));
  if (table->copy.bytes != room) memset(table->edited, true, pages);
  for (size_t page = 0; page < pages; page++) {
    const size_t first = page * PAGE;
    while (page < pages && table->edited[page]) table->edited[page++] = false;
    if (page * PAGE > first)
      staging_upload(device, (char *)table->copy.data + first, table->host + first,
                     LESSER(page * PAGE, bytes) - first);
  }
  return STATUS_OK;
}

void table_free(DeviceTable *table, Device *device) {
  device_free(device, &table->copy);
  free(table->host);
  free(table->edited);
  *table = (DeviceTable){0};
}
