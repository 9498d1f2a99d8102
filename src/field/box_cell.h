/* What a BoxOp does to a cell. Valid in kernels. */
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

KERNEL_FN double quarter_minmod(double minus, double center, double plus) {
  const double below = center - minus, above = plus - center;
  const double least = below < above ? below : above, most = below > above ? below : above;
  return 0.25 * ((least > 0 ? least : 0) + (most < 0 ? most : 0));
}

/* From cell (i, j, k) of a prolongation's source to the next on one `side` along `d`. */
KERNEL_FN ptrdiff_t step_to_next(const BoxOp *op, const Beside *table, int i, int j, int k, int d,
                                 int side) {
  const int index = d == 0 ? i : (d == 1 ? j : k);
  const int stride = d == 0 ? 1 : (d == 1 ? op->from.y_stride : op->from.z_stride);
  if (!(op->from.ends >> (2 * d + (side > 0)) & 1) || index != (side > 0 ? op->size[d] - 1 : 0))
    return (ptrdiff_t)side * stride;
  const int x = (d == 0) * side, y = (d == 1) * side, z = (d == 2) * side;
  i += op->at[0], j += op->at[1], k += op->at[2];
  return sector_offset(beside_at(&table[op->slot], x, y, z), i + x, j + y, k + z) -
         (i + view_offset(&op->from, j, k));
}

enum { PROLONG_RUN = 4 }; /* the most cells that are prolongated together */

/* One variable of `count` cells of a row. `below` and `above` step to the cells around them. */
KERNEL_FN void prolong_variable(const BoxOp *op, const double *coarse, const ptrdiff_t below[3],
                                const ptrdiff_t above[3], double *fine, int count, int ndim) {
  double before[PROLONG_RUN], after[PROLONG_RUN], rows[4][2 * PROLONG_RUN];
  UNROLL
  for (int i = 0; i < count; i++) {
    before[i] = coarse[i > 0 ? i - 1 : below[0]];
    after[i] = coarse[i + (i < count - 1 ? 1 : above[0])];
  }
  KEEP_LOOP /* which a compiler then makes vectors of */
  for (int i = 0; i < count; i++) {
    const double center = coarse[i], sx = quarter_minmod(before[i], center, after[i]);
    const double sy =
        ndim > 1 ? quarter_minmod(coarse[i + below[1]], center, coarse[i + above[1]]) : 0;
    const double sz =
        ndim > 2 ? quarter_minmod(coarse[i + below[2]], center, coarse[i + above[2]]) : 0;
    UNROLL
    for (int child = 0; child < 8; child++)
      rows[child >> 1][i + i + (child & 1)] =
          center + ((child & 1 ? sx : -sx) + (child & 2 ? sy : -sy) + (child & 4 ? sz : -sz));
  }
  UNROLL
  for (int row = 0; row < 4; row++) {
    if (2 * row >> ndim) continue;
    UNROLL
    for (int i = 0; i < 2 * count; i++)
      fine[view_offset(&op->to, row & 1, row >> 1) + i] = rows[row][i];
  }
}

/* Every variable of `count` cells from (i, j, k) of the source on, which is at `coarse`. */
KERNEL_FN void prolong_cells(const BoxOp *op, const Beside *table, int i, int j, int k, int count,
                             const double *coarse, double *fine, int nvar, int ndim) {
  ptrdiff_t below[3] = {0, 0, 0}, above[3] = {0, 0, 0};
  UNROLL
  for (int d = 0; d < 3; d++) {
    if (d >= ndim) continue;
    below[d] = step_to_next(op, table, i, j, k, d, -1);
    above[d] = step_to_next(op, table, i + count - 1, j, k, d, 1);
  }
  for (; nvar > 0; nvar--, coarse += op->from.var_stride, fine += op->to.var_stride)
    prolong_variable(op, coarse, below, above, fine, count, ndim);
}

#endif
