/* The functions on Lane that a package supplies, and that its kernels are made from. Before this it
 * includes core.h, and defines:
 *
 *   Constants      what its functions are passed; it has `bool has_floors`
 *   VECTOR_X       the first of the three core variables that turn with the axes
 *   POSITIVE_VARS  a bit for each primitive that must be positive
 *   SUMS           the number of the history's columns */
#ifndef STOA_PHYSICS_POINTWISE_H
#define STOA_PHYSICS_POINTWISE_H

#include "device/launch.h"
#include "physics/core.h"
#include "physics/kernels.h"

/** A cell's primitives, with floors if `floors`, which is a constant. */
KERNEL_FN Cell package_cell(const Constants *constants, Core conserved, bool floors);
KERNEL_FN LaneMask package_is_invalid(Core primitive);
/** A cell's fastest signal along each axis. */
KERNEL_FN void package_speeds(const Constants *constants, Cell cell, Lane speeds[3]);
/** The two halves of a Riemann solve. `terms` are the two cells' Cell.terms, or NULL. */
KERNEL_FN Fan package_waves(const Constants *constants, int solver, Core left, Core right,
                            int normal, const Lane *terms);
KERNEL_FN Flux package_flux(const Constants *constants, int solver, Core left, Core right,
                            int normal, Fan waves);
/** Whether package_waves() is quicker with those terms. */
KERNEL_FN bool package_shares_terms(int solver);
/** A carried variable's flux, from the core's and its own two states. */
KERNEL_FN Lane package_carry(Flux core, Lane left, Lane right);
/** The history's terms for the cells from index `at` on. */
KERNEL_FN void package_sums(const Constants *constants, const Layout *layout, BlockRef block,
                            const int at[3], const double *cell, Lane terms[SUMS]);

/** The arguments of a stage's kernel. */
typedef struct {
  Pass pass;
  Constants constants;
  Stage stage;
} StageArgs;

/** Records the lanes of `bad`, the first of which is at offset `cell` of the interior. */
KERNEL_FN void fault_record(FaultLog log, LaneMask bad, int block, ptrdiff_t cell) {
  const uint64_t state = (uint64_t)(log.stages_done << 2 | log.register_index);
  const uint64_t place = state << FAULT_PLACE_BITS | (uint64_t)block;
  for (int lane = 0; lane < LANES; lane++)
    if (lane_is_set(bad, lane))
      atomic_min_u64(log.first, place << FAULT_PLACE_BITS | (uint64_t)(cell + lane));
}

KERNEL_FN Lane stage_blend(Lane base, Lane in, double in_weight) {
  return base + in_weight * (in - base);
}

#endif
