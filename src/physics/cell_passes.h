/* A package's kernels for floors and for the history's sums. */
#ifndef STOA_PHYSICS_CELL_PASSES_H
#define STOA_PHYSICS_CELL_PASSES_H

#include "physics/pointwise.h"
#include "physics/slab.h"

/* A GPU's kernels share one name space. */
#define EXPANDED_KERNEL(name, Args) DENSE_KERNEL(name, Args)
#define PACKAGE_KERNEL(name, Args) EXPANDED_KERNEL(PACKAGE_NAME(name), Args)

typedef struct {
  Pass pass;
  Constants constants;
  double *sums;
} CellArgs;

PACKAGE_KERNEL(floors, CellArgs) {
  const Layout *layout = &args->pass.layout;
  double *data = team_block(team, &args->pass).data + args->pass.offset;
  const Run run = team_run(team, layout);
  FOR_RUN (team, n, run) {
    double *u = data + n;
    const Cell cell = package_cell(&args->constants, core_load(u, layout->var_stride), true);
    UNROLL
    for (int v = 0; v < CORE_VARS; v++)
      lane_store_first(u + (ptrdiff_t)v * layout->var_stride, cell.conserved.q[v], run.end - n);
  }
}

static void launch_floors(Pass pass, const void *constants) {
  CellArgs args = {pass, *(const Constants *)constants, NULL};
  if (args.constants.has_floors) pass_run(&args.pass, PACKAGE_NAME(floors), team_per_slab(&pass));
}

/* Kahan's sum: a large block of nearly equal values would otherwise drift. */
KERNEL_FN void accumulate(Lane *sum, Lane *lost, Lane value) {
  const Lane term = value - *lost, next = *sum + term;
  *lost = (next - *sum) - term;
  *sum = next;
}

PACKAGE_KERNEL(sums, CellArgs) {
  const Layout *layout = &args->pass.layout;
  const BlockRef block = team_block(team, &args->pass);
  const Region slab = team_slab(team, layout, 0);
  Lane sums[SUMS], lost[SUMS], terms[SUMS];
  UNROLL
  for (int s = 0; s < SUMS; s++) sums[s] = lost[s] = lane_splat(0);
  FOR_SLAB (team, x, j, k, slab) {
    const double *u = block.data + args->pass.offset + layout_offset(layout, x * LANES, j, k);
    const int at[3] = {x * LANES, j, k};
    package_sums(&args->constants, layout, block, at, u, terms);
    const LaneMask inside = lane_first(layout->cells[0] - x * LANES);
    UNROLL
    for (int s = 0; s < SUMS; s++) accumulate(&sums[s], &lost[s], lane_keep(inside, terms[s]));
  }
  UNROLL
  for (int s = 0; s < SUMS; s++) {
    const double sum = team_sum(team, lane_total(sums[s]));
    if (team_leader(team)) args->sums[slab_index(team, layout, block) * MOST_SUMS + s] = sum;
  }
}

static void launch_sums(Pass pass, const void *constants, double *sums) {
  CellArgs args = {pass, *(const Constants *)constants, sums};
  pass_run(&args.pass, PACKAGE_NAME(sums), team_per_slab(&pass));
}

#endif
