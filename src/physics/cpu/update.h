/* The last steps of the CPU's stage, for one strip: writes the new cells, saves the fluxes at level
 * jumps, and checks the cells that it started from. */
#ifndef STOA_PHYSICS_CPU_UPDATE_H
#define STOA_PHYSICS_CPU_UPDATE_H

#include "device/launch.h"
#include "physics/cpu/tile.h"

/* Saves the fluxes that the strip has on one of the block's faces. */
NOINLINE static void save_face(const Tile *tile, int first, int d, int side) {
  const Layout *layout = &tile->args->pass.layout;
  const int a = face_first_axis(d), b = face_second_axis(d);
  const int at[3] = {tile->at[0], tile->at[1] + tile->j, tile->k - 1};
  const int size[3] = {tile->size[0], tile->rows, 1};
  const ptrdiff_t step[3] = {1, d == 0 ? tile->pitch : tile->width, 0};
  const ptrdiff_t columns = layout->cells[a], cells = layout_face_cells(layout, d);
  const double *from = fluxes_of(tile, first, d) + step[d] * side * size[d];
  double *to = tile->saved[2 * d + side] + first * cells + at[b] * columns + at[a];
  for (int v = 0; v < (first ? 1 : CORE_VARS); v++, from += STRIP, to += cells) {
    if (d < 2) fetch_lines(to + columns, ceil_div(size[a], LINE), LINE); /* the next plane's */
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

/* Updates `count` variables together, from `first` on. One loop takes all the strip's rows, as
 * they are short. */
KERNEL_FN void update_strip(const Tile *tile, int first, int count, int ndim) {
  const Stage *stage = &tile->args->stage;
  const Layout *layout = &tile->args->pass.layout;
  const double scale = level_scale(tile->block.level), in_weight = stage->in_weight;
  const double cx = scale * stage->dt_over_dx[0], cy = scale * stage->dt_over_dx[1],
               cz = scale * stage->dt_over_dx[2];
  const ptrdiff_t var_stride = layout->var_stride, width = tile->width;
  const int vectors = tile->rows * tile->width / LANES;
  double *cells = tile->block.data + first * var_stride +
                  layout_offset(layout, tile->at[0], tile->at[1] + tile->j, tile->k - 1);
  const double *base = cells + stage->base, *in = cells + tile->args->pass.offset;
  double *out = cells + stage->out;
  const double *fx = fluxes_of(tile, first, 0), *fy = fluxes_of(tile, first, 1);
  const double *fz = fluxes_of(tile, first, 2);
  const double *fz_below = tile->below.fluxes + strips(flux_index(first));
  for (ptrdiff_t m = 0, n = 0; m < vectors; m++, n += LANES) {
    const double *x = opaque(fx + tile->in_rows[m]), *y = opaque(fy + n), *y_up = opaque(y + width);
    const double *z = opaque(fz_below + n), *z_up = opaque(fz + n);
    const ptrdiff_t cell = tile->in_block[m];
    Lane change[CORE_VARS], start[CORE_VARS];
    UNROLL
    for (int v = 0; v < count; v++) {
      const ptrdiff_t s = strips(v);
      change[v] = cx * (lane_load(x + s) - lane_load(x + s + 1));
      if (ndim > 1) change[v] += cy * (lane_load(y + s) - lane_load(y_up + s));
      if (ndim > 2) change[v] += cz * (lane_load(z + s) - lane_load(z_up + s));
    }
    lanes_load(start, count, opaque(base + cell), var_stride);
    if (in_weight != 0) {
      UNROLL
      for (int v = 0; v < count; v++)
        start[v] = stage_blend(start[v], lane_load(opaque(in + cell) + v * var_stride), in_weight);
    }
    double *to = (double *)opaque(out + cell);
    const int left = tile->row_left[m];
    UNROLL
    for (int v = 0; v < count; v++)
      lane_store_first(to + v * var_stride, change[v] + start[v], left);
  }
}

KERNEL_FN void update_group(const Tile *tile, int first, int count) {
  const int ndim = tile->args->pass.layout.ndim;
  if (ndim == 3)
    update_strip(tile, first, count, 3);
  else
    update_strip(tile, first, count, ndim);
}

NOINLINE static void update(const Tile *tile, int v) {
  if (v)
    update_group(tile, v, 1);
  else
    update_group(tile, 0, CORE_VARS);
}

KERNEL_FN LaneMask invalid_at(const Tile *tile, const double *w, int i, int row) {
  return package_is_invalid(core_load(w + (i + row * tile->pitch), PLANE)) &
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
                   layout_offset(&tile->args->pass.layout, tile->at[0] + i,
                                 tile->at[1] + tile->j + row, tile->k - 1));
}

#endif
