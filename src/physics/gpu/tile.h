/* The part of a block that one team marches through, and where its cells lie in shared memory: part
 * of march.h. The tiles depend on a block's shape and on the deck, so results do not depend on
 * what else a rank holds. */
#ifndef STOA_PHYSICS_GPU_TILE_H
#define STOA_PHYSICS_GPU_TILE_H

#include "device/launch.h"
#include "physics/pointwise.h"
#include "physics/reconstruct.h"

/* A team takes this many carried variables. More go to other teams, which solve the core again. */
enum { CARRIED_BATCH = 16 };

typedef struct {
  Pass pass;
  Constants constants;
  Stage stage;
  int size[3], count[3]; /* of tiles; a block's last may be smaller */
  int batches;
  int cells, lines; /* in a whole tile's plane; its rows and, if there is a y, its columns */
} TiledArgs;

typedef struct {
  const TiledArgs *args;
  Scheme scheme; /* a constant wherever these functions are inlined */
  int radius;
  int item, batch; /* in the launch's blocks, and in the carried variables */
  int at[3], size[3];
  double *data; /* the block's */
  const Beside *beside;
  double scale;   /* of the block's level */
  unsigned saves; /* bit 2 d + side, if the tile touches that face and must save its fluxes */
  double *shared;
} Tile;

KERNEL_FN double *const *saved_faces(const Tile *tile) {
  return tile->args->stage.saved[pass_member(&tile->args->pass, tile->item)->slot].faces;
}

KERNEL_FN Tile find_tile(const TiledArgs *args, Team team, Scheme scheme) {
  const Layout *layout = &args->pass.layout;
  Tile tile;
  tile.args = args;
  tile.scheme = scheme;
  tile.radius = stencil_radius(scheme.reconstruction);
  tile.shared = team.shared;
  tile.batch = team.group % args->batches;
  tile.item = team.group / args->batches;
  UNROLL
  for (int d = 0; d < 3; d++) {
    tile.at[d] = tile.item % args->count[d] * args->size[d];
    tile.size[d] = int_min(args->size[d], layout->cells[d] - tile.at[d]);
    tile.item /= args->count[d];
  }
  const BlockRef block = pass_block(&args->pass, tile.item);
  tile.data = in_device_memory(block.data);
  tile.beside = &args->stage.beside[block.slot];
  tile.scale = level_scale(block.level);
  tile.saves = 0;
  UNROLL
  for (int face = 0; face < 6; face++) {
    const int d = face / 2;
    const bool touches = face % 2 ? tile.at[d] + tile.size[d] == layout->cells[d] : tile.at[d] == 0;
    if (touches && saved_faces(&tile)[face]) tile.saves |= 1U << face;
  }
  return tile;
}

/* i and j count from the tile's corner, and k from the block's. */
KERNEL_FN double *cell_address(const Tile *tile, int i, int j, int k) {
  return tile->data + layout_offset(&tile->args->pass.layout, tile->at[0] + i, tile->at[1] + j, k);
}

/* Likewise, for a cell of the input that may be a ghost. */
KERNEL_FN const double *input_address(const Tile *tile, int i, int j, int k) {
  const Pass *pass = &tile->args->pass;
  return tile->data + pass->offset +
         beside_offset(tile->beside, &pass->layout, tile->at[0] + i, tile->at[1] + j, k);
}

KERNEL_FN Core load_input(const Tile *tile, const double *cell) {
  return core_load(cell, tile->args->pass.layout.var_stride);
}

KERNEL_FN Cell convert(const Tile *tile, Core conserved) {
  return package_cell(&tile->args->constants, conserved, tile->args->constants.has_floors);
}

/* Stencil point `n`'s offset from the middle, or 0 if it is not read: there may be no memory. */
KERNEL_FN int stencil_offset(const Tile *tile, int n) {
  return n - MIDDLE <= -tile->radius || n - MIDDLE >= tile->radius ? 0 : n - MIDDLE;
}

KERNEL_FN double cell_width(const Tile *tile, int d) {
  const double *widths = tile->args->pass.root_width;
  return lane_over(d == 0 ? widths[0] : (d == 1 ? widths[1] : widths[2]), tile->scale);
}

/* A variable's new value, from its base and its change as it would be on the root level. */
KERNEL_FN double updated(const Tile *tile, const double *value, double base, double change) {
  const double in_weight = tile->args->stage.in_weight;
  if (in_weight != 0) base = stage_blend(base, value[tile->args->pass.offset], in_weight);
  return base + tile->scale * change;
}

/* Cell `p` of a row (d = 0) or a column (d = 1) of the tile's plane. Those before 0, and from the
 * line's length on, are the rim. */
typedef struct {
  int d, line, p;
} Place;

KERNEL_FN int line_length(const Tile *tile, int d) { return d ? tile->size[1] : tile->size[0]; }

KERNEL_FN Place moved(Place place, int p) {
  place.p = p;
  return place;
}

KERNEL_FN const double *place_address(const Tile *tile, Place place, int k) {
  return input_address(tile, place.d ? place.line : place.p, place.d ? place.p : place.line, k);
}

/* Shared memory has a slot for each cell of the plane, then for each layer of the rim. There are
 * none for corners, which may not be valid. */
KERNEL_FN int inner_slot(const Tile *tile, Place place) {
  const int pitch = tile->args->size[0];
  return place.d ? place.line + place.p * pitch : place.p + place.line * pitch;
}

KERNEL_FN int rim_slot(const Tile *tile, Place place) {
  const TiledArgs *args = tile->args;
  const int layer = tile->radius + place.p - (place.p < 0 ? 0 : line_length(tile, place.d));
  return args->cells + layer * args->lines + place.d * args->size[1] + place.line;
}

KERNEL_FN int slot(const Tile *tile, Place place) {
  const bool inner = (unsigned)place.p < (unsigned)line_length(tile, place.d);
  return inner ? inner_slot(tile, place) : rim_slot(tile, place);
}

/* The rim's cells, from the inside out; in each layer, all the lines' upper ends come first, so
 * that one warp has them. `line` is negative if the tile has no such cell. */
KERNEL_FN Place rim_place(const Tile *tile, int n) {
  const TiledArgs *args = tile->args;
  const int layer = (int)((unsigned)n / (unsigned)args->lines), line = n - layer * args->lines;
  const int d = line >= args->size[1], depth = layer / 2;
  Place place = {d, line - d * args->size[1],
                 layer % 2 ? -1 - depth : line_length(tile, d) + depth};
  if (depth >= tile->radius || place.line >= line_length(tile, !d)) place.line = -1;
  return place;
}

/* The cells of a rim that has more than the team has threads. The inner loop runs at most once. */
// NOLINTBEGIN(bugprone-macro-parentheses): `place` is a declared name
#define FOR_REST_OF_RIM(tile, team, place)                                                         \
  KEEP_LOOP                                                                                        \
  for (int rim_cell = (team).thread + (team).threads;                                              \
       (tile)->radius > 1 && rim_cell < 2 * (tile)->radius * (tile)->args->lines;                  \
       rim_cell += (team).threads)                                                                 \
    for (Place place = rim_place(tile, rim_cell); place.line >= 0; place.line = -1)
// NOLINTEND(bugprone-macro-parentheses)

/* A thread's column of cells, and its first cell of the rim. */
typedef struct {
  int i, j;
  bool has_column;
  Place rim;
} Seat;

KERNEL_FN Seat find_seat(const Tile *tile, Team team) {
  const int j = team.thread / tile->args->size[0], i = team.thread - j * tile->args->size[0];
  const Seat seat = {i, j, i < tile->size[0] && j < tile->size[1], rim_place(tile, team.thread)};
  return seat;
}

KERNEL_FN Place own_place(Seat seat, int d) {
  const Place place = {d, d ? seat.i : seat.j, d ? seat.j : seat.i};
  return place;
}

/* Whether the thread's cell of the rim lies against the tile. */
KERNEL_FN bool ends_line(const Tile *tile, Seat seat) {
  return seat.rim.line >= 0 && (seat.rim.p == -1 || seat.rim.p == line_length(tile, seat.rim.d));
}

/* Where variable 0 of the flux through a cell's face is saved, given that it is. */
KERNEL_FN double *saved_flux(const Tile *tile, int d, int side, int i, int j, int k) {
  const int *cells = tile->args->pass.layout.cells, x = tile->at[0] + i, y = tile->at[1] + j;
  return saved_faces(tile)[2 * d + side] +
         (d == 0 ? y + k * cells[1] : x + (d == 1 ? k : y) * cells[0]);
}

KERNEL_FN bool saves_flux(const Tile *tile, int d, int side, int i, int j, int k) {
  const int at = d == 0 ? i : (d == 1 ? j : k - tile->at[2]);
  return (tile->saves >> (2 * d + side) & 1) && at == side * (tile->size[d] - 1);
}

/* Each side is cut evenly, so that the last tile is not a sliver. */
static TiledArgs cut_into_tiles(Pass pass, const Constants *constants, const Stage *stage) {
  const TeamShapes *most = device_shapes(pass.launcher.device);
  const int *cells = pass.layout.cells, carried = pass.layout.nvar - CORE_VARS;
  const bool has_y = pass.layout.ndim > 1;
  TiledArgs args = {pass, *constants, *stage, {0}, {0}, 0, 0, 0};
  args.size[0] = even_share(cells[0], has_y ? most->tile_width : most->stage_team);
  args.size[1] = even_share(cells[1], int_min(MOST_TILE_SIDE, most->stage_team / args.size[0]));
  args.size[2] = even_share(cells[2], most->tile_planes);
  for (int d = 0; d < 3; d++) args.count[d] = ceil_div(cells[d], args.size[d]);
  args.batches = carried > 0 ? ceil_div(carried, CARRIED_BATCH) : 1;
  args.cells = args.size[0] * args.size[1];
  args.lines = args.size[1] + has_y * args.size[0];
  return args;
}

#endif
