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

/** A view from cell `at` to the end of its sector, wherever `beside` has that. */
static inline BoxView field_view(const Field *field, const BlockRef *block, const Beside *beside,
                                 const int at[3]) {
  const Sector *sector = beside_sector(beside, &field->shape.fine, at[0], at[1], at[2]);
  return (BoxView){.data = block->data + sector_offset(sector, at[0], at[1], at[2]),
                   .y_stride = sector->y_stride,
                   .z_stride = sector->z_stride,
                   .var_stride = field->shape.fine.var_stride,
                   .x_stride = 1,
                   .in_register = true};
}

/** The same, in the block's own storage. */
static inline BoxView field_fine_view(const Field *field, const BlockRef *block, const int at[3]) {
  return field_view(field, block, &field->shape.own, at);
}

static inline BoxView field_coarse_view(const Field *field, const BlockRef *block,
                                        const int at[3]) {
  const CoarseLayout *coarse = &field->shape.coarse;
  const int offset = at[0] + at[1] * coarse->y_stride + at[2] * coarse->z_stride;
  return (BoxView){.data = block->data + field->shape.coarse_offset + offset,
                   .y_stride = coarse->y_stride,
                   .z_stride = coarse->z_stride,
                   .var_stride = coarse->var_stride,
                   .x_stride = 1};
}

/** Queues rows of BoxOp on one register. `beside` is as box_run_rows() takes it. */
static inline void field_run_rows(const Field *field, const RowList *ops, int register_index,
                                  const Beside *beside) {
  const ptrdiff_t offset = field_register_offset(field, register_index);
  box_run_rows(field->launcher, ops, field->shape.fine.nvar, offset, offset, beside);
}

/** The current register of `set`. */
Pass field_pass(const Field *field, const BlockSet *set);

/* For start-up and output only: these copy between host and device. Taken in order, a GPU's blocks
 * move in batches, with one sync for each. Host arrays are [variable][k][j][i] without gaps. */

/** Queued, but `values` may be changed at once. Without ghosts, it leaves them undefined. */
void field_write(Field *field, int block, bool with_ghosts, const double *values);
void field_read(Field *field, int block, bool with_ghosts, double *values);

#endif
