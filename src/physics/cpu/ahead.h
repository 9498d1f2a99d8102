/* Lists the cache lines that a strip of the CPU's stage will soon need, for its loops to
 * fetch: see pace.h. Without that, a stage takes up to a third longer. */
#ifndef STOA_PHYSICS_CPU_AHEAD_H
#define STOA_PHYSICS_CPU_AHEAD_H

#include "physics/cpu/tile.h"

/* A plane of a register, in this block or the next, whose planes follow this one's. */
typedef struct {
  const double *data;
  const Beside *beside;
  int k;
} Later;

KERNEL_FN Later later_plane(const Tile *tile, int k, ptrdiff_t offset) {
  if (k < tile->size[2]) return (Later){tile->block.data + offset, tile->beside, k};
  return (Later){tile->next_data + offset, tile->next_beside, k - tile->size[2]};
}

/* So many `columns` and `rows` of one sector, from (i, j) of the strip and `dk` planes up. */
KERNEL_FN void list_rows(Tile *tile, Later plane, int i, int j, int dk, int columns, int rows) {
  i += tile->at[0], j += tile->at[1] + tile->j;
  const Sector *sector = beside_sector(plane.beside, &tile->args->pass.layout, i, j, plane.k + dk);
  const double *first = plane.data + sector_offset(sector, i, j, plane.k + dk);
  const int stride = sector->y_stride;
  if (stride < columns + LINE)
    stream_add(&tile->ahead, first, ceil_div(rows * stride, LINE), LINE);
  else
    for (int n = 0; n < columns; n += LINE) stream_add(&tile->ahead, first + n, rows, stride);
}

/* Lists what the strip will write, and then what it will convert of the next plane. Lines that
 * come earlier than that crowd the scratch out of the cache. Only the steps that
 * update a plane have the time to fetch, so the planes of ghosts go with those near them. */
KERNEL_FN void list_ahead(Tile *tile) {
  tile->ahead.count = 0;
  if (tile->k < 1) return;
  const int rim = tile->most.radius, columns = tile->size[0], rows = tile->rows;
  const Later in = later_plane(tile, tile->k + rim, tile->args->pass.offset);
  list_rows(tile, later_plane(tile, tile->k - 1, tile->args->stage.out), 0, 0, 0, columns, rows);
  list_rows(tile, in, -1, 0, 0, 1, rows);
  list_rows(tile, in, columns, 0, 0, 1, rows);
  if (in.k < rim) list_rows(tile, in, 0, 0, -rim, columns, rows);
  if (in.k >= tile->size[2] - rim) list_rows(tile, in, 0, 0, rim, columns, rows);
  list_rows(tile, in, 0, 0, 0, columns, rows);
  if (tile->j == 0) list_rows(tile, in, 0, -rim, 0, columns, rim);
  if (tile->j + rows == tile->size[1]) list_rows(tile, in, 0, rows, 0, columns, rim);
}

/* About how many turns the loops of a strip take, for the core or for another variable. */
KERNEL_FN int turns_of(const Tile *tile, int v) {
  const int cells = tile->rows * tile->width / LANES, faces = 2 * cells + line_length(tile) / LANES;
  const Reconstruction kind = tile->args->stage.scheme.reconstruction;
  const int halves = v ? 1 : (kind == RECONSTRUCT_PLM ? 2 : CORE_VARS);
  return faces * (v ? 1 : 2) + (kind == RECONSTRUCT_DC ? 0 : faces * halves / 2);
}

#endif
