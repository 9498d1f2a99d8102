/* The conserved variables of this rank's blocks, on the device. Nothing here is collective. */
#ifndef STOA_FIELD_FIELD_H
#define STOA_FIELD_FIELD_H

#include "field/box.h"
#include "field/pool.h"
#include "field/shape.h"

/** Blocks that were downloaded together. They are out of date after the next launch or sync. */
typedef struct {
  const double *registers; /* the device's staging memory, from block `first` on */
  int first, next, end;    /* those before `next` may have been written since */
  int64_t launches, syncs;
} ReadAhead;

/** Owns its blocks' storage; borrows the device and the timers. */
typedef struct {
  Device *device;
  BlockShape shape;
  BlockPool pool;
  Launcher launcher;
  int current;      /* the register that holds the state between steps */
  BlockRef *blocks; /* in gid order */
  int count;
  int slot_count; /* the numbers handed out so far */
  ARRAY(int) spare_slots;
  DeviceTable by_slot; /* of BlockRef */
  BlockSet all;
  double *mirror; /* one register on the host, for reading and writing */
  ReadAhead ahead;
} Field;

/** Starts without blocks. */
void field_init(Field *field, const BlockShape *shape, BlockPolicy policy, int pack_size,
                Device *device, Perf *perf);
void field_free(Field *field);

/** Gives storage and a slot number to each of `blocks` that has none; on failure, to some. */
Status field_provide(Field *field, BlockRef *blocks, int count, Error *error);
/** Returns a block's storage, which queued work may still be using. */
void field_release(Field *field, BlockRef *block);
/** Takes ownership of `blocks`, and leaves the present ones to the caller. Call field_publish()
 *  before the next kernel. */
void field_replace(Field *field, BlockRef *blocks, int count);
/** Tells the device. `previous[b]` is negative if block `b` is new to its slot; with NULL, all are.
 *  Cannot fail for blocks that it has published before. */
Status field_publish(Field *field, const int *previous, Error *error);
/** Has each new block's storage placed near the thread that will work on it. */
void field_first_touch(const Field *field, const int *previous);

static inline ptrdiff_t field_register_offset(const Field *field, int register_index) {
  return register_index * field->shape.register_stride;
}

static inline BoxView field_fine_view(const Field *field, const BlockRef *block, const int at[3]) {
  return box_view(&field->shape.fine, block->data, at, true);
}

static inline BoxView field_coarse_view(const Field *field, const BlockRef *block,
                                        const int at[3]) {
  return box_view(&field->shape.coarse, block->data + field->shape.coarse_offset, at, false);
}

/** Queues rows of BoxOp on one register. */
static inline void field_run_rows(const Field *field, const RowList *ops, int register_index) {
  const ptrdiff_t offset = field_register_offset(field, register_index);
  box_run_rows(field->launcher, ops, field->shape.fine.nvar, offset, offset);
}

/** The current register of `set`. */
Pass field_pass(const Field *field, const BlockSet *set);

/* For start-up and output only: these copy between host and device. Taken in order, a GPU's blocks
 * move in batches, with one sync for each. Host arrays are [variable][k][j][i] without gaps. */

/** Queued, but `values` may be changed at once. Without ghosts, it leaves them undefined. */
void field_write(Field *field, int block, bool with_ghosts, const double *values);
void field_read(Field *field, int block, bool with_ghosts, double *values);

#endif
