/* The first step of the CPU's stage: turns rows of a block, and of the neighbours that hold its
 * ghosts, into a plane of primitives in the tile's ring. */
#ifndef STOA_PHYSICS_CPU_CONVERT_H
#define STOA_PHYSICS_CPU_CONVERT_H

#include "device/launch.h"
#include "physics/cpu/tile.h"

/* By `pairs`, as lane_load_pairs() takes them; or if that is NULL, in a line from `from`. */
KERNEL_FN Lane load_cells(const double *from, const double *const *pairs, ptrdiff_t n) {
  return pairs ? lane_load_pairs(pairs, n) : lane_load(from + n);
}

KERNEL_FN void convert_vector(const Constants *constants, const Layout *layout, const double *from,
                              const double *const *pairs, double *to, bool floors,
                              bool with_terms) {
  const ptrdiff_t var_stride = layout->var_stride;
  Core u;
  UNROLL
  for (int v = 0; v < CORE_VARS; v++) u.q[v] = load_cells(from, pairs, v * var_stride);
  const Cell cell = package_cell(constants, u, floors);
  lanes_store(to, PLANE, cell.primitive.q, CORE_VARS);
  if (with_terms) lanes_store(to + TERMS, PLANE, cell.terms, 2);
  for (int v = CORE_VARS; v < layout->nvar; v++)
    lane_store(to + planes(v), load_cells(from, pairs, v * var_stride) * cell.scale);
}

/* Cell (i, j, k) of the input, where i and j count from the tile's corner; and its rows' stride. */
KERNEL_FN const double *input_at(const Tile *tile, int i, int j, int k, ptrdiff_t *stride) {
  const Pass *pass = &tile->args->pass;
  i += tile->at[0], j += tile->at[1];
  const Sector *sector = beside_sector(tile->beside, &pass->layout, i, j, k);
  *stride = sector->y_stride;
  return tile->block.data + pass->offset + sector_offset(sector, i, j, k);
}

/* Rows j <= row < end of plane k + `dk`, which lie in one sector. In the interior, the rims of two
 * rows meet between them, and are converted together: `upper` and `lower` are indexed by the place
 * in that gap. A rim may be a cell wider than the ghosts, and a vector wider than the gap repeats
 * it. */
KERNEL_FN void convert_rows(const Tile *tile, int dk, int j, int end, bool rims, bool floors,
                            bool with_terms) {
  const Constants constants = tile->args->constants;
  const Layout layout = tile->args->pass.layout;
  const ptrdiff_t length = tile->size[0], pitch = tile->pitch, rim = tile->most.rim;
  const int k = tile->k + dk, last = layout.cells[1] - tile->at[1] - 1;
  ptrdiff_t stride = 0, lower_stride = 0, upper_stride = 0;
  const double *from = input_at(tile, 0, j, k, &stride);
  const double *lower = rims ? input_at(tile, -1, j, k, &lower_stride) + 1 - 2 * rim : from;
  const double *upper = rims ? input_at(tile, tile->size[0], j, k, &upper_stride) : from;
  double *to = tile->primitives[MIDDLE + dk] + j * pitch;
  /* A strip leaves off with the lower rim of the next. */
  for (int row = j - (rims && j <= 0); row < end; row++) {
    if (row >= j) {
      for (ptrdiff_t n = 0; n < length; n += LANES)
        convert_vector(&constants, &layout, opaque(from + n), NULL, to + n, floors, with_terms);
      from += stride, to += pitch;
      if (row < last) lower += lower_stride;
      if (row > j) upper += upper_stride;
    }
    for (ptrdiff_t n = 0; n < 2 * rim && rims; n += LANES) {
      const double *pairs[LANE_PAIRS];
      UNROLL
      for (int p = 0; p < LANE_PAIRS; p++) {
        const ptrdiff_t at = (n + p + p) & (2 * rim - 1);
        pairs[p] = opaque((at < rim ? upper : lower) + at);
      }
      convert_vector(&constants, &layout, NULL, pairs, to + n - 2 * rim, floors, with_terms);
    }
  }
}

/* Rows go in order, since each may run over into the next. */
KERNEL_FN void convert_sectors(const Tile *tile, int dk, int j, int end, bool floors,
                               bool with_terms) {
  const Layout *layout = &tile->args->pass.layout;
  const int k = tile->k + dk, bottom = -tile->at[1], top = bottom + layout->cells[1];
  const bool interior = k >= 0 && k < tile->size[2];
  const int rim_y = interior && layout->ndim > 1 ? tile->most.radius : 0;
  if (j == 0) j -= rim_y;
  if (end == tile->size[1]) end += rim_y;
  while (j < end) {
    const int stop = j < bottom ? bottom : (j < top ? int_min(top, end) : end);
    convert_rows(tile, dk, j, stop, interior && j >= bottom && j < top, floors, with_terms);
    j = stop;
  }
}

/* Converts rows j <= row < end of plane k + `dk` to primitives, and as far out of the tile as the
 * stencil reads. */
NOINLINE static void convert(const Tile *tile, int dk, int j, int end) {
  if (tile->args->constants.has_floors)
    convert_sectors(tile, dk, j, end, true, tile->most.shares_terms);
  else if (tile->most.shares_terms)
    convert_sectors(tile, dk, j, end, false, true);
  else
    convert_sectors(tile, dk, j, end, false, false);
}

#endif
