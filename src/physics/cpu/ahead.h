/* Lists the cache lines that a strip of the CPU's stage will need some planes later, for its loops
 * to fetch: see pace.h. Without that, a stage takes a third longer. */
#ifndef STOA_PHYSICS_CPU_AHEAD_H
#define STOA_PHYSICS_CPU_AHEAD_H

#include "physics/cpu/tile.h"

KERNEL_FN void list_rows(Tile *tile, const double *first, int rows) {
  const int stride = tile->args->pass.layout.stride[1], pitch = tile->most.pitch;
  if (stride <= pitch + LINE)
    stream_add(&tile->ahead, first, ceil_div(rows * stride, LINE) + 1, LINE);
  else
    for (; rows > 0; rows--, first += stride)
      stream_add(&tile->ahead, first, ceil_div(pitch, LINE) + 1, LINE);
}

/* The strip in interior plane k, where the next block's planes follow this one's. */
typedef struct {
  const Beside *beside;
  int k;
  ptrdiff_t at;
} Later;

KERNEL_FN Later later_plane(const Tile *tile, int k, ptrdiff_t offset) {
  const bool own = k < tile->size[2];
  if (!own) k -= tile->size[2];
  return (Later){
      own ? tile->beside : tile->next_beside, k,
      offset + layout_offset(&tile->args->pass.layout, tile->at[0], tile->at[1] + tile->j, k)};
}

/* Lists what the strip will convert two planes on, and write one plane on. Only the steps that
 * update a plane have the time to fetch, so the planes of ghosts go with those near them. */
KERNEL_FN void list_ahead(Tile *tile) {
  tile->ahead.count = 0;
  if (tile->k < 1) return;
  const Layout *layout = &tile->args->pass.layout;
  const int rim = tile->most.radius, rows = tile->rows;
  const ptrdiff_t stride = layout->stride[1], depth = (ptrdiff_t)rim * layout->stride[2];
  const Later in = later_plane(tile, tile->k + rim + 1, tile->args->pass.offset);
  if (in.k < rim) list_rows(tile, beside_at(in.beside, 0, 0, -1) + in.at - depth, rows);
  if (in.k >= tile->size[2] - rim)
    list_rows(tile, beside_at(in.beside, 0, 0, 1) + in.at + depth, rows);
  list_rows(tile, beside_at(in.beside, 0, 0, 0) + in.at - rim, rows);
  if (tile->j == 0) list_rows(tile, beside_at(in.beside, 0, -1, 0) + in.at - rim * stride, rim);
  if (tile->j + rows == tile->size[1])
    list_rows(tile, beside_at(in.beside, 0, 1, 0) + in.at + rows * stride, rim);
  /* A line's first vector straddles two cache lines, and its last may reach the next row. */
  stream_add(&tile->ahead, beside_at(in.beside, -1, 0, 0) + in.at + 1, tile->j == 0, 0);
  stream_add(&tile->ahead, beside_at(in.beside, -1, 0, 0) + in.at - 1, rows + 1, stride);
  stream_add(&tile->ahead, beside_at(in.beside, 1, 0, 0) + in.at + tile->size[0], rows, stride);
  const Later out = later_plane(tile, tile->k, tile->args->stage.out);
  list_rows(tile, beside_at(out.beside, 0, 0, 0) + out.at, rows);
}

/* About how many turns the loops of a strip take, for the core or for another variable. */
KERNEL_FN int turns_of(const Tile *tile, int v) {
  const int cells = tile->rows * tile->width / LANES, faces = 2 * cells + line_length(tile) / LANES;
  const Reconstruction kind = tile->args->stage.scheme.reconstruction;
  const int halves = v ? 1 : (kind == RECONSTRUCT_PLM ? 2 : CORE_VARS);
  return cells + faces * (v ? 1 : 2) + (kind == RECONSTRUCT_DC ? 0 : faces * halves / 2);
}

#endif
