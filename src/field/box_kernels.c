#include "field/box_cell.h"

#include "device/launch.h"

enum { BOX_THREADS = 128 };

typedef struct {
  Batch batch;
  const BoxOp *table;
  ptrdiff_t from_offset, to_offset;
  int nvar;
} BoxArgs;

/* One row of one variable. `kind`, `ndim` and often `nx` are constants where this is inlined. */
KERNEL_FN void transfer(const BoxOp *op, const double *__restrict__ from, double *__restrict__ to,
                        BoxKind kind, int ndim, int nx) {
  for (int i = 0; i < nx; i++)
    if (kind == BOX_COPY)
      to[i] = from[i];
    else if (kind == BOX_RESTRICT)
      to[i] = restrict_cell(from + i + i, op->from.y_stride, op->from.z_stride, ndim);
    else
      prolong_cell(from + i, to + i + i, op, ndim);
}

/* The same row of the next variable: the processor does not see short rows coming. */
KERNEL_FN void fetch_next(const BoxOp *op, const double *from, const double *to, BoxKind kind,
                          int ndim, int nx) {
  const bool finer = kind == BOX_RESTRICT;
  for (int row = 0; row < (finer ? 1 << (ndim - 1) : 1); row++)
    fetch_near(from + op->from.var_stride + view_offset(&op->from, row & 1, row >> 1),
               ceil_div(nx << finer, LINE), LINE);
  if (kind == BOX_COPY) fetch_near(to + op->to.var_stride, ceil_div(nx, LINE), LINE);
}

KERNEL_FN void transfer_all(const BoxOp *op, int nvar, BoxKind kind, int ndim, int nx) {
  for (ptrdiff_t v = 0; v < nvar; v++)
    for (int k = 0; k < op->size[2]; k++)
      for (int j = 0; j < op->size[1]; j++) {
        const int fine_j = ndim > 1 ? 2 * j : j, fine_k = ndim > 2 ? 2 * k : k;
        const double *from = op->from.data + v * op->from.var_stride +
                             (kind == BOX_RESTRICT ? view_offset(&op->from, fine_j, fine_k)
                                                   : view_offset(&op->from, j, k));
        double *to = op->to.data + v * op->to.var_stride +
                     (kind == BOX_PROLONG ? view_offset(&op->to, fine_j, fine_k)
                                          : view_offset(&op->to, j, k));
        if (v + 1 < nvar && nx <= 2 * LINE) fetch_next(op, from, to, kind, ndim, nx);
        transfer(op, from, to, kind, ndim, nx);
      }
}

/* Rows are short, so the common widths get loops of their own. */
KERNEL_FN void transfer_by_width(const BoxOp *op, int nvar, BoxKind kind, int ndim) {
  switch (op->size[0]) {
  case 1: transfer_all(op, nvar, kind, ndim, 1); break;
  case 2: transfer_all(op, nvar, kind, ndim, 2); break;
  case 3: transfer_all(op, nvar, kind, ndim, 3); break;
  case 4: transfer_all(op, nvar, kind, ndim, 4); break;
  case 8: transfer_all(op, nvar, kind, ndim, 8); break;
  case 16: transfer_all(op, nvar, kind, ndim, 16); break;
  default: transfer_all(op, nvar, kind, ndim, op->size[0]); break;
  }
}

KERNEL_FN void change_level(const BoxOp *op, int nvar, BoxKind kind) {
  if (op->ndim == 3)
    transfer_by_width(op, nvar, kind, 3);
  else if (op->ndim == 2)
    transfer_all(op, nvar, kind, 2, op->size[0]);
  else
    transfer_all(op, nvar, kind, 1, op->size[0]);
}

KERNEL_FN void mirror(const BoxOp *op, int nvar) {
  for (ptrdiff_t v = 0; v < nvar; v++) {
    const double *from = op->from.data + v * op->from.var_stride;
    double *to = op->to.data + v * op->to.var_stride;
    const double sign = v < 8 && (op->flips >> v & 1) ? -1 : 1;
    for (int k = 0; k < op->size[2]; k++)
      for (int j = 0; j < op->size[1]; j++)
        for (int i = 0, x = 0; i < op->size[0]; i++, x += op->from.x_stride)
          to[view_offset(&op->to, j, k) + i] = sign * from[view_offset(&op->from, j, k) + x];
  }
}

KERNEL_FN void run_box(const BoxArgs *args, BoxOp op) {
  if (op.from.in_register) op.from.data += args->from_offset;
  if (op.to.in_register) op.to.data += args->to_offset;
  switch (op.kind) {
  case BOX_COPY: transfer_by_width(&op, args->nvar, BOX_COPY, 0); break;
  case BOX_RESTRICT: change_level(&op, args->nvar, BOX_RESTRICT); break;
  case BOX_PROLONG: change_level(&op, args->nvar, BOX_PROLONG); break;
  default: mirror(&op, args->nvar); break;
  }
}

/* A share of `ahead` is fetched before each operation. */
static void run_backwards(const BoxArgs *args, const BoxOp *ops, int count, Stream ahead) {
  for (; count > 0; count--) {
    for (ptrdiff_t lines = (ahead.end - ahead.at) / LINE / count; lines > 0; lines--)
      fetch_line(&ahead);
    run_box(args, ops[count - 1]);
  }
}

KERNEL(run_boxes, BoxArgs) {
  /* Last block first: the pass before ended there, and the next starts at the other end. */
  int count = 0;
  const BoxOp *ops =
      batch_ops(&args->batch, args->table, team.first + team.end - 1 - team.group, &count);
  run_backwards(args, ops, count, (Stream){0});
}

static void run_row(const RowTable *table, int slot, int nvar, ptrdiff_t offset, Stream ahead) {
  const Row row = rows_get(table, slot);
  const BoxArgs args = {{NULL, 0}, table->items.copy.data, offset, offset, nvar};
  if (row.count > 0) run_backwards(&args, args.table + row.first, row.count, ahead);
}

void (*const box_run_here)(const RowTable *, int, int, ptrdiff_t, Stream) = run_row;

void box_run(Launcher launcher, const WorkList *ops, int nvar, ptrdiff_t from_offset,
             ptrdiff_t to_offset) {
  BoxArgs args = {{NULL, 0}, NULL, from_offset, to_offset, nvar};
  launcher_run(launcher, ops, run_boxes, launch_shape(1, BOX_THREADS, 0), &args.batch);
}

void box_run_rows(Launcher launcher, const RowList *ops, int nvar, ptrdiff_t from_offset,
                  ptrdiff_t to_offset) {
  if (ops->item_count == 0) return;
  BoxArgs args = {{NULL, 0}, ops->table->items.copy.data, from_offset, to_offset, nvar};
  launcher_run(launcher, &ops->rows, run_boxes, launch_shape(1, BOX_THREADS, 0), &args.batch);
}
