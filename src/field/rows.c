#include "field/rows.h"

#include <assert.h>
#include <string.h>

/* On the host, a hole starts with a link to the next of its length. */
static char *link_in(const RowTable *table, int first) {
  return table->items.host + (size_t)first * table->item_bytes;
}

void rows_drop(RowTable *table, int slot) {
  const Row row = rows_get(table, slot);
  if (row.count == 0) return;
  memcpy(link_in(table, row.first), &table->holes[row.count - 1], sizeof(int));
  table->holes[row.count - 1] = row.first + 1;
  table->count -= row.count;
  table->rows.items[slot] = (Row){0, 0};
}

void rows_put(RowTable *table, int slot, const void *items, int count, size_t item_bytes) {
  assert(count <= LONGEST_ROW && item_bytes >= sizeof(int));
  rows_drop(table, slot);
  if (count == 0) return;
  int *hole = &table->holes[count - 1];
  const Row row = {*hole ? *hole - 1 : table->end, count};
  if (*hole)
    memcpy(hole, link_in(table, row.first), sizeof(int));
  else
    table->end += count;
  const size_t bytes = (size_t)count * item_bytes;
  memcpy(table_edit(&table->items, (size_t)row.first * item_bytes, bytes), items, bytes);
  table->item_bytes = item_bytes;
  table->count += count;
  while (table->rows.count <= (size_t)slot) ARRAY_PUSH(&table->rows, (Row){0, 0});
  table->rows.items[slot] = row;
}

void rows_free(RowTable *table, Device *device) {
  table_free(&table->items, device);
  free(table->rows.items);
}

Status rowlist_make(RowList *list, RowTable *table, const BlockSet *set, Device *device,
                    Error *error) {
  TRY(table_upload(&table->items, (size_t)table->end * table->item_bytes, device, error));
  const Member *members = (const Member *)set->host;
  list->table = table;
  list->item_count = 0;
  worklist_clear(&list->rows);
  for (size_t i = 0; i < set->count && list->item_count < (size_t)table->count; i++) {
    const Row row = rows_get(table, members[i].slot);
    if (row.count == 0) continue;
    *WORKLIST_ADD(&list->rows, members[i].local, Row) = row;
    list->item_count += (size_t)row.count;
  }
  return worklist_upload(&list->rows, device, error);
}

void rowlist_free(RowList *list, Device *device) { worklist_free(&list->rows, device); }
