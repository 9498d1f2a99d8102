/* How a pass over cells shares each block among teams. Valid in kernels. */
#ifndef STOA_PHYSICS_SLAB_H
#define STOA_PHYSICS_SLAB_H

#include "device/lane.h"
#include "device/launch.h"
#include "physics/kernels.h"

enum { CELLS_PER_THREAD = 8 };

static inline LaunchShape team_per_slab(const Pass *pass) {
  const int cells = layout_interior_cells(&pass->layout);
  return launch_shape(block_slabs(&pass->layout), team_threads(ceil_div(cells, CELLS_PER_THREAD)),
                      0);
}

static inline LaunchShape survey_shape(const Pass *pass) {
  LaunchShape shape = team_per_slab(pass);
  shape.threads = int_min(shape.threads, device_shapes(pass->launcher.device)->survey_team);
  return shape;
}

KERNEL_FN BlockRef team_block(Team team, const Pass *pass) {
  BlockRef block = pass_block(pass, team.group / block_slabs(&pass->layout));
  block.data = in_device_memory(block.data);
  return block;
}

/* Where a team's results go. */
KERNEL_FN ptrdiff_t slab_index(Team team, const Layout *layout, BlockRef block) {
  return (ptrdiff_t)block.local * block_slabs(layout) + team.group % block_slabs(layout);
}

/* The team's share of the interior and one layer around it, in the first `widened` directions. */
KERNEL_FN Region team_slab(Team team, const Layout *layout, int widened) {
  const int slabs = block_slabs(layout), slab = team.group % slabs;
  Region region;
  UNROLL
  for (int d = 0; d < 3; d++) {
    const int rim = d < widened, length = layout->cells[d] + 2 * rim;
    const bool cut = d > 0 && d == layout->ndim - 1;
    const int each = length / slabs, spare = length % slabs;
    region.at[d] = (cut ? slab * each + int_min(slab, spare) : 0) - rim;
    region.size[d] = cut ? each + (slab < spare) : length;
  }
  return region;
}

/* The team's share of the interior, which lies in one piece: first <= n < end. */
typedef struct {
  int first, end;
} Run;

KERNEL_FN Run team_run(Team team, const Layout *layout) {
  const Region slab = team_slab(team, layout, 0);
  const int first = (int)layout_offset(layout, 0, slab.at[1], slab.at[2]);
  const Run run = {first, first + region_cells(slab)};
  return run;
}

/* `x` counts vectors from the region's first cell. The inner loop runs once, to declare j and k. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared names
#define FOR_SLAB(team, x, j, k, slab)                                                              \
  TEAM_FOR_BOX (team, x, slab_j, slab_k, ceil_div((slab).size[0], LANES), (slab).size[1],          \
                (slab).size[2])                                                                    \
    for (int j = (slab).at[1] + slab_j, k = (slab).at[2] + slab_k, once = 1; once; once = 0)
/* `n` is the first cell of a vector. */
#define FOR_RUN(team, n, run)                                                                      \
  TEAM_FOR (team, run_vector, ceil_div((run).end - (run).first, LANES))                            \
    for (int n = (run).first + run_vector * LANES, once = 1; once; once = 0)
// NOLINTEND(bugprone-macro-parentheses)

#endif
