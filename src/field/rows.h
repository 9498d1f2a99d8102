/* Work that outlives a rebuild: a row of items for each block, keyed by the block's slot. A rebuild
 * replaces some rows, and the others stay where they are, on the host and on the device. The order
 * in which rows run is a short list apart. Nothing here is collective. Valid in kernel files. */
#ifndef STOA_FIELD_ROWS_H
#define STOA_FIELD_ROWS_H

#include "device/table.h"
#include "field/launcher.h"

enum { LONGEST_ROW = 56 };

/** A run of a table's items. */
typedef struct {
  int first, count;
} Row;

/** Start it zeroed. A row that is replaced leaves a hole, which the next of its length fills. */
typedef struct {
  DeviceTable items;
  size_t item_bytes;
  int end, count;         /* of the items, with the holes and without */
  ARRAY(Row) rows;        /* by slot */
  int holes[LONGEST_ROW]; /* by length less one: 1 + where the last starts, or 0 */
} RowTable;

/** Replaces a slot's row by a copy of `items`. All items of a table have one size. The device must
 *  have synced since the last upload. */
void rows_put(RowTable *table, int slot, const void *items, int count, size_t item_bytes);
void rows_drop(RowTable *table, int slot);
void rows_free(RowTable *table, Device *device);

static inline Row rows_get(const RowTable *table, int slot) {
  const Row none = {0, 0};
  return (size_t)slot < table->rows.count ? table->rows.items[slot] : none;
}

/** The rows of a set of blocks, in the set's order. Start it zeroed. Borrows the table. */
typedef struct {
  const RowTable *table;
  WorkList rows; /* those that are not empty */
  size_t item_count;
} RowList;

/** Uploads the list, and the table's edits. Call it again after each edit of the table or the set.
 */
Status rowlist_make(RowList *list, RowTable *table, const BlockSet *set, Device *device,
                    Error *error);
void rowlist_free(RowList *list, Device *device);

#endif
