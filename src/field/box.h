/* Copies between boxes of cells: plain, mirrored, restricting or prolongating. Ghost exchange,
 * flux correction and migration are all tables of these. Nothing here is collective. */
#ifndef STOA_FIELD_BOX_H
#define STOA_FIELD_BOX_H

#include "field/beside.h"
#include "field/rows.h"

/** A box's first cell in device memory, and its strides in doubles. Borrows the memory. */
typedef struct {
  double *data;
  int y_stride, z_stride, var_stride;
  int8_t x_stride;  /* 1, but for the source of a BOX_MIRROR */
  bool in_register; /* `data` is in register 0, and stands for the register being worked on */
  uint8_t ends;     /* for the source of a BOX_PROLONG, bit 2 d + side: its sector ends there */
} BoxView;

typedef enum { BOX_COPY, BOX_MIRROR, BOX_RESTRICT, BOX_PROLONG } BoxKind;

/** Restriction and prolongation use only sums and powers of two, in one order, so their results do
 *  not depend on the route that the data take. Prolongation reads one cell beyond its source. */
typedef struct {
  BoxView from, to;
  int size[3];        /* in the coarser side's cells */
  unsigned kind : 2;  /* BoxKind */
  unsigned ndim : 2;  /* the leading directions that are restricted or prolongated */
  unsigned flips : 8; /* BOX_MIRROR: bit v negates variable v */
  unsigned nvar : 20; /* 0 for as many as its launch has */
  int slot, at[3];    /* of a source that has `ends`: its block, and its first cell there */
} BoxOp;

/** A box stored without gaps, as in a message. */
static inline BoxView box_dense(double *data, const int size[3]) {
  const BoxView view = {data, size[0], size[0] * size[1], size[0] * size[1] * size[2], 1, false, 0};
  return view;
}

static inline size_t box_cells(const int size[3]) {
  return (size_t)size[0] * (size_t)size[1] * (size_t)size[2];
}

static inline BoxOp box_op(BoxKind kind, BoxView from, BoxView to, const int size[3], int ndim) {
  const BoxOp op = {
      from, to, {size[0], size[1], size[2]}, (unsigned)kind, (unsigned)ndim, 0, 0, 0, {0, 0, 0}};
  return op;
}

/** A restriction along the first `restrict_ndim` directions; with none, a plain copy. */
static inline BoxOp box_transfer(BoxView from, BoxView to, const int size[3], int restrict_ndim) {
  return box_op(restrict_ndim > 0 ? BOX_RESTRICT : BOX_COPY, from, to, size, restrict_ndim);
}

/** Queues a list of BoxOp, one launch per pack. The operations run in any order, so none may read
 *  what another writes. The offsets are added to the views that are `in_register`. */
void box_run(Launcher launcher, const WorkList *ops, int nvar, ptrdiff_t from_offset,
             ptrdiff_t to_offset);
/** The same for rows. `beside` is in device memory, by slot; NULL if no source has `ends`. */
void box_run_rows(Launcher launcher, const RowList *ops, int nvar, ptrdiff_t from_offset,
                  ptrdiff_t to_offset, const Beside *beside);

#endif
