/* Each face passes a share of the difference between its two cells. Across an outflow or a
 * reflecting boundary that is nothing, so every variable is conserved in any box. */
#include "physics/mimic/constants.h"

/* There is no vector, so VECTOR_X lies past every term. */
enum { CORE_VARS = 1, RATE = CORE_VARS, FLUX_TERMS };
enum { VECTOR_X = FLUX_TERMS, POSITIVE_VARS = 0, SUMS = 3 };

#include "physics/core.h"

typedef MimicConstants Constants;

KERNEL_FN Cell package_cell(const Constants *constants, Core u, bool floors) {
  (void)constants, (void)floors;
  const Cell cell = {u, u, lane_splat(1), {lane_splat(0), lane_splat(0)}};
  return cell;
}

KERNEL_FN LaneMask package_is_invalid(Core u) { return lane_not(lane_abs(u.q[0]) <= DBL_MAX); }

KERNEL_FN void package_speeds(const Constants *constants, Cell cell, Lane speeds[3]) {
  (void)constants, (void)cell;
  speeds[0] = speeds[1] = speeds[2] = lane_splat(1);
}

KERNEL_FN Fan package_waves(const Constants *constants, int solver, Core l, Core r, int normal,
                            const Lane *terms) {
  (void)solver, (void)l, (void)r, (void)normal, (void)terms;
  const Fan fan = {lane_splat(constants->rate), lane_splat(constants->rate)};
  return fan;
}

KERNEL_FN bool package_shares_terms(int solver) { return (void)solver, false; }

KERNEL_FN Lane package_carry(Flux flux, Lane left, Lane right) {
  return flux.q[RATE] * (left - right);
}

KERNEL_FN Flux package_flux(const Constants *constants, int solver, Core l, Core r, int normal,
                            Fan fan) {
  (void)constants, (void)solver, (void)normal;
  Flux flux = {{fan.left, fan.left}};
  flux.q[0] = package_carry(flux, l.q[0], r.q[0]);
  return flux;
}

KERNEL_FN void package_sums(const Constants *constants, const Layout *layout, BlockRef block,
                            const int at[3], const double *cell, Lane terms[SUMS]) {
  (void)constants, (void)block, (void)at;
  terms[0] = terms[1] = terms[2] = lane_load(cell);
  for (ptrdiff_t v = 1; v < layout->nvar; v++) {
    terms[2] = lane_load(cell + v * layout->var_stride);
    terms[0] += terms[2];
  }
}

#define PACKAGE_SOLVERS(X) X(0)
#define PACKAGE_SCHEMES(X) X(stage_mimic, 0, RECONSTRUCT_DC)
#define PACKAGE_NAME(name) mimic_##name

#include "physics/specialise.h"

enum { CHAINS = 4 }; /* of multiply-adds that do not wait for each other */

typedef struct {
  Pass pass;
  int count;
  double half, nan; /* hidden from the compiler */
} WorkArgs;

/* A team to each plane of cells, so that a few large blocks still fill a GPU. */
KERNEL(mimic_work, WorkArgs) {
  const Layout *layout = &args->pass.layout;
  double *data = pass_block(&args->pass, team.group / layout->cells[2]).data + args->pass.offset;
  const double half = args->half;
  TEAM_FOR_BOX (team, x, j, k, ceil_div(layout->cells[0], LANES), layout->cells[1], 1) {
    double *cell = data + layout_offset(layout, x * LANES, j, k + team.group % layout->cells[2]);
    Lane chains[CHAINS], sum = lane_splat(0);
    UNROLL
    for (int c = 0; c < CHAINS; c++) chains[c] = lane_load(cell) + (double)c;
    for (int n = 0; n < args->count / CHAINS; n++) {
      UNROLL
      for (int c = 0; c < CHAINS; c++) chains[c] = chains[c] * half + half;
    }
    for (int n = 0; n < args->count % CHAINS; n++) chains[0] = chains[0] * half + half;
    UNROLL
    for (int c = 0; c < CHAINS; c++) sum += chains[c];
    if (lane_any(sum == args->nan)) *cell = 0; /* never, but it keeps the arithmetic */
  }
}

/* The share is fixed for the finest cells, so that no dt in a deck can make the scheme unstable.
 * It is small, so that the variables take many cycles to even out. */
void mimic_stage(Pass pass, const void *constants, const Stage *stage) {
  const double share = 1e-3;
  Constants own = *(const Constants *)constants;
  double dt_over_dx = DBL_MIN;
  for (int d = 0; d < pass.layout.ndim; d++) dt_over_dx = fmax(dt_over_dx, stage->dt_over_dx[d]);
  own.rate = share / level_scale(own.finest_level) / dt_over_dx;
  mimic_kernels().stage(pass, &own, stage);

  WorkArgs args = {pass, own.work, 0.5, NAN};
  const int *cells = pass.layout.cells;
  if (own.work > 0)
    pass_run(&args.pass, mimic_work, launch_shape(cells[2], team_threads(cells[0] * cells[1]), 0));
}
