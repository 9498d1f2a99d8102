/* The stage for GPUs: see specialise.h. A team marches a tile of a block along z, with one thread
 * for each column of cells. A column's z direction stays in its thread's registers. The x and y
 * directions go through shared memory: a plane of primitives, then the fluxes on all its faces.
 *
 * The tiles depend on a block's shape alone, so results do not depend on what else a rank holds.
 * A Scheme is a constant wherever these functions are inlined. */
#ifndef STOA_PHYSICS_MARCH_GPU_H
#define STOA_PHYSICS_MARCH_GPU_H

#include "physics/reconstruct.h"

/* The largest tile. A row of 16 doubles is one 128-byte line. */
enum { TILE_CELLS = 128, TILE_SIDE = 16, TILE_PLANES = 32 };

typedef struct {
  Pass pass;
  Constants constants;
  Stage stage;
  int size[3], count[3]; /* of tiles; a block's last may be smaller */
  int pitch, plane;      /* of the primitives, rim included */
  int faces;             /* of a plane */
} TiledArgs;

typedef struct {
  const TiledArgs *args;
  const Member *member;
  double *data; /* the block's */
  int at[3], size[3];
  double *primitives; /* at the first interior cell */
  double *fluxes;     /* the faces across x, row by row, then those across y */
  int x_faces;
} Tile;

/* What a thread carries from plane to plane. */
typedef struct {
  Core cells[STENCIL]; /* the primitives around plane k, as far as they are read */
  Core top;            /* the state at the upper face of plane k */
  Flux below;          /* the flux through its lower face */
} Column;

KERNEL_FN Tile find_tile(const TiledArgs *args, Team team, int rim) {
  const Layout *layout = &args->pass.layout;
  Tile tile;
  int index = team.group;
  UNROLL
  for (int d = 0; d < 3; d++) {
    tile.at[d] = index % args->count[d] * args->size[d];
    tile.size[d] = int_min(args->size[d], layout->cells[d] - tile.at[d]);
    index /= args->count[d];
  }
  tile.args = args;
  tile.member = pass_member(&args->pass, index);
  tile.data = args->pass.blocks[tile.member->slot].data;
  tile.primitives = team.shared + rim + (layout->ndim > 1 ? rim * args->pitch : 0);
  tile.fluxes = team.shared + CORE_VARS * args->plane;
  tile.x_faces = (tile.size[0] + 1) * tile.size[1];
  return tile;
}

KERNEL_FN double tile_scale(const Tile *tile) {
  return level_scale(tile->args->pass.blocks[tile->member->slot].level);
}

/* i and j count from the tile's corner, and k from the block's. */
KERNEL_FN double *cell_address(const Tile *tile, int i, int j, int k) {
  return tile->data + layout_offset(&tile->args->pass.layout, tile->at[0] + i, tile->at[1] + j, k);
}

KERNEL_FN Cell read_input(const TiledArgs *args, const double *cell) {
  const Core u = core_load(cell + args->pass.offset, args->pass.layout.var_stride);
  return package_cell(&args->constants, u, args->constants.has_floors);
}

KERNEL_FN Core read_primitives(const Tile *tile, int i, int j, int k) {
  return read_input(tile->args, cell_address(tile, i, j, k)).primitive;
}

KERNEL_FN void share_cell(const Tile *tile, int i, int j, Core w) {
  lanes_store(tile->primitives + i + j * tile->args->pitch, tile->args->plane, w.q, CORE_VARS);
}

/* The cells beside the tile, without the corners: those may not be valid. */
KERNEL_FN void share_rim(const Tile *tile, Team team, Scheme scheme, int k) {
  const int rim = stencil_radius(scheme.reconstruction), columns = tile->size[0],
            rows = tile->size[1];
  const int beside_x = 2 * rim * rows;
  const int beside_y = tile->args->pass.layout.ndim > 1 ? 2 * rim * columns : 0;
  TEAM_FOR (team, n, beside_x + beside_y) {
    const bool across_x = n < beside_x;
    const int layer = across_x ? n % (2 * rim) : (n - beside_x) / columns;
    const int along = across_x ? n / (2 * rim) : n - beside_x - layer * columns;
    const int out = layer - rim + (layer < rim ? 0 : (across_x ? columns : rows));
    const int i = across_x ? out : along, j = across_x ? along : out;
    share_cell(tile, i, j, read_primitives(tile, i, j, k));
  }
}

KERNEL_FN Flux solve(const Tile *tile, Scheme scheme, Core left, Core right, int normal) {
  const Constants *constants = &tile->args->constants;
  const Fan fan = package_waves(constants, scheme.solver, left, right, normal, NULL);
  return package_flux(constants, scheme.solver, left, right, normal, fan);
}

/* An offset along an axis, or 0 if it lies past `reach`, where there may be no memory. */
KERNEL_FN int within(int offset, int reach) {
  return offset < -reach || offset > reach ? 0 : offset;
}

KERNEL_FN double cell_width(const Tile *tile, int d) {
  return tile->args->pass.root_width[d] / tile_scale(tile);
}

/* Exchanges the x and y components if d is 1, so that both directions run the same instructions. */
KERNEL_FN int turned(int v, int d) {
  return v == VECTOR_X ? v + d : (v == VECTOR_X + 1 ? v - d : v);
}

KERNEL_FN CoreFaces shared_faces(const Tile *tile, Scheme scheme, int cell, int d) {
  const int step = d ? tile->args->pitch : 1, reach = stencil_radius(scheme.reconstruction) - 1;
  Core w[STENCIL];
  UNROLL
  for (int n = 0; n < STENCIL; n++) {
    const double *from = tile->primitives + cell + within(n - MIDDLE, reach) * step;
    UNROLL
    for (int v = 0; v < CORE_VARS; v++) w[n].q[v] = from[turned(v, d) * tile->args->plane];
  }
  return reconstruct_core(scheme.reconstruction, w, d ? cell_width(tile, 1) : cell_width(tile, 0));
}

KERNEL_FN void solve_plane(const Tile *tile, Team team, Scheme scheme) {
  const TiledArgs *args = tile->args;
  const int y_faces = args->pass.layout.ndim > 1 ? tile->size[0] * (tile->size[1] + 1) : 0;
  TEAM_FOR (team, face, tile->x_faces + y_faces) {
    const int d = face >= tile->x_faces, step = d ? args->pitch : 1;
    const int n = face - d * tile->x_faces, row_length = tile->size[0] + 1 - d;
    const int cell = n + n / row_length * (args->pitch - row_length); /* above the face */
    const Flux flux = solve(tile, scheme, shared_faces(tile, scheme, cell - step, d).upper,
                            shared_faces(tile, scheme, cell, d).lower, VECTOR_X);
    UNROLL
    for (int v = 0; v < FLUX_TERMS; v++)
      tile->fluxes[face + turned(v, d) * args->faces] = flux.q[v];
  }
}

/* Readies a column for climb() from plane k, which lies below the tile. */
KERNEL_FN void start_column(const Tile *tile, Scheme scheme, Column *column, int i, int j, int k) {
  const int reach = stencil_radius(scheme.reconstruction) - 1;
  UNROLL
  for (int n = 0; n < STENCIL; n++)
    column->cells[n] = read_primitives(tile, i, j, k + within(n - MIDDLE, reach));
  column->top = reconstruct_core(scheme.reconstruction, column->cells, cell_width(tile, 2)).upper;
}

/* Moves a column from plane k to plane k + 1. */
KERNEL_FN void climb(const Tile *tile, Scheme scheme, Column *column, int i, int j, int k) {
  const int reach = stencil_radius(scheme.reconstruction) - 1;
  UNROLL
  for (int n = 0; n < STENCIL - 1; n++) column->cells[n] = column->cells[n + 1];
  column->cells[MIDDLE + reach] = read_primitives(tile, i, j, k + 1 + reach);
  const CoreFaces faces =
      reconstruct_core(scheme.reconstruction, column->cells, cell_width(tile, 2));
  column->below = solve(tile, scheme, column->top, faces.lower, VECTOR_X + 2);
  column->top = faces.upper;
}

/* Where variable 0 of the flux through a cell's face is to be saved, or NULL. */
KERNEL_FN double *saved_flux(const Tile *tile, int d, int side, int i, int j, int k) {
  const int *cells = tile->args->pass.layout.cells;
  const int at[3] = {tile->at[0] + i, tile->at[1] + j, k};
  if (at[d] != side * (cells[d] - 1)) return NULL;
  double *face = tile->args->stage.saved[tile->member->slot].faces[2 * d + side];
  const int first = face_first_axis(d), second = face_second_axis(d);
  return face ? face + at[first] + at[second] * cells[first] : NULL;
}

KERNEL_FN double flux_weight(const Tile *tile, int d) {
  return tile_scale(tile) * tile->args->stage.dt_over_dx[d];
}

/* A variable's value before the fluxes are added. */
KERNEL_FN double starting_value(const TiledArgs *args, const double *value) {
  const double base = value[args->stage.base], in_weight = args->stage.in_weight;
  return in_weight != 0 ? stage_blend(base, value[args->pass.offset], in_weight) : base;
}

/* Adds one direction to a cell's carried variables; the first also starts them. There may be too
 * many for shared memory, so they are read through the cache. */
KERNEL_FN void carry(const Tile *tile, Scheme scheme, int d, int i, int j, int k, Flux core_below,
                     Flux core_above) {
  const TiledArgs *args = tile->args;
  const Layout *layout = &args->pass.layout;
  const int face_cells = layout_face_cells(layout, d);
  const double weight = flux_weight(tile, d);
  double *cell = cell_address(tile, i, j, k);
  double *saved[2] = {saved_flux(tile, d, 0, i, j, k), saved_flux(tile, d, 1, i, j, k)};
  int offsets[STENCIL + 2];
  double scales[STENCIL + 2], q[STENCIL + 2];
  UNROLL
  for (int n = 0; n < STENCIL + 2; n++) {
    offsets[n] = within(n - MIDDLE - 1, stencil_radius(scheme.reconstruction)) * layout->stride[d];
    scales[n] = read_input(args, cell + offsets[n]).scale;
  }
  for (ptrdiff_t v = CORE_VARS; v < layout->nvar; v++) {
    double *value = cell + v * layout->var_stride;
    UNROLL
    for (int n = 0; n < STENCIL + 2; n++) q[n] = value[args->pass.offset + offsets[n]] * scales[n];
    Faces faces[3];
    UNROLL
    for (int n = 0; n < 3; n++)
      faces[n] = reconstruct(scheme.reconstruction, q + n, cell_width(tile, d), false);
    const double below = package_carry(core_below, faces[0].upper, faces[1].lower);
    const double above = package_carry(core_above, faces[1].upper, faces[2].lower);
    if (saved[0]) saved[0][v * face_cells] = below;
    if (saved[1]) saved[1][v * face_cells] = above;
    const double start = d == 0 ? starting_value(args, value) : value[args->stage.out];
    value[args->stage.out] = start + weight * (below - above);
  }
}

/* Adds the fluxes through a cell's two faces across `d` to its change. */
KERNEL_FN void add_fluxes(const Tile *tile, Scheme scheme, int d, int i, int j, int k, Flux below,
                          Flux above, Core *change) {
  const Layout *layout = &tile->args->pass.layout;
  const double weight = flux_weight(tile, d);
  UNROLL
  for (int v = 0; v < CORE_VARS; v++) change->q[v] += weight * (below.q[v] - above.q[v]);
  UNROLL
  for (int side = 0; side < 2; side++) {
    double *saved = saved_flux(tile, d, side, i, j, k);
    if (saved)
      lanes_store(saved, layout_face_cells(layout, d), side ? above.q : below.q, CORE_VARS);
  }
  if (layout->nvar > CORE_VARS) carry(tile, scheme, d, i, j, k, below, above);
}

KERNEL_FN void update_cell(const Tile *tile, Scheme scheme, int i, int j, int k, Flux z_below,
                           Flux z_above) {
  const Layout *layout = &tile->args->pass.layout;
  const int columns = tile->size[0], faces = tile->args->faces;
  const double *x = tile->fluxes + i + j * (columns + 1);
  const double *y = tile->fluxes + tile->x_faces + i + j * columns;
  Core change = {{0}};
  add_fluxes(tile, scheme, 0, i, j, k, flux_load(x, faces), flux_load(x + 1, faces), &change);
  if (layout->ndim > 1)
    add_fluxes(tile, scheme, 1, i, j, k, flux_load(y, faces), flux_load(y + columns, faces),
               &change);
  if (layout->ndim > 2) add_fluxes(tile, scheme, 2, i, j, k, z_below, z_above, &change);
  /* All loads come before the stores, which may be to the same addresses. */
  double *cell = cell_address(tile, i, j, k);
  UNROLL
  for (int v = 0; v < CORE_VARS; v++)
    change.q[v] += starting_value(tile->args, cell + (ptrdiff_t)v * layout->var_stride);
  lanes_store(cell + tile->args->stage.out, layout->var_stride, change.q, CORE_VARS);
}

KERNEL_FN void check_cell(const Tile *tile, Core w, int i, int j, int k) {
  const TiledArgs *args = tile->args;
  if (args->stage.faults.stages_done > 0 && package_is_invalid(w))
    fault_record(args->stage.faults, 1, tile->member->local, &args->pass.layout, tile->at[0] + i,
                 tile->at[1] + j, k);
}

/* Comes between the steps of the march. Their offsets and constants do not all fit in registers. */
KERNEL_FN void free_registers(Tile *tile, Team *team, int *i, int *j) {
  tile->args = (const TiledArgs *)kernel_args_anew(tile->args);
  team->thread = index_anew(team->thread);
  *i = index_anew(*i);
  *j = index_anew(*j);
}

KERNEL_FN void march(const TiledArgs *args, Team team, int solver, Reconstruction reconstruction) {
  const Scheme scheme = {solver, reconstruction};
  Tile tile = find_tile(args, team, stencil_radius(reconstruction));
  int j = team.thread / tile.size[0], i = team.thread - j * tile.size[0];
  const bool climbs = args->pass.layout.ndim > 2, has_column = j < tile.size[1];
  Column column = {{{{0}}}, {{0}}, {{0}}};
  if (has_column && climbs) start_column(&tile, scheme, &column, i, j, tile.at[2] - 1);
  if (has_column && !climbs) column.cells[MIDDLE] = read_primitives(&tile, i, j, 0);
  for (int k = tile.at[2] - climbs; k < tile.at[2] + tile.size[2]; k++) {
    free_registers(&tile, &team, &i, &j);
    const bool inside = k >= tile.at[2];
    if (inside) {
      if (has_column) {
        check_cell(&tile, column.cells[MIDDLE], i, j, k);
        share_cell(&tile, i, j, column.cells[MIDDLE]);
      }
      share_rim(&tile, team, scheme, k);
      team_barrier(team); /* the primitives are there, and the last plane's fluxes are used up */
      free_registers(&tile, &team, &i, &j);
      solve_plane(&tile, team, scheme);
      team_barrier(team); /* the fluxes are there, and the primitives are used up */
    }
    if (!has_column) continue;
    const Flux below = column.below;
    free_registers(&tile, &team, &i, &j);
    if (climbs) climb(&tile, scheme, &column, i, j, k);
    free_registers(&tile, &team, &i, &j);
    if (inside) update_cell(&tile, scheme, i, j, k, below, column.below);
  }
}

/* A kernel for each scheme, so that each takes only the registers it needs. */
#define STAGE_KERNEL(name, solver, reconstruction)                                                 \
  BOUNDED_KERNEL(name, TiledArgs, TILE_CELLS, 3) { march(args, team, solver, reconstruction); }

PACKAGE_SCHEMES(STAGE_KERNEL)

#define CHOOSE_KERNEL(name, its_solver, its_reconstruction)                                        \
  if (scheme.solver == (its_solver) && scheme.reconstruction == (its_reconstruction)) kernel = name;

static void launch_stage(Pass pass, const void *constants, const Stage *stage) {
  const Scheme scheme = stage->scheme;
  const int *cells = pass.layout.cells, rim = stencil_radius(scheme.reconstruction);
  const bool has_y = pass.layout.ndim > 1;
  TiledArgs args = {pass, *(const Constants *)constants, *stage, {0}, {0}, 0, 0, 0};
  args.size[0] = even_share(cells[0], has_y ? TILE_SIDE : TILE_CELLS);
  args.size[1] = even_share(cells[1], int_min(TILE_SIDE, TILE_CELLS / args.size[0]));
  args.size[2] = even_share(cells[2], TILE_PLANES);
  for (int d = 0; d < 3; d++) args.count[d] = ceil_div(cells[d], args.size[d]);
  args.pitch = args.size[0] + 2 * rim;
  args.plane = args.pitch * (args.size[1] + has_y * 2 * rim);
  args.faces = (args.size[0] + 1) * args.size[1] + has_y * args.size[0] * (args.size[1] + 1);
  Kernel *kernel = NULL;
  PACKAGE_SCHEMES(CHOOSE_KERNEL)
  pass_run(&args.pass, kernel,
           launch_shape(args.count[0] * args.count[1] * args.count[2],
                        team_threads(args.size[0] * args.size[1]),
                        (size_t)CORE_VARS * args.plane + (size_t)FLUX_TERMS * args.faces));
}

#endif
