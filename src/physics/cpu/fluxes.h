/* The middle steps of the CPU's stage, for one strip: from primitives to the states at faces, and
 * from those to the core's fluxes, or to a carried variable's. */
#ifndef STOA_PHYSICS_CPU_FLUXES_H
#define STOA_PHYSICS_CPU_FLUXES_H

#include "device/launch.h"
#include "physics/cpu/tile.h"

/* One variable's primitives around the cells of a span, and where their faces go. */
typedef struct {
  const double *w[STENCIL];
  double *lower, *upper;
  Span cells;
} Stencil;

KERNEL_FN void reconstruct_variable(Tile *tile, Reconstruction kind, int v, Stencil stencil,
                                    int d) {
  const double width = tile->args->pass.root_width[d] / level_scale(tile->block.level);
  const bool positive = v < CORE_VARS && POSITIVE_VARS >> v & 1;
  Pace pace = tile->pace;
  /* The two halves of the span go together, as one long chain of operations leaves the processor
   * idle. They may overlap. */
  const int apart = stencil.cells.count / 2;
  for (int m = 0; m < stencil.cells.count - apart; m++) {
    Faces faces[2];
    if (v < CORE_VARS)
      pace_turn(&pace, 0, CORE_VARS);
    else
      pace_turn(&pace, v, 1);
    UNROLL
    for (int half = 0; half < 2; half++) {
      const int n = stencil.cells.at[m + half * apart];
      Lane q[STENCIL];
      UNROLL
      for (int i = 0; i < STENCIL; i++) q[i] = lane_load(stencil.w[i] + n);
      faces[half] = reconstruct(kind, q, width, positive);
    }
    UNROLL
    for (int half = 0; half < 2; half++) {
      const int n = (m + half * apart) * LANES;
      lane_store(stencil.lower + n, faces[half].lower);
      lane_store(stencil.upper + n, faces[half].upper);
    }
  }
  pace_keep(&tile->pace, pace);
}

KERNEL_FN void reconstruct_core_plm(Tile *tile, Stencil stencil) {
  Pace pace = tile->pace;
  for (int m = 0, to = 0; m < stencil.cells.count; m++, to += LANES) {
    const int n = stencil.cells.at[m];
    pace_turn(&pace, 0, CORE_VARS);
    Core cells[STENCIL];
    UNROLL
    for (int i = 0; i < STENCIL; i++) cells[i] = core_load(stencil.w[i] + n, PLANE);
    const CoreFaces faces = reconstruct_core(RECONSTRUCT_PLM, cells, 0);
    lanes_store(stencil.lower + to, STRIP, faces.lower.q, CORE_VARS);
    lanes_store(stencil.upper + to, STRIP, faces.upper.q, CORE_VARS);
  }
  pace_keep(&tile->pace, pace);
}

#define BIT_OF(name, solver, reconstruction) | 1 << (reconstruction)
enum { RECONSTRUCTIONS = 0 PACKAGE_SCHEMES(BIT_OF) };

#define RECONSTRUCT_WITH(its_kind)                                                                 \
  if (RECONSTRUCTIONS >> (its_kind)&1 && kind == (its_kind))                                       \
  reconstruct_variable(tile, its_kind, v, stencil, d)

/* Along x and y the cells are plane k - 1's, from the one before the strip's first. */
KERNEL_FN Stencil stencil_along(const Tile *tile, int v, int d) {
  const int vectors = tile->width / LANES, skipped = d == 1 ? 2 * rows_done(tile) : 0;
  const ptrdiff_t step = d == 0 ? 1 : tile->pitch, to = (ptrdiff_t)skipped * tile->width;
  Stencil stencil = {.lower = tile->sweeps[d].lower + to,
                     .upper = upper_of(tile, v, d) + to,
                     .cells = {tile->in_rows, (tile->rows + 2 * (d == 1) - skipped) * vectors}};
  if (d == 0) stencil.cells = (Span){tile->in_line, ceil_div(line_length(tile) + 2, LANES)};
  UNROLL
  for (int i = 0; i < STENCIL; i++)
    stencil.w[i] = d == 2 ? primitives_of(tile, v, i - MIDDLE)
                          : primitives_of(tile, v, -1) + (i - MIDDLE - 1 + skipped) * step;
  return stencil;
}

NOINLINE static void reconstruct_along(Tile *tile, int first, int d) {
  const Reconstruction kind = tile->args->stage.scheme.reconstruction;
  Stencil stencil = stencil_along(tile, first, d);
  (void)kind; /* unread in a package that has only dc */
  if (RECONSTRUCTIONS >> RECONSTRUCT_PLM & 1 && kind == RECONSTRUCT_PLM && first == 0) {
    reconstruct_core_plm(tile, stencil);
    return;
  }
  for (int v = first; v < (first ? first + 1 : CORE_VARS); v++) {
    RECONSTRUCT_WITH(RECONSTRUCT_PLM);
    RECONSTRUCT_WITH(RECONSTRUCT_LIMO3);
    RECONSTRUCT_WITH(RECONSTRUCT_WENO3);
    RECONSTRUCT_WITH(RECONSTRUCT_CENTRAL);
    RECONSTRUCT_WITH(RECONSTRUCT_PPM);
    RECONSTRUCT_WITH(RECONSTRUCT_WENOZ);
    RECONSTRUCT_WITH(RECONSTRUCT_WENO5);
    for (int i = 0; i < STENCIL; i++) stencil.w[i] += PLANE;
    stencil.lower += STRIP;
    stencil.upper += STRIP;
  }
}

/* The states on the two sides of some faces, and where in the strip's arrays their fluxes go. */
typedef struct {
  const double *left, *right;
  Span faces;
  ptrdiff_t to;
} Sides;

/* `flat`: without reconstruction, the states are the primitives themselves. */
KERNEL_FN Sides sides_along(const Tile *tile, int v, int d, bool flat) {
  const int skipped = d == 1 ? rows_done(tile) : 0;
  Sides sides = {.faces = {flat && d > 0 ? tile->in_rows : tile->in_line,
                           d == 0 ? ceil_div(line_length(tile) + 1, LANES)
                                  : (tile->rows + (d == 1) - skipped) * (tile->width / LANES)},
                 .to = (ptrdiff_t)skipped * tile->width};
  if (d == 2) {
    sides.left = flat ? primitives_of(tile, v, -1) : tile->below.upper + strips(v);
    sides.right = flat ? primitives_of(tile, v, 0) : tile->sweeps[d].lower;
  } else if (flat) {
    const ptrdiff_t step = d == 0 ? 1 : tile->pitch;
    sides.right = primitives_of(tile, v, -1) + skipped * step;
    sides.left = sides.right - step;
  } else {
    sides.left = upper_of(tile, v, d) + sides.to;
    sides.right = tile->sweeps[d].lower + sides.to + (d == 0 ? 1 : tile->width);
  }
  return sides;
}

/* The solve of some faces along axis d. */
typedef struct {
  Constants constants;
  Sides sides;
  double *waves, *fluxes;
  int solver, d;
  bool flat;
} Solve;

KERNEL_FN Core side_of(const Solve *solve, const double *side, ptrdiff_t m, Lane terms[2]) {
  side += solve->flat && solve->d > 0 ? solve->sides.faces.at[m] : m * LANES;
  if (terms) lanes_load(terms, 2, side + TERMS, PLANE);
  return core_load(side, solve->flat ? PLANE : STRIP);
}

KERNEL_FN void find_waves(const Solve *solve, ptrdiff_t m, Pace *pace) {
  const bool with_terms = solve->flat && package_shares_terms(solve->solver);
  pace_turn(pace, 0, CORE_VARS);
  Lane terms[4];
  const Core l = side_of(solve, solve->sides.left, m, with_terms ? terms : NULL);
  const Core r = side_of(solve, solve->sides.right, m, with_terms ? terms + 2 : NULL);
  const Fan fan = package_waves(&solve->constants, solve->solver, l, r, VECTOR_X + solve->d,
                                with_terms ? terms : NULL);
  lane_store(solve->waves + m * LANES, fan.left);
  lane_store(solve->waves + m * LANES + STRIP, fan.right);
}

KERNEL_FN void find_flux(const Solve *solve, ptrdiff_t m, Pace *pace) {
  pace_turn(pace, 0, CORE_VARS);
  const Core l = side_of(solve, solve->sides.left, m, NULL);
  const Core r = side_of(solve, solve->sides.right, m, NULL);
  const Fan fan = {lane_load(solve->waves + m * LANES),
                   lane_load(solve->waves + m * LANES + STRIP)};
  const Flux flux = package_flux(&solve->constants, solve->solver, l, r, VECTOR_X + solve->d, fan);
  lanes_store(solve->fluxes + m * LANES, STRIP, flux.q, FLUX_TERMS);
}

KERNEL_FN void solve_along(const Tile *tile, int solver, bool flat, int d, Pace *pace) {
  const Sides sides = sides_along(tile, 0, d, flat);
  const Solve solve = {
      tile->args->constants, sides, tile->waves, fluxes_of(tile, 0, d) + sides.to, solver, d, flat};
  const ptrdiff_t count = sides.faces.count, lag = 2;
  if (LANES < 8 && !flat && package_shares_terms(solver)) {
    /* These waves take all their own roots. Earlier fluxes fill the wait for the divider. */
    for (ptrdiff_t m = 0; m < count + lag; m++) {
      if (m < count) find_waves(&solve, m, pace);
      if (m >= lag) find_flux(&solve, m - lag, pace);
    }
    return;
  }
  for (ptrdiff_t m = 0; m < count; m++) find_waves(&solve, m, pace);
  for (ptrdiff_t m = 0; m < count; m++) find_flux(&solve, m, pace);
}

/* A strip's sweeps are along first <= d < end. */
typedef struct {
  int first, end;
} Axes;

KERNEL_FN void solve_axes(Tile *tile, int solver, bool flat, Axes axes) {
  Pace pace = tile->pace;
  if (axes.first == 0) solve_along(tile, solver, flat, 0, &pace);
  if (axes.first == 0 && axes.end > 1) solve_along(tile, solver, flat, 1, &pace);
  if (axes.end > 2) solve_along(tile, solver, flat, 2, &pace);
  pace_keep(&tile->pace, pace);
}

#define SOLVE_WITH(solver)                                                                         \
  case solver:                                                                                     \
    if (tile->most.radius == 1)                                                                    \
      solve_axes(tile, solver, true, axes);                                                        \
    else                                                                                           \
      solve_axes(tile, solver, false, axes);                                                       \
    break;

NOINLINE static void solve(Tile *tile, Axes axes) {
  switch (tile->args->stage.scheme.solver) {
    PACKAGE_SOLVERS(SOLVE_WITH)
  default: break;
  }
}

KERNEL_FN void carry_along(Tile *tile, int v, int d) {
  const bool flat = tile->most.radius == 1;
  const Sides sides = sides_along(tile, v, d, flat);
  const double *core = fluxes_of(tile, 0, d) + sides.to;
  double *fluxes = fluxes_of(tile, v, d) + sides.to;
  Pace pace = tile->pace;
  for (int m = 0, to = 0; m < sides.faces.count; m++, to += LANES) {
    const int n = sides.faces.at[m];
    pace_turn(&pace, v, 1);
    lane_store(fluxes + to, package_carry(flux_load(core + to, STRIP), lane_load(sides.left + n),
                                          lane_load(sides.right + n)));
  }
  pace_keep(&tile->pace, pace);
}

NOINLINE static void carry(Tile *tile, int v, Axes axes) {
  if (axes.first == 0) carry_along(tile, v, 0);
  if (axes.first == 0 && axes.end > 1) carry_along(tile, v, 1);
  if (axes.end > 2) carry_along(tile, v, 2);
}

#endif
