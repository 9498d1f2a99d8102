#include "hydro/cell_kernels.h"

#include "device/launch.h"

enum { CELLS_PER_THREAD = 8 };

static LaunchShape team_per_block(const CellPass *pass, int blocks) {
  const int cells = layout_interior_cells(pass->layout);
  return launch_shape(blocks, team_threads(ceil_div(cells, CELLS_PER_THREAD)), 0);
}

typedef struct {
  const BlockRef *blocks;
  Layout layout;
  ptrdiff_t register_offset;
  Eos eos;
} FloorArgs;

KERNEL(apply_floors, FloorArgs) {
  const Layout *layout = &args->layout;
  double *data = args->blocks[team.group].data + args->register_offset;
  TEAM_FOR_BOX (team, x, j, k, ceil_div(layout->cells[0], LANES), layout->cells[1],
                layout->cells[2]) {
    double *u = data + layout_offset(layout, x * LANES, j, k);
    const Gas after = eos_cell(&args->eos, gas_load(u, layout->var_stride), true).conserved;
    UNROLL
    for (int v = 0; v < GAS_VARS; v++)
      lane_store_first(u + (ptrdiff_t)v * layout->var_stride, after.q[v],
                       layout->cells[0] - x * LANES);
  }
}

void cells_apply_floors(const CellPass *pass, const Eos *eos) {
  if (!eos->has_floors) return;
  for (WorkPack pack = {NULL, 0, 0}; worklist_next(pass->blocks, pass->pack_size, &pack);) {
    const FloorArgs args = {(const BlockRef *)pack.items, *pass->layout, pass->register_offset,
                            *eos};
    apply_floors(pass->device, team_per_block(pass, pack.count), &args);
  }
}

typedef struct {
  const BlockRef *blocks;
  Layout layout;
  ptrdiff_t register_offset;
  double *sums;
} SumArgs;

/* Kahan's sum: a large block of nearly equal values would otherwise drift. */
KERNEL_FN void accumulate(Lane *sum, Lane *lost, Lane value) {
  const Lane term = value - *lost, next = *sum + term;
  *lost = (next - *sum) - term;
  *sum = next;
}

KERNEL(sum_cells, SumArgs) {
  const Layout *layout = &args->layout;
  const BlockRef block = args->blocks[team.group];
  Lane sums[HISTORY_SUMS], lost[HISTORY_SUMS];
  UNROLL
  for (int s = 0; s < HISTORY_SUMS; s++) sums[s] = lost[s] = lane_splat(0);
  TEAM_FOR_BOX (team, x, j, k, ceil_div(layout->cells[0], LANES), layout->cells[1],
                layout->cells[2]) {
    const Gas u =
        gas_load(block.data + args->register_offset + layout_offset(layout, x * LANES, j, k),
                 layout->var_stride);
    const Lane terms[HISTORY_SUMS] = {u.q[DENSITY],
                                      u.q[VECTOR_X],
                                      u.q[VECTOR_Y],
                                      u.q[VECTOR_Z],
                                      0.5 * vector_squared(u) / u.q[DENSITY],
                                      u.q[ENERGY]};
    const LaneMask inside = lane_first(layout->cells[0] - x * LANES);
    UNROLL
    for (int s = 0; s < HISTORY_SUMS; s++)
      accumulate(&sums[s], &lost[s], lane_keep(inside, terms[s]));
  }
  UNROLL
  for (int s = 0; s < HISTORY_SUMS; s++) {
    const double sum = team_sum(team, lane_total(sums[s]));
    if (team_leader(team)) args->sums[(ptrdiff_t)block.local * HISTORY_SUMS + s] = sum;
  }
}

void cells_sum(const CellPass *pass, double *sums) {
  for (WorkPack pack = {NULL, 0, 0}; worklist_next(pass->blocks, pass->pack_size, &pack);) {
    const SumArgs args = {(const BlockRef *)pack.items, *pass->layout, pass->register_offset, sums};
    sum_cells(pass->device, team_per_block(pass, pack.count), &args);
  }
}
