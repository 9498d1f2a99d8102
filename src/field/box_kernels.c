/* Box operations for CPUs. Rows are short and scattered, so the time goes to cache misses: while
 * one variable is copied or restricted, the same rows of the next are fetched. */
#include "field/box_cell.h"

#include "device/launch.h"
#include "device/prefetch.h"

enum { BOX_THREADS = 128 };

typedef struct {
  Batch batch;
  const BoxOp *table;
  const Beside *beside;
  ptrdiff_t from_offset, to_offset;
  int nvar;
} BoxArgs;

KERNEL_FN const double *source_of(const BoxArgs *args, const BoxOp *op) {
  return op->from.data + (op->from.in_register ? args->from_offset : 0);
}

KERNEL_FN double *target_of(const BoxArgs *args, const BoxOp *op) {
  return op->to.data + (op->to.in_register ? args->to_offset : 0);
}

KERNEL_FN void prolong_rows(const BoxArgs *args, const BoxOp *box, int ndim) {
  const BoxOp op = *box;
  const int nvar = op_variables(&op, args->nvar);
  for (int k = 0; k < op.size[2]; k++)
    for (int j = 0; j < op.size[1]; j++) {
      const double *from = source_of(args, &op) + view_offset(&op.from, j, k);
      double *to = target_of(args, &op) + view_offset(&op.to, 2 * j, 2 * k);
      for (ptrdiff_t v = 0; v < nvar && k + 1 < op.size[2]; v++) { /* what the next plane adds */
        fetch_lines(from + v * op.from.var_stride + view_offset(&op.from, 0, 2), 1, 0);
        fetch_lines(to + v * op.to.var_stride + view_offset(&op.to, 0, 2), 2, op.to.z_stride);
      }
      int i = 0;
      for (; i + PROLONG_RUN <= op.size[0]; i += PROLONG_RUN)
        prolong_cells(&op, args->beside, i, j, k, PROLONG_RUN, from + i, to + i + i, nvar, ndim);
      for (; i < op.size[0]; i++)
        prolong_cells(&op, args->beside, i, j, k, 1, from + i, to + i + i, nvar, ndim);
    }
}

KERNEL_FN void prolong(const BoxArgs *args, const BoxOp *op) {
  if (op->ndim == 3)
    prolong_rows(args, op, 3);
  else if (op->ndim == 2)
    prolong_rows(args, op, 2);
  else
    prolong_rows(args, op, 1);
}

/* One row of one variable. `kind`, `ndim` and often `nx` are constants where this is inlined. */
KERNEL_FN void transfer(const BoxOp *op, const double *__restrict__ from, double *__restrict__ to,
                        BoxKind kind, int ndim, int nx) {
  for (int i = 0; i < nx; i++)
    to[i] = kind == BOX_COPY
                ? from[i]
                : restrict_cell(from + i + i, op->from.y_stride, op->from.z_stride, ndim);
}

KERNEL_FN void fetch_rows(const BoxOp *op, const double *from, const double *to, BoxKind kind,
                          int ndim, int nx) {
  const bool finer = kind == BOX_RESTRICT;
  for (int row = 0; row < (finer ? 1 << (ndim - 1) : 1); row++)
    fetch_lines(from + view_offset(&op->from, row & 1, row >> 1), ceil_div(nx << finer, LINE),
                LINE);
  fetch_lines(to, ceil_div(nx, LINE), LINE);
}

/* Transfers the rows of variable `v`, and fetches those of the next. */
KERNEL_FN void transfer_rows(const BoxArgs *args, const BoxOp *op, ptrdiff_t v, BoxKind kind,
                             int ndim, int nx) {
  const ptrdiff_t by_y = ndim > 1 ? 2 : 1, by_z = ndim > 2 ? 2 : 1;
  const bool finer = kind == BOX_RESTRICT;
  const bool fetches = v + 1 < op_variables(op, args->nvar) && nx <= 2 * LINE;
  const double *from_plane = source_of(args, op) + v * op->from.var_stride;
  double *to_plane = target_of(args, op) + v * op->to.var_stride;
  for (int k = op->size[2]; k > 0; k--) {
    const double *from = from_plane;
    double *to = to_plane;
    for (int j = op->size[1]; j > 0; j--) {
      if (fetches)
        fetch_rows(op, from + op->from.var_stride, to + op->to.var_stride, kind, ndim, nx);
      transfer(op, from, to, kind, ndim, nx);
      from = opaque(from + op->from.y_stride * (finer ? by_y : 1));
      to = (double *)opaque(to + op->to.y_stride);
    }
    from_plane += op->from.z_stride * (finer ? by_z : 1);
    to_plane += op->to.z_stride;
  }
}

KERNEL_FN void transfer_all(const BoxArgs *args, const BoxOp *op, BoxKind kind, int ndim, int nx) {
  for (ptrdiff_t v = 0; v < op_variables(op, args->nvar); v++)
    transfer_rows(args, op, v, kind, ndim, nx);
}

/* Rows are short, so the common widths get loops of their own. */
KERNEL_FN void transfer_by_width(const BoxArgs *args, const BoxOp *op, BoxKind kind, int ndim) {
  switch (op->size[0]) {
  case 1: transfer_all(args, op, kind, ndim, 1); break;
  case 2: transfer_all(args, op, kind, ndim, 2); break;
  case 3: transfer_all(args, op, kind, ndim, 3); break;
  case 4: transfer_all(args, op, kind, ndim, 4); break;
  case 8: transfer_all(args, op, kind, ndim, 8); break;
  case 16: transfer_all(args, op, kind, ndim, 16); break;
  default: transfer_all(args, op, kind, ndim, op->size[0]); break;
  }
}

KERNEL_FN void restrict_box(const BoxArgs *args, const BoxOp *op) {
  if (op->ndim == 3)
    transfer_by_width(args, op, BOX_RESTRICT, 3);
  else if (op->ndim == 2)
    transfer_all(args, op, BOX_RESTRICT, 2, op->size[0]);
  else
    transfer_all(args, op, BOX_RESTRICT, 1, op->size[0]);
}

KERNEL_FN void mirror(const BoxArgs *args, const BoxOp *op) {
  for (ptrdiff_t v = 0; v < op_variables(op, args->nvar); v++) {
    const double *from = source_of(args, op) + v * op->from.var_stride;
    double *to = target_of(args, op) + v * op->to.var_stride;
    const double sign = v < 8 && (op->flips >> v & 1) ? -1 : 1;
    for (int k = 0; k < op->size[2]; k++)
      for (int j = 0; j < op->size[1]; j++)
        for (int i = 0, x = 0; i < op->size[0]; i++, x += op->from.x_stride)
          to[view_offset(&op->to, j, k) + i] = sign * from[view_offset(&op->from, j, k) + x];
  }
}

KERNEL(run_boxes, BoxArgs) {
  /* Last block first: the pass before ended there, and the next starts at the other end. */
  const int item = team.first + team.end - 1 - team.group;
  int count = 0;
  const BoxOp *ops = batch_ops(&args->batch, args->table, item, &count);
  for (const BoxOp *op = ops + count; op-- > ops;) {
    switch (op->kind) {
    case BOX_COPY: transfer_by_width(args, op, BOX_COPY, 0); break;
    case BOX_RESTRICT: restrict_box(args, op); break;
    case BOX_PROLONG: prolong(args, op); break;
    default: mirror(args, op); break;
    }
  }
}

void box_run(Launcher launcher, const WorkList *ops, int nvar, ptrdiff_t from_offset,
             ptrdiff_t to_offset) {
  BoxArgs args = {{NULL, 0}, NULL, NULL, from_offset, to_offset, nvar};
  launcher_run(launcher, ops, run_boxes, launch_shape(1, BOX_THREADS, 0), &args.batch);
}

void box_run_rows(Launcher launcher, const RowList *ops, int nvar, ptrdiff_t from_offset,
                  ptrdiff_t to_offset, const Beside *beside) {
  if (ops->item_count == 0) return;
  BoxArgs args = {{NULL, 0}, ops->table->items.copy.data, beside, from_offset, to_offset, nvar};
  launcher_run(launcher, &ops->rows, run_boxes, launch_shape(1, BOX_THREADS, 0), &args.batch);
}
