/* The stage for GPUs. A team marches a tile of a block along z, with one thread
 * for each column of cells. A column's z direction stays in its thread's registers. For x and then
 * y, a thread reconstructs its cell and solves the face below it; the first threads also
 * reconstruct the rim and solve the tile's upper edges. So each slope and flux is worked out once.
 *
 * Shared memory limits how many teams an AMD compute unit holds, so a cell has just one slot, which
 * holds in turn its primitives, its state at its upper face, and the flux through that face. */
#ifndef STOA_PHYSICS_GPU_MARCH_H
#define STOA_PHYSICS_GPU_MARCH_H

#include "physics/gpu/carry.h"

/* One side of a face. `terms` are its cell's, and are used only without reconstruction. */
typedef struct {
  Core w;
  double terms[2];
} Side;

/* What a thread keeps from plane to plane. */
typedef struct {
  Core cells[STENCIL]; /* the primitives around plane k, as far as they are read */
  Side top;            /* at the upper face of plane k */
  Flux below;          /* through its lower face */
} Column;

KERNEL_FN bool uses_terms(Scheme scheme) {
  return scheme.reconstruction == RECONSTRUCT_DC && package_shares_terms(scheme.solver);
}

/* Odd, so that neighbouring threads use different banks. */
KERNEL_FN int slot_width(Scheme scheme) {
  const int side = CORE_VARS + 2 * uses_terms(scheme);
  return (side > FLUX_TERMS ? side : FLUX_TERMS) | 1;
}

KERNEL_FN double *slot_address(const Tile *tile, int slot) {
  const int first = slot * slot_width(tile->scheme);
  return tile->shared + first;
}

/* The slot for the face above a place, which may be the one before its line's first. The rim's
 * outer layer serves there, as only the thread that ends the line reads it. A row's last face is
 * solved after y has reused the cells' slots, so it too lies in the rim. */
KERNEL_FN double *face_slot(const Tile *tile, Place place) {
  const bool waits = place.d == 0 && place.p == tile->size[0] - 1;
  if (place.p >= 0 && !waits) return slot_address(tile, inner_slot(tile, place));
  return slot_address(tile, rim_slot(tile, moved(place, waits ? place.p + 1 : -tile->radius)));
}

/* The slot for the upper side of a line's last face. */
KERNEL_FN double *beyond_slot(const Tile *tile, Place end) {
  return slot_address(tile, rim_slot(tile, moved(end, end.p + tile->radius - 1)));
}

KERNEL_FN Side side_of(Cell cell) {
  const Side side = {cell.primitive, {cell.terms[0], cell.terms[1]}};
  return side;
}

KERNEL_FN void store_side(const Tile *tile, double *to, Side side) {
  lanes_store(to, 1, side.w.q, CORE_VARS);
  if (uses_terms(tile->scheme)) lanes_store(to + CORE_VARS, 1, side.terms, 2);
}

KERNEL_FN Side load_side(const Tile *tile, const double *from) {
  Side side = {core_load(from, 1), {0, 0}};
  if (uses_terms(tile->scheme)) lanes_load(side.terms, 2, from + CORE_VARS, 1);
  return side;
}

/* Exchanges the x and y components if d is 1, so that all of a plane's faces take the same steps.
 */
KERNEL_FN void turn(double *q, int d) {
  if (VECTOR_X + 2 > CORE_VARS) return; /* the package has no vector */
  const double x = q[VECTOR_X], y = q[VECTOR_X + 1];
  q[VECTOR_X] = d == 1 ? y : x;
  q[VECTOR_X + 1] = d == 1 ? x : y;
}

KERNEL_FN Flux solve(const Tile *tile, Side left, Side right, int d) {
  const Constants *constants = &tile->args->constants;
  const int solver = tile->scheme.solver, normal = d == 2 ? VECTOR_X + 2 : VECTOR_X;
  const double terms[4] = {left.terms[0], left.terms[1], right.terms[0], right.terms[1]};
  turn(left.w.q, d);
  turn(right.w.q, d);
  const Fan fan = package_waves(constants, solver, left.w, right.w, normal,
                                uses_terms(tile->scheme) ? terms : NULL);
  Flux flux = package_flux(constants, solver, left.w, right.w, normal, fan);
  turn(flux.q, d);
  return flux;
}

/* Replaces the lower side of the face below a place by its flux. */
KERNEL_FN Flux solve_below(const Tile *tile, Place place, Side right) {
  double *face = face_slot(tile, moved(place, place.p - 1));
  const Flux flux = solve(tile, load_side(tile, face), right, place.d);
  lanes_store(face, 1, flux.q, FLUX_TERMS);
  return flux;
}

KERNEL_FN CoreFaces shared_faces(const Tile *tile, Place place) {
  Core w[STENCIL];
  UNROLL
  for (int n = 0; n < STENCIL; n++)
    w[n] = core_load(
        slot_address(tile, slot(tile, moved(place, place.p + stencil_offset(tile, n)))), 1);
  return reconstruct_core(tile->scheme.reconstruction, w, cell_width(tile, place.d));
}

/* Shares a cell of the rim. Without reconstruction, those at the upper ends stay in registers. */
KERNEL_FN Side share_rim(const Tile *tile, Place place, Core conserved) {
  const Side side = side_of(convert(tile, conserved));
  if (tile->radius > 1 || place.p < 0)
    store_side(tile, slot_address(tile, rim_slot(tile, place)), side);
  return side;
}

KERNEL_FN void reconstruct_end(const Tile *tile, Place end) {
  const CoreFaces faces = shared_faces(tile, end);
  if (end.p < 0)
    lanes_store(face_slot(tile, end), 1, faces.upper.q, CORE_VARS);
  else
    lanes_store(beyond_slot(tile, end), 1, faces.lower.q, CORE_VARS);
}

/* For all of the team. Shares each cell's upper side along `d`, and returns its lower. */
KERNEL_FN Side share_sides(const Tile *tile, Team team, Seat seat, int d, const Column *column) {
  const Place own = own_place(seat, d);
  Side lower = column->top, upper = column->top;
  if (tile->radius > 1) {
    if (seat.has_column)
      lanes_store(slot_address(tile, inner_slot(tile, own)), 1, column->cells[MIDDLE].q, CORE_VARS);
    team_barrier(team); /* the primitives are there */
    if (d == 0 && ends_line(tile, seat)) reconstruct_end(tile, seat.rim);
    if (seat.has_column) {
      const CoreFaces faces = shared_faces(tile, own);
      lower.w = faces.lower;
      upper.w = faces.upper;
    }
    team_barrier(team); /* they are used up */
  }
  if (seat.has_column) store_side(tile, face_slot(tile, own), upper);
  team_barrier(team); /* the sides are there */
  return lower;
}

KERNEL_FN void save_flux(const Tile *tile, Seat seat, int d, int side, int k, Flux flux) {
  if (saves_flux(tile, d, side, seat.i, seat.j, k) && tile->batch == 0)
    lanes_store(saved_flux(tile, d, side, seat.i, seat.j, k),
                layout_face_cells(&tile->args->pass.layout, d), flux.q, CORE_VARS);
}

KERNEL_FN void add_fluxes(const Tile *tile, Seat seat, int d, int k, const CellFluxes *fluxes,
                          Core *change) {
  const Flux below = fluxes->below[d], above = fluxes->above[d];
  UNROLL
  for (int v = 0; v < CORE_VARS; v++)
    change->q[v] += tile->args->stage.dt_over_dx[d] * (below.q[v] - above.q[v]);
  save_flux(tile, seat, d, 0, k, below);
  save_flux(tile, seat, d, 1, k, above);
}

/* Comes between the steps of the march. Their offsets and constants do not all fit in registers. */
KERNEL_FN void free_registers(Tile *tile, Seat *seat) {
  tile->args = (const TiledArgs *)kernel_args_anew(tile->args);
  seat->i = index_anew(seat->i);
  seat->j = index_anew(seat->j);
  seat->rim.p = index_anew(seat->rim.p);
  seat->rim.line = index_anew(seat->rim.line);
}

/* For all of the team. Finds the fluxes across x and y, and returns the change that they make.
 * `rim` is the thread's cell of the rim. */
KERNEL_FN Core solve_plane(Tile *tile, Team team, Seat seat, int k, const Column *column, Core rim,
                           CellFluxes *fluxes) {
  const bool has_y = tile->args->pass.layout.ndim > 1, ends_row = seat.i == tile->size[0] - 1;
  Side beyond = column->top;
  if (seat.rim.line >= 0) beyond = share_rim(tile, seat.rim, rim);
  FOR_REST_OF_RIM (tile, team, place)
    share_rim(tile, place, load_input(tile, place_address(tile, place, k)));

  Side lower = share_sides(tile, team, seat, 0, column);
  if (seat.has_column) fluxes->below[0] = solve_below(tile, own_place(seat, 0), lower);
  team_barrier(team); /* the fluxes across x are there, but for each row's last */
  free_registers(tile, &seat);
  Core change = {{0}};
  if (seat.has_column) {
    if (!ends_row) fluxes->above[0] = flux_load(face_slot(tile, own_place(seat, 0)), 1);
    save_flux(tile, seat, 0, 0, k, fluxes->below[0]);
    UNROLL
    for (int v = 0; v < CORE_VARS; v++) change.q[v] = fluxes->below[0].q[v] - fluxes->above[0].q[v];
  }

  if (has_y) {
    lower = share_sides(tile, team, seat, 1, column);
    if (seat.has_column) solve_below(tile, own_place(seat, 1), lower);
  }
  free_registers(tile, &seat);
  if (ends_line(tile, seat) && seat.rim.p > 0)
    solve_below(tile, seat.rim,
                tile->radius > 1 ? load_side(tile, beyond_slot(tile, seat.rim)) : beyond);
  team_barrier(team); /* all the fluxes are there */
  free_registers(tile, &seat);

  const double *weights = tile->args->stage.dt_over_dx;
  if (seat.has_column && ends_row) {
    fluxes->above[0] = flux_load(face_slot(tile, own_place(seat, 0)), 1);
    save_flux(tile, seat, 0, 1, k, fluxes->above[0]);
    UNROLL
    for (int v = 0; v < CORE_VARS; v++) change.q[v] -= fluxes->above[0].q[v];
  }
  UNROLL
  for (int v = 0; v < CORE_VARS; v++) change.q[v] *= weights[0];
  if (seat.has_column && has_y) {
    const Place own = own_place(seat, 1);
    fluxes->below[1] = flux_load(face_slot(tile, moved(own, own.p - 1)), 1);
    fluxes->above[1] = flux_load(face_slot(tile, own), 1);
    add_fluxes(tile, seat, 1, k, fluxes, &change);
  }
  team_barrier(team); /* they are used up */
  return change;
}

/* Readies a column for climb() from the plane below the tile; or, without a z, for its one plane.
 */
KERNEL_FN void start_column(const Tile *tile, Seat seat, Column *column) {
  const int climbs = tile->args->pass.layout.ndim > 2;
  UNROLL
  for (int n = 0; n < STENCIL; n++) {
    const int k = climbs * (tile->at[2] - 1 + stencil_offset(tile, n));
    const Cell cell = convert(tile, load_input(tile, input_address(tile, seat.i, seat.j, k)));
    column->cells[n] = cell.primitive;
    if (n == MIDDLE) column->top = side_of(cell);
  }
  column->top.w =
      reconstruct_core(tile->scheme.reconstruction, column->cells, cell_width(tile, 2)).upper;
}

/* Moves a column up a plane, given the next cell that its stencil reaches. */
KERNEL_FN void climb(const Tile *tile, Column *column, Core conserved) {
  Side lower = side_of(convert(tile, conserved)), upper = lower;
  UNROLL
  for (int n = 0; n < STENCIL - 1; n++) column->cells[n] = column->cells[n + 1];
  column->cells[MIDDLE + tile->radius - 1] = lower.w;
  const CoreFaces faces =
      reconstruct_core(tile->scheme.reconstruction, column->cells, cell_width(tile, 2));
  lower.w = faces.lower;
  upper.w = faces.upper;
  column->below = solve(tile, column->top, lower, 2);
  column->top = upper;
}

KERNEL_FN void check_cell(const Tile *tile, Seat seat, int k, Core w) {
  const TiledArgs *args = tile->args;
  if (args->stage.faults.stages_done > 0 && package_is_invalid(w))
    fault_record(args->stage.faults, 1, pass_member(&args->pass, tile->item)->local,
                 cell_address(tile, seat.i, seat.j, k) - tile->data);
}

KERNEL_FN void update_cell(const Tile *tile, double *cell, Core base, Core change) {
  const ptrdiff_t stride = tile->args->pass.layout.var_stride;
  UNROLL
  for (int v = 0; v < CORE_VARS; v++)
    base.q[v] = updated(tile, cell + v * stride, base.q[v], change.q[v]);
  lanes_store(cell + tile->args->stage.out, stride, base.q, CORE_VARS);
}

/* Each load is issued one solve or more before it is needed. `carries` is a constant. */
KERNEL_FN void march(const TiledArgs *args, Team team, Scheme scheme, bool carries) {
  Tile tile = find_tile(args, team, scheme);
  if (!carries) tile.batch = 0;
  Seat seat = find_seat(&tile, team);
  const bool climbs = seat.has_column && args->pass.layout.ndim > 2;
  const int end = tile.at[2] + tile.size[2];
  Column column = {{{{0}}}, {{{0}}, {0}}, {{0}}};
  CarriedColumn carried;
  Core rim = {{0}};
  if (seat.has_column) start_column(&tile, seat, &column);
  for (int k = tile.at[2] - 1; k < end; k++) {
    free_registers(&tile, &seat);
    const bool inside = k >= tile.at[2], updates = inside && seat.has_column && tile.batch == 0;
    Core next = {{0}}, base = {{0}}, change = {{0}};
    CellFluxes fluxes = {{{{0}}}, {{{0}}}};
    if (climbs) next = load_input(&tile, input_address(&tile, seat.i, seat.j, k + tile.radius));
    if (updates) check_cell(&tile, seat, k, column.cells[MIDDLE]);
    if (inside) change = solve_plane(&tile, team, seat, k, &column, rim, &fluxes);

    free_registers(&tile, &seat);
    rim = base;
    if (seat.rim.line >= 0 && k + 1 < end)
      rim = load_input(&tile, place_address(&tile, seat.rim, k + 1));
    if (updates)
      base = core_load(cell_address(&tile, seat.i, seat.j, k) + tile.args->stage.base,
                       tile.args->pass.layout.var_stride);
    if (climbs) {
      fluxes.below[2] = column.below;
      climb(&tile, &column, next);
      fluxes.above[2] = column.below;
      if (inside) add_fluxes(&tile, seat, 2, k, &fluxes, &change);
    }
    free_registers(&tile, &seat);
    if (updates) update_cell(&tile, cell_address(&tile, seat.i, seat.j, k), base, change);
    if (carries && inside) carry_plane(&tile, team, seat, k, &fluxes, &carried);
    if (carries && !inside && climbs) start_carried(&tile, seat, column.below, &carried);
  }
}

/* Kernels for each scheme, so that each takes only the registers it needs. The low orders have a
 * lean one for runs without carried variables, with registers for twice as many threads. */
KERNEL_FN bool has_lean_kernel(Reconstruction reconstruction) {
  return reconstruction == RECONSTRUCT_DC || reconstruction == RECONSTRUCT_PLM;
}

#define STAGE_KERNELS(name, solver, reconstruction)                                                \
  DENSE_KERNEL(name, TiledArgs) {                                                                  \
    const Scheme scheme = {solver, reconstruction};                                                \
    if (has_lean_kernel(reconstruction)) march(args, team, scheme, false);                         \
  }                                                                                                \
  KERNEL(name##_carrying, TiledArgs) {                                                             \
    const Scheme scheme = {solver, reconstruction};                                                \
    march(args, team, scheme, true);                                                               \
  }

PACKAGE_SCHEMES(STAGE_KERNELS)

#define CHOOSE_KERNEL(name, its_solver, its_reconstruction)                                        \
  if (scheme.solver == (its_solver) && scheme.reconstruction == (its_reconstruction))              \
    kernel = lean ? (name) : name##_carrying;

static void launch_stage(Pass pass, const void *constants, const Stage *stage) {
  const Scheme scheme = stage->scheme;
  const bool lean = pass.layout.nvar == CORE_VARS && has_lean_kernel(scheme.reconstruction);
  Kernel *kernel = NULL;
  PACKAGE_SCHEMES(CHOOSE_KERNEL)
  TiledArgs args = cut_into_tiles(pass, (const Constants *)constants, stage);
  const int radius = stencil_radius(scheme.reconstruction);
  const int slots = args.cells + 2 * radius * args.lines;
  const int unused = radius == 1 ? args.lines - args.size[1] : 0; /* see share_rim() */
  const int doubles = GREATER((slots - unused) * slot_width(scheme), !lean * slots * CARRIED_WIDTH);
  pass_run(&args.pass, kernel,
           launch_shape(args.count[0] * args.count[1] * args.count[2] * args.batches,
                        team_threads(GREATER(args.cells, 2 * args.lines)), (size_t)doubles));
}

#endif
