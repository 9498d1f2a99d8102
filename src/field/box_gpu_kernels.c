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
  Batch ops;
  ptrdiff_t from_offset, to_offset;
  int nvar, parts;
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

KERNEL_FN void transfer(Team team, const BoxOp *op, int nvar, BoxKind kind, int ndim) {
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
      for (ptrdiff_t v = 0; v < nvar; v++)
        prolong_cell(from + v * op->from.var_stride, to + v * op->to.var_stride, op, ndim);
  }
}

KERNEL_FN void change_level(Team team, const BoxOp *op, int nvar, BoxKind kind) {
  if (op->ndim == 3)
    transfer(team, op, nvar, kind, 3);
  else if (op->ndim == 2)
    transfer(team, op, nvar, kind, 2);
  else
    transfer(team, op, nvar, kind, 1);
}

KERNEL(run_boxes, BoxArgs) {
  const int index = team.group / args->parts;
  /* There are no barriers, so the teams that share a box can act as one. */
  team.thread += (team.group - index * args->parts) * team.threads;
  team.threads *= args->parts;
  const BoxOp *box = (const BoxOp *)args->ops.items + index;
  const int *size = box->size;
  if (team.thread >= size[0] * size[1] * size[2]) return;
  BoxOp op = *box;
  if (op.from.in_register) op.from.data += args->from_offset;
  if (op.to.in_register) op.to.data += args->to_offset;
  switch (op.kind) {
  case BOX_COPY: transfer(team, &op, args->nvar, BOX_COPY, 0); break;
  case BOX_RESTRICT: change_level(team, &op, args->nvar, BOX_RESTRICT); break;
  case BOX_PROLONG: change_level(team, &op, args->nvar, BOX_PROLONG); break;
  default: transfer(team, &op, args->nvar, BOX_MIRROR, 0); break;
  }
}

static int parts_per_box(const WorkList *ops) {
  if (ops->count == 0 || ops->count > ENOUGH_TEAMS / 2) return 1;
  size_t largest = 1;
  for (size_t i = 0; i < ops->count; i++)
    largest = GREATER(largest, box_cells(((const BoxOp *)ops->host)[i].size));
  return int_min(ENOUGH_TEAMS / (int)ops->count, ceil_div((int)largest, PART_CELLS));
}

void box_run(Launcher launcher, const WorkList *ops, int nvar, ptrdiff_t from_offset,
             ptrdiff_t to_offset) {
  BoxArgs args = {{NULL, 0}, from_offset, to_offset, nvar, parts_per_box(ops)};
  launcher_run(launcher, ops, run_boxes, launch_shape(args.parts, TEAM_GRAIN, 0), &args.ops);
}
