/* Box operations for GPUs. A thread takes a cell with all its variables, so that it finds its
 * indices once and has several loads in flight. */
#include "field/box_cell.h"

#include "device/launch.h"

enum {
  BATCH = 5,          /* variables loaded before the first is stored */
  PART_CELLS = 1024,  /* a larger box may be shared among several teams, */
  ENOUGH_TEAMS = 4096 /* if the launch would not fill a GPU otherwise */
};

typedef struct {
  Batch batch;
  const BoxOp *table;
  const Beside *beside;
  ptrdiff_t from_offset, to_offset;
  int nvar, parts;
  int abreast; /* the boxes of a row that are worked on at once */
} BoxArgs;

/* In these two, `kind` and `ndim` are constants. */
KERNEL_FN void copy_cell(const BoxOp *op, const double *from, double *to, int nvar, BoxKind kind,
                         int ndim) {
  for (int first = 0; first < nvar; first += BATCH) {
    double values[BATCH] = {0};
    UNROLL
    for (int n = 0; n < BATCH; n++) {
      if (first + n >= nvar) continue;
      values[n] = kind == BOX_RESTRICT
                      ? restrict_cell(from, op->from.y_stride, op->from.z_stride, ndim)
                      : *from;
      if (kind == BOX_MIRROR && first < 8 && (op->flips >> (first + n) & 1)) values[n] = -values[n];
      from += op->from.var_stride;
    }
    UNROLL
    for (int n = 0; n < BATCH; n++, to += op->to.var_stride)
      if (first + n < nvar) *to = values[n];
  }
}

KERNEL_FN void transfer(Team team, const BoxArgs *args, const BoxOp *op, BoxKind kind, int ndim) {
  const int nvar = op_variables(op, args->nvar);
  /* An inactive direction has only the index 0, so doubling it does no harm. */
  const int from_ratio = kind == BOX_RESTRICT ? 2 : 1, to_ratio = kind == BOX_PROLONG ? 2 : 1;
  TEAM_FOR_BOX (team, i, j, k, op->size[0], op->size[1], op->size[2]) {
    const int from_x = from_ratio * i * op->from.x_stride, to_x = to_ratio * i;
    const double *from =
        op->from.data + from_x + view_offset(&op->from, from_ratio * j, from_ratio * k);
    double *to = op->to.data + to_x + view_offset(&op->to, to_ratio * j, to_ratio * k);
    if (kind != BOX_PROLONG)
      copy_cell(op, from, to, nvar, kind, ndim);
    else
      prolong_cells(op, args->beside, i, j, k, 1, from, to, nvar, ndim);
  }
}

KERNEL_FN void change_level(Team team, const BoxArgs *args, const BoxOp *op, BoxKind kind) {
  if (op->ndim == 3)
    transfer(team, args, op, kind, 3);
  else if (op->ndim == 2)
    transfer(team, args, op, kind, 2);
  else
    transfer(team, args, op, kind, 1);
}

KERNEL_FN void run_box(Team team, const BoxArgs *args, const BoxOp *box) {
  const int *size = box->size;
  if (team.thread >= size[0] * size[1] * size[2]) return;
  BoxOp op = *box;
  if (op.from.in_register) op.from.data += args->from_offset;
  if (op.to.in_register) op.to.data += args->to_offset;
  switch (op.kind) {
  case BOX_COPY: transfer(team, args, &op, BOX_COPY, 0); break;
  case BOX_RESTRICT: change_level(team, args, &op, BOX_RESTRICT); break;
  case BOX_PROLONG: change_level(team, args, &op, BOX_PROLONG); break;
  default: transfer(team, args, &op, BOX_MIRROR, 0); break;
  }
}

KERNEL(run_boxes, BoxArgs) {
  const int box = team.group / args->parts, item = box / args->abreast;
  /* There are no barriers, so the teams that share a box can act as one. */
  team.thread += (team.group - box * args->parts) * team.threads;
  team.threads *= args->parts;
  int count = 0;
  const BoxOp *ops = batch_ops(&args->batch, args->table, item, &count);
  for (int i = box - item * args->abreast; i < count; i += args->abreast)
    run_box(team, args, ops + i);
}

/* `list` and `table` are as batch_ops() takes them, on the host. */
static int parts_per_box(const WorkList *list, const BoxOp *table, size_t boxes) {
  if (boxes == 0 || boxes > ENOUGH_TEAMS / 2) return 1;
  const Batch batch = {list->host, (int)list->count};
  size_t largest = 1;
  for (int item = 0, count = 0; item < batch.count; item++) {
    const BoxOp *ops = batch_ops(&batch, table, item, &count);
    for (int i = 0; i < count; i++) largest = GREATER(largest, box_cells(ops[i].size));
  }
  return int_min(ENOUGH_TEAMS / (int)boxes, ceil_div((int)largest, PART_CELLS));
}

void box_run(Launcher launcher, const WorkList *ops, int nvar, ptrdiff_t from_offset,
             ptrdiff_t to_offset) {
  BoxArgs args = {
      {NULL, 0}, NULL, NULL, from_offset, to_offset, nvar, parts_per_box(ops, NULL, ops->count), 1};
  launcher_run(launcher, ops, run_boxes, launch_shape(args.parts, TEAM_GRAIN, 0), &args.batch);
}

/* As many abreast as the mean row has. Longer rows are those that face finer blocks, and their
 * boxes are the smaller. */
void box_run_rows(Launcher launcher, const RowList *ops, int nvar, ptrdiff_t from_offset,
                  ptrdiff_t to_offset, const Beside *beside) {
  if (ops->item_count == 0) return;
  const DeviceTable *table = &ops->table->items;
  const int parts = parts_per_box(&ops->rows, (const BoxOp *)table->host, ops->item_count);
  const int abreast = ceil_div((int)ops->item_count, (int)ops->rows.count);
  BoxArgs args = {
      {NULL, 0}, (const BoxOp *)table->copy.data, beside, from_offset, to_offset, nvar, parts,
      abreast};
  launcher_run(launcher, &ops->rows, run_boxes, launch_shape(abreast * parts, TEAM_GRAIN, 0),
               &args.batch);
}
