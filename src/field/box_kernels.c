#include "field/box_cell.h"

#include "device/launch.h"

enum { BOX_THREADS = 128 };

typedef struct {
  Batch batch;
  const BoxOp *table;
  ptrdiff_t from_offset, to_offset;
  int nvar;
} BoxArgs;

/* One variable of one box. `kind`, `ndim` and often `nx` are constants where this is inlined. */
KERNEL_FN void transfer(Team team, const BoxOp *op, const double *__restrict__ from,
                        double *__restrict__ to, BoxKind kind, int ndim, int nx) {
  const int y_ratio = ndim > 1 ? 2 : 1, z_ratio = ndim > 2 ? 2 : 1;
  TEAM_FOR_BOX (team, i, j, k, nx, op->size[1], op->size[2]) {
    if (kind == BOX_COPY) {
      to[view_offset(&op->to, j, k) + i] = from[view_offset(&op->from, j, k) + i];
    } else if (kind == BOX_RESTRICT) {
      const double *fine = from + view_offset(&op->from, y_ratio * j, z_ratio * k) + i + i;
      to[view_offset(&op->to, j, k) + i] =
          restrict_cell(fine, op->from.y_stride, op->from.z_stride, ndim);
    } else {
      double *fine = to + view_offset(&op->to, y_ratio * j, z_ratio * k) + i + i;
      prolong_cell(from + view_offset(&op->from, j, k) + i, fine, op, ndim);
    }
  }
}

KERNEL_FN void transfer_all(Team team, const BoxOp *op, int nvar, BoxKind kind, int ndim, int nx) {
  for (ptrdiff_t v = 0; v < nvar; v++)
    transfer(team, op, op->from.data + v * op->from.var_stride, op->to.data + v * op->to.var_stride,
             kind, ndim, nx);
}

/* Rows are short, so the common widths get loops of their own. */
KERNEL_FN void transfer_by_width(Team team, const BoxOp *op, int nvar, BoxKind kind, int ndim) {
  switch (op->size[0]) {
  case 1: transfer_all(team, op, nvar, kind, ndim, 1); break;
  case 2: transfer_all(team, op, nvar, kind, ndim, 2); break;
  case 3: transfer_all(team, op, nvar, kind, ndim, 3); break;
  case 4: transfer_all(team, op, nvar, kind, ndim, 4); break;
  case 8: transfer_all(team, op, nvar, kind, ndim, 8); break;
  case 16: transfer_all(team, op, nvar, kind, ndim, 16); break;
  default: transfer_all(team, op, nvar, kind, ndim, op->size[0]); break;
  }
}

KERNEL_FN void change_level(Team team, const BoxOp *op, int nvar, BoxKind kind) {
  if (op->ndim == 3)
    transfer_by_width(team, op, nvar, kind, 3);
  else if (op->ndim == 2)
    transfer_all(team, op, nvar, kind, 2, op->size[0]);
  else
    transfer_all(team, op, nvar, kind, 1, op->size[0]);
}

KERNEL_FN void mirror(Team team, const BoxOp *op, int nvar) {
  for (ptrdiff_t v = 0; v < nvar; v++) {
    const double *from = op->from.data + v * op->from.var_stride;
    double *to = op->to.data + v * op->to.var_stride;
    const double sign = v < 8 && (op->flips >> v & 1) ? -1 : 1;
    TEAM_FOR_BOX (team, i, j, k, op->size[0], op->size[1], op->size[2]) {
      const int x = i * op->from.x_stride;
      to[view_offset(&op->to, j, k) + i] = sign * from[view_offset(&op->from, j, k) + x];
    }
  }
}

KERNEL_FN void run_box(Team team, const BoxArgs *args, BoxOp op) {
  if (op.from.in_register) op.from.data += args->from_offset;
  if (op.to.in_register) op.to.data += args->to_offset;
  switch (op.kind) {
  case BOX_COPY: transfer_by_width(team, &op, args->nvar, BOX_COPY, 0); break;
  case BOX_RESTRICT: change_level(team, &op, args->nvar, BOX_RESTRICT); break;
  case BOX_PROLONG: change_level(team, &op, args->nvar, BOX_PROLONG); break;
  default: mirror(team, &op, args->nvar); break;
  }
}

/* A share of `ahead` is fetched before each operation. */
static void run_backwards(const BoxArgs *args, const BoxOp *ops, int count, Stream ahead) {
  for (; count > 0; count--) {
    for (ptrdiff_t lines = (ahead.end - ahead.at) / LINE / count; lines > 0; lines--)
      fetch_line(&ahead);
    run_box((Team){0}, args, ops[count - 1]);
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
