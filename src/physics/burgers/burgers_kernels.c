#include "physics/burgers/constants.h"

/* A face's flux of any variable is a weighted sum of its two states, so the weights are kept. */
enum { CORE_VARS = VELOCITIES, LEFT_WEIGHT = CORE_VARS, RIGHT_WEIGHT, FLUX_TERMS };
enum { VECTOR_X = 0, POSITIVE_VARS = 0, SUMS = 8 };

#include "physics/core.h"

typedef BurgersConstants Constants;

KERNEL_FN Cell package_cell(const Constants *constants, Core u, bool floors) {
  (void)constants, (void)floors;
  const Cell cell = {u, u, lane_splat(1), {lane_splat(0), lane_splat(0)}};
  return cell;
}

KERNEL_FN LaneMask package_is_invalid(Core u) {
  return lane_not(lane_abs(u.q[0] + u.q[1] + u.q[2]) <= DBL_MAX);
}

/* The step is limited by the sum over the directions, which is charged to x. */
KERNEL_FN void package_speeds(const Constants *constants, Cell cell, Lane speeds[3]) {
  speeds[0] = speeds[1] = speeds[2] = lane_splat(0);
  UNROLL
  for (int d = 0; d < 3; d++) speeds[0] += constants->aspect[d] * lane_abs(cell.primitive.q[d]);
}

/* HLL's weights. VIBE adds 1 to their divisor wherever the two velocities do not have opposite
 * signs, and not only where it would be 0. Its answers depend on that. */
KERNEL_FN Fan package_waves(const Constants *constants, int solver, Core l, Core r, int normal,
                            const Lane *terms) {
  (void)constants, (void)solver, (void)terms;
  const Lane ul = l.q[normal], ur = r.q[normal], zero = lane_splat(0);
  const Lane sl = lane_min(lane_min(ul, ur), zero), sr = lane_max(lane_max(ul, ur), zero);
  const Lane inverse = lane_inverse(sr - sl + lane_keep(sl * sr == 0.0, lane_splat(1)));
  const Fan weights = {sr * (ul - sl) * inverse, sl * (sr - ur) * inverse};
  return weights;
}

KERNEL_FN bool package_shares_terms(int solver) { return (void)solver, false; }

KERNEL_FN Lane package_carry(Flux flux, Lane left, Lane right) {
  return flux.q[LEFT_WEIGHT] * left + flux.q[RIGHT_WEIGHT] * right;
}

KERNEL_FN Flux package_flux(const Constants *constants, int solver, Core l, Core r, int normal,
                            Fan weights) {
  (void)constants, (void)solver, (void)normal;
  Flux flux = {{l.q[0], l.q[1], l.q[2], weights.left, weights.right}};
  UNROLL
  for (int v = 0; v < VELOCITIES; v++) flux.q[v] = 0.5 * package_carry(flux, l.q[v], r.q[v]);
  return flux;
}

/* Set in the lanes that lie before cell `bound` along `d`, if the first is at `cell`. */
KERNEL_FN LaneMask lanes_before(int64_t bound, int64_t cell, int d) {
  return lane_first(bound <= cell ? 0
                                  : (d > 0 || bound - cell > LANES ? LANES : (int)(bound - cell)));
}

/* The mean square of the variables in each octant. A centre on a mid-plane is on both its sides. */
KERNEL_FN void package_sums(const Constants *constants, const Layout *layout, BlockRef block,
                            const int at[3], const double *cell, Lane terms[SUMS]) {
  Lane squares = lane_splat(0);
  for (ptrdiff_t v = 0; v < layout->nvar; v++) {
    const Lane value = lane_load(cell + v * layout->var_stride);
    squares += value * value;
  }
  LaneMask sides[3][2];
  UNROLL
  for (int d = 0; d < 3; d++) {
    const int64_t cells = constants->root_cells[d] << (d < layout->ndim ? block.level : 0);
    const int64_t first = (int64_t)block.index[d] * layout->cells[d] + at[d];
    sides[d][0] = lanes_before((cells + 1) / 2, first, d);
    sides[d][1] = lane_not(lanes_before(cells / 2, first, d));
  }
  UNROLL
  for (int s = 0; s < SUMS; s++)
    terms[s] = lane_keep(sides[0][s >> 2] & sides[1][s >> 1 & 1] & sides[2][s & 1],
                         squares * constants->inverse_volume);
}

#define PACKAGE_SOLVERS(X) X(0)
#define PACKAGE_SCHEMES(X)                                                                         \
  X(stage_burgers_linear, 0, RECONSTRUCT_CENTRAL) X(stage_burgers_weno5, 0, RECONSTRUCT_WENO5)
#define PACKAGE_NAME(name) burgers_##name

#include "physics/specialise.h"
