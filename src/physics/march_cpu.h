/* The stage for CPUs: see specialise.h. A tile of a block marches along z, a strip of a plane at a
 * time. Each step of the scheme is a short vector loop over the strip. The core goes through all of
 * them, and then each carried variable does.
 *
 * Loops run whole vectors past the end of a row, into ghosts that may be stale and scratch that
 * nothing reads; only the final store is cut to length. */
#ifndef STOA_PHYSICS_MARCH_CPU_H
#define STOA_PHYSICS_MARCH_CPU_H

#include "physics/input_cpu.h"

KERNEL_FN LaneMask invalid_at(const Tile *tile, const double *w, int i, int row) {
  return package_is_invalid(core_load(w + (i + row * tile->most.pitch), PLANE)) &
         lane_first(tile->size[0] - i);
}

NOINLINE static void check_strip(const Tile *tile) {
  const double *w = primitives_of(tile, 0, -1);
  LaneMask bad = lane_first(0);
  for (int i = 0; i < tile->size[0]; i += LANES)
    for (int row = 0; row < tile->rows; row++) bad |= invalid_at(tile, w, i, row);
  if (!lane_any(bad)) return;
  for (int i = 0; i < tile->size[0]; i += LANES)
    for (int row = 0; row < tile->rows; row++)
      fault_record(tile->args->stage.faults, invalid_at(tile, w, i, row), tile->block.local,
                   &tile->args->pass.layout, tile->at[0] + i, tile->at[1] + tile->j + row,
                   tile->k - 1);
}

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

/* Along y, a strip has the cells and faces that the one before left off at. */
KERNEL_FN int rows_done(const Tile *tile) { return tile->j > 0; }

/* Along x, the rows and the ghosts between them make one long row. */
KERNEL_FN int line_length(const Tile *tile) {
  return tile->size[0] + (tile->rows - 1) * tile->most.pitch;
}

/* Variable 0 stands for the core, here and below. Nothing along x outlasts its variable. */
KERNEL_FN double *upper_of(const Tile *tile, int v, int d) {
  return tile->sweeps[d].upper + strips(d > 0 ? v : 0);
}

KERNEL_FN double *fluxes_of(const Tile *tile, int v, int d) {
  return tile->sweeps[d].fluxes + strips(flux_index(d > 0 ? v : int_min(v, CORE_VARS)));
}

/* Along x and y the cells are plane k - 1's, from the one before the strip's first. */
KERNEL_FN Stencil stencil_along(const Tile *tile, int v, int d) {
  const int vectors = tile->width / LANES, skipped = d == 1 ? 2 * rows_done(tile) : 0;
  const ptrdiff_t step = d == 0 ? 1 : tile->most.pitch, to = (ptrdiff_t)skipped * tile->width;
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
    const ptrdiff_t step = d == 0 ? 1 : tile->most.pitch;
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

/* Saves the fluxes that the strip has on one of the block's faces. */
NOINLINE static void save_face(const Tile *tile, int first, int d, int side) {
  const Layout *layout = &tile->args->pass.layout;
  const int a = face_first_axis(d), b = face_second_axis(d);
  const int at[3] = {tile->at[0], tile->at[1] + tile->j, tile->k - 1};
  const int size[3] = {tile->size[0], tile->rows, 1};
  const ptrdiff_t step[3] = {1, d == 0 ? tile->most.pitch : tile->width, 0};
  const ptrdiff_t columns = layout->cells[a], cells = layout_face_cells(layout, d);
  const double *from = fluxes_of(tile, first, d) + step[d] * side * size[d];
  double *to = tile->saved[2 * d + side] + first * cells + at[b] * columns + at[a];
  for (int v = 0; v < (first ? 1 : CORE_VARS) && d < 2; v++)
    fetch_lines(to + v * cells + columns, ceil_div(size[a], LINE), LINE);
  for (int v = 0; v < (first ? 1 : CORE_VARS); v++, from += STRIP, to += cells) {
    for (ptrdiff_t j = 0; j < size[1] && d == 0; j++) to[j] = from[j * step[1]];
    for (ptrdiff_t row = 0; row < size[b] && d > 0; row++)
      for (int i = 0; i < size[0]; i += LANES)
        lane_store_first(to + row * columns + i, lane_load(from + row * step[1] + i), size[0] - i);
  }
}

KERNEL_FN void save_faces(const Tile *tile, int v, Axes axes) {
  const int *cells = tile->args->pass.layout.cells;
  const int at[3] = {tile->at[0], tile->at[1] + tile->j, tile->k};
  const int size[3] = {tile->size[0], tile->rows, 0};
  for (int d = axes.first; d < axes.end; d++) {
    if (tile->saved[d + d] && at[d] == 0) save_face(tile, v, d, 0);
    if (tile->saved[d + d + 1] && at[d] + size[d] == cells[d]) save_face(tile, v, d, 1);
  }
}

/* Updates `count` variables together, from `first` on. */
KERNEL_FN void update_strip(Tile *tile, int first, int count, int ndim, bool blended) {
  const Stage *stage = &tile->args->stage;
  const Layout *layout = &tile->args->pass.layout;
  const double scale = level_scale(tile->block.level), in_weight = stage->in_weight;
  const double cx = scale * stage->dt_over_dx[0], cy = scale * stage->dt_over_dx[1],
               cz = scale * stage->dt_over_dx[2];
  const ptrdiff_t var_stride = layout->var_stride, row_stride = layout->stride[1];
  const int columns = tile->size[0], rows = tile->rows, pitch = tile->most.pitch,
            width = tile->width;
  double *cells = tile->block.data + first * var_stride +
                  layout_offset(layout, tile->at[0], tile->at[1] + tile->j, tile->k - 1);
  const double *fx = fluxes_of(tile, first, 0), *fy = fluxes_of(tile, first, 1);
  const double *below = tile->below.fluxes + strips(flux_index(first));
  const double *above = fluxes_of(tile, first, 2);
  const double *base = cells + stage->base, *in = cells + tile->args->pass.offset;
  double *out = cells + stage->out;
  Pace pace = tile->pace;
  for (ptrdiff_t row = 0; row < rows; row++)
    for (int i = 0; i < columns; i += LANES) {
      Lane updated[CORE_VARS];
      pace_turn(&pace, first, count);
      UNROLL
      for (int v = 0; v < count; v++) {
        const ptrdiff_t x = row * pitch + i + strips(v), n = row * width + i + strips(v);
        const ptrdiff_t cell = row * row_stride + i + v * var_stride;
        Lane change = cx * (lane_load(fx + x) - lane_load(fx + x + 1));
        if (ndim > 1) change += cy * (lane_load(fy + n) - lane_load(fy + n + width));
        if (ndim > 2) change += cz * (lane_load(below + n) - lane_load(above + n));
        const Lane start = lane_load(base + cell);
        updated[v] =
            change + (blended ? stage_blend(start, lane_load(in + cell), in_weight) : start);
      }
      UNROLL
      for (int v = 0; v < count; v++)
        lane_store_first(out + row * row_stride + i + v * var_stride, updated[v], columns - i);
    }
  pace_keep(&tile->pace, pace);
}

KERNEL_FN void update_group(Tile *tile, int first, int count) {
  const int ndim = tile->args->pass.layout.ndim;
  const bool blended = tile->args->stage.in_weight != 0;
  if (ndim < 3)
    update_strip(tile, first, count, ndim, blended);
  else if (blended)
    update_strip(tile, first, count, 3, true);
  else
    update_strip(tile, first, count, 3, false);
}

NOINLINE static void update(Tile *tile, int v) {
  if (v)
    update_group(tile, v, 1);
  else
    update_group(tile, 0, CORE_VARS);
}

/* Moves the last row of the strip before to the front. */
KERNEL_FN void roll(const Tile *tile, double *row, int count) {
  const int width = tile->width;
  const double *last = row + (ptrdiff_t)tile->most.strip_rows * width;
  for (int i = 0; i < width; i += LANES)
    for (int v = 0; v < count; v++)
      lane_store(row + i + strips(v), lane_load(last + i + strips(v)));
}

/* About how many turns the loops of a strip take, for the core or for another variable. */
KERNEL_FN int turns_of(const Tile *tile, int v) {
  const int cells = tile->rows * tile->width / LANES, faces = 2 * cells + line_length(tile) / LANES;
  const Reconstruction kind = tile->args->stage.scheme.reconstruction;
  const int halves = v ? 1 : (kind == RECONSTRUCT_PLM ? 2 : CORE_VARS);
  return cells + faces * (v ? 1 : 2) + (kind == RECONSTRUCT_DC ? 0 : faces * halves / 2);
}

/* The fluxes between planes k - 1 and k; then, if `axes` start at x, the update of the former. Each
 * step takes all the axes, so that a loop does not wait for the stores of the one before. */
KERNEL_FN void advance_strip(Tile *tile, int v, Axes axes) {
  tile->pace = pace_over(&tile->ahead, turns_of(tile, v), tile->args->pass.layout.var_stride);
  const bool rolls = axes.first == 0 && rows_done(tile);
  if (rolls) roll(tile, fluxes_of(tile, v, 1), v ? 1 : CORE_VARS);
  if (tile->most.radius > 1) {
    if (rolls) roll(tile, upper_of(tile, v, 1) + tile->width, v ? 1 : CORE_VARS);
    for (int d = axes.first; d < axes.end; d++) reconstruct_along(tile, v, d);
  }
  if (tile->k < 0) return;
  if (v)
    carry(tile, v, axes);
  else
    solve(tile, axes);
  if (axes.first == 0) update(tile, v);
  save_faces(tile, v, axes);
  pace_finish(tile->pace, v, v ? 1 : CORE_VARS);
}

NOINLINE static void advance_variables(Tile *tile, Axes axes) {
  if (axes.first == 0 && tile->args->stage.faults.stages_done > 0) check_strip(tile);
  advance_strip(tile, 0, axes);
  for (int v = CORE_VARS; v < tile->args->pass.layout.nvar; v++) advance_strip(tile, v, axes);
}

static void march(Tile *tile) {
  const StageArgs *args = tile->args;
  const int ndim = args->pass.layout.ndim, lead = tile->most.radius - 1;
  const int strip_count = ceil_div(tile->size[1], tile->most.strip_rows);
  if (ndim < 3) {
    enter_plane(tile, 1);
    convert(tile, -1, 0, tile->size[1]);
    for (int strip = 0; strip < strip_count; strip++) {
      enter_strip(tile, strip);
      advance_variables(tile, (Axes){0, ndim});
    }
    return;
  }
  for (int k = -1 - 2 * lead; k <= tile->size[2]; k++) {
    enter_plane(tile, k);
    for (int strip = 0; strip < strip_count; strip++) {
      enter_strip(tile, strip);
      convert(tile, lead, tile->j, tile->j + tile->rows);
      list_ahead(tile);
      if (k >= -1) advance_variables(tile, (Axes){k >= 1 ? 0 : 2, 3});
    }
  }
}

KERNEL(run_stage, StageArgs) {
  const Pass *pass = &args->pass;
  const Stage *stage = &args->stage;
  const int *cells = pass->layout.cells;
  Tile tile; /* too large to clear */
  tile.args = args;
  tile.most = tiling_for(&pass->layout, stage->scheme);
  tile.block = pass_block(pass, team.group);
  tile.beside = &stage->beside[tile.block.slot];
  tile.next_beside =
      &stage->beside[pass_member(pass, int_min(team.group + 1, pass->batch.count - 1))->slot];
  tile.ahead.count = tile.at[2] = tile.oldest = 0;
  tile.saved = stage->saved[tile.block.slot].faces;
  lay_out_scratch(&tile, team.shared);
  for (tile.at[1] = 0; tile.at[1] < cells[1]; tile.at[1] += tile.most.rows)
    for (tile.at[0] = 0; tile.at[0] < cells[0]; tile.at[0] += tile.most.columns) {
      enter_tile(&tile);
      march(&tile);
    }
}

static void launch_stage(Pass pass, const void *constants, const Stage *stage) {
  StageArgs args = {pass, *(const Constants *)constants, *stage};
  const size_t scratch = scratch_doubles(tiling_for(&pass.layout, stage->scheme), pass.layout.nvar);
  pass_run(&args.pass, run_stage, launch_shape(1, 1, scratch));
}

#endif
