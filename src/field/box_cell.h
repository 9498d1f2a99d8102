/* What a BoxOp does to one variable of one cell. Valid in kernels. */
#ifndef STOA_FIELD_BOX_CELL_H
#define STOA_FIELD_BOX_CELL_H

#include "field/box.h"

/** Item `index` of a launch, as a run of operations. The items are Rows of `table`; or, if that is
 *  NULL, the operations themselves. */
KERNEL_FN const BoxOp *batch_ops(const Batch *batch, const BoxOp *table, int index, int *count) {
  *count = 1;
  if (!table) return (const BoxOp *)batch->items + index;
  const Row row = ((const Row *)batch->items)[index];
  *count = row.count;
  return table + row.first;
}

KERNEL_FN int op_variables(const BoxOp *op, int of_launch) {
  return op->nvar ? (int)op->nvar : of_launch;
}

KERNEL_FN ptrdiff_t view_offset(const BoxView *view, int j, int k) {
  return j * view->y_stride + k * view->z_stride;
}

/* Pairs along y, then x, then z, as Parthenon adds them. */
KERNEL_FN double restrict_cell(const double *fine, int y, int z, int ndim) {
  if (ndim == 1) return 0.5 * (fine[0] + fine[1]);
  const double lower = (fine[0] + fine[y]) + (fine[1] + fine[y + 1]);
  if (ndim == 2) return 0.25 * lower;
  return 0.125 * (lower + ((fine[z] + fine[z + y]) + (fine[z + 1] + fine[z + y + 1])));
}

KERNEL_FN double quarter_minmod(const double *q, int stride) {
  const double below = q[0] - q[-stride], above = q[stride] - q[0];
  const double least = below < above ? below : above, most = below > above ? below : above;
  return 0.25 * ((least > 0 ? least : 0) + (most < 0 ? most : 0));
}

KERNEL_FN void prolong_cell(const double *__restrict__ coarse, double *__restrict__ fine,
                            const BoxOp *op, int y_stride, int z_stride, int ndim) {
  const double center = coarse[0];
  const double sx = quarter_minmod(coarse, 1);
  const double sy = ndim > 1 ? quarter_minmod(coarse, op->from.y_stride) : 0;
  const double sz = ndim > 2 ? quarter_minmod(coarse, op->from.z_stride) : 0;
  const int children = 1 << ndim;
  UNROLL
  for (int child = 0; child < children; child++) {
    const double step = (child & 1 ? sx : -sx) + (child & 2 ? sy : -sy) + (child & 4 ? sz : -sz);
    fine[(child & 1) + (child >> 1 & 1) * y_stride + (child >> 2) * z_stride] = center + step;
  }
}

#endif
