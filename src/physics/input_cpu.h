/* How the CPU's march takes in a block and its neighbours: part of march_cpu.h. */
#ifndef STOA_PHYSICS_INPUT_CPU_H
#define STOA_PHYSICS_INPUT_CPU_H

#include "physics/tile_cpu.h"

/* Cells of a block, and where their primitives go. */
typedef struct {
  const double *from;
  double *to;
  int length, rows;
  int place; /* of the first among the tile's `columns`; negative if no ghost along x is wanted */
} Rows;

/* Which lanes of a vector are ghosts along x, and the pointers that reach them. */
typedef struct {
  LaneMask lower, upper;
  const double *below, *above;
} Ends;

KERNEL_FN Lane load_with_ends(const double *at, const Ends *ends, ptrdiff_t n) {
  if (!ends) return lane_load(at + n);
  return lane_select(ends->lower, lane_load(ends->below + n),
                     lane_select(ends->upper, lane_load(ends->above + n), lane_load(at + n)));
}

KERNEL_FN void convert_vector(const Constants *constants, const Layout *layout, const double *from,
                              const Ends *ends, double *to, bool floors, bool with_terms) {
  const ptrdiff_t var_stride = layout->var_stride;
  Core u;
  UNROLL
  for (int v = 0; v < CORE_VARS; v++) u.q[v] = load_with_ends(from, ends, v * var_stride);
  const Cell cell = package_cell(constants, u, floors);
  lanes_store(to, PLANE, cell.primitive.q, CORE_VARS);
  if (with_terms) lanes_store(to + TERMS, PLANE, cell.terms, 2);
  for (int v = CORE_VARS; v < layout->nvar; v++)
    lane_store(to + planes(v), load_with_ends(from, ends, v * var_stride) * cell.scale);
}

KERNEL_FN void convert_rows(const Tile *tile, Rows rows, bool floors, bool with_terms) {
  const Constants constants = tile->args->constants;
  const Layout layout = tile->args->pass.layout;
  const int pitch = tile->most.pitch, rim = tile->most.rim,
            last_inside = rim + tile->size[0] - LANES;
  const ptrdiff_t to_below = beside_at(tile->beside, -1, 0, 0) - tile->block.data;
  const ptrdiff_t to_above = beside_at(tile->beside, 1, 0, 0) - tile->block.data;
  for (; rows.rows > 0; rows.rows--, rows.from += layout.stride[1], rows.to += pitch)
    for (int n = 0, place = rows.place; n < rows.length; n += LANES) {
      const double *from = opaque(rows.from + n);
      if (place < 0) {
        convert_vector(&constants, &layout, from, NULL, rows.to + n, floors, with_terms);
        continue;
      }
      while (place >= pitch) place -= pitch;
      if (place < rim || place > last_inside) {
        /* A neighbour that has no lane here may not have this line in cache. */
        const Lane columns = lane_load(tile->columns + place);
        const Ends ends = {columns < 0.0, columns >= (double)layout.cells[0],
                           opaque(place < rim || place + LANES > pitch ? from + to_below : from),
                           opaque(place > last_inside ? from + to_above : from)};
        convert_vector(&constants, &layout, from, &ends, rows.to + n, floors, with_terms);
      } else {
        convert_vector(&constants, &layout, from, NULL, rows.to + n, floors, with_terms);
      }
      place += LANES;
    }
}

NOINLINE static void convert_parts(const Tile *tile, const Rows *parts, const Rows *end) {
  if (tile->args->constants.has_floors)
    for (; parts < end; parts++) convert_rows(tile, *parts, true, tile->most.shares_terms);
  else if (tile->most.shares_terms)
    for (; parts < end; parts++) convert_rows(tile, *parts, false, true);
  else
    for (; parts < end; parts++) convert_rows(tile, *parts, false, false);
}

/* Converts rows j <= row < end of plane k + `dk` to primitives, and as far out of the tile as the
 * stencil reads. Rows go in order, since each may run over into the next. */
KERNEL_FN void convert(Tile *tile, int dk, int j, int end) {
  const Pass *pass = &tile->args->pass;
  const Layout *layout = &pass->layout;
  const int k = tile->k + dk, pitch = tile->most.pitch, stride = layout->stride[1];
  const bool interior = k >= 0 && k < tile->size[2];
  const int rim_x = interior * tile->most.radius, rim_y = layout->ndim > 1 ? rim_x : 0;
  const ptrdiff_t plane = pass->offset + layout_offset(layout, tile->at[0], tile->at[1], k);
  const double *from = holder_of(tile, k) + plane;
  double *to = tile->primitives[MIDDLE + dk];
  const int top = layout->cells[1] - tile->at[1];
  if (j == 0) j -= rim_y;
  if (end == tile->size[1]) end += rim_y;
  Rows parts[4], *part = parts;
  /* Rows beyond the block, which a neighbour may hold. */
  const int below = GREATER(0, -tile->at[1] - j), above = GREATER(0, end - top);
  if (below)
    *part++ = (Rows){beside_at(tile->beside, 0, -1, 0) + plane + j * stride, to + j * pitch,
                     tile->size[0], below, -1};
  j += below, end -= above;
  const int place = tile->most.rim - rim_x;
  if (interior && stride == pitch) { /* one line, in aligned vectors */
    const int start = j * pitch - rim_x, last = (end - 1) * pitch + tile->size[0] + rim_x;
    if (tile->converted < start) {
      tile->converted = (start + LANES) & -LANES;
      *part++ = (Rows){from + start, to + start, 1, 1, place};
    }
    const int first = tile->converted;
    *part++ = (Rows){from + first, to + first, last - first, 1, place + first - start};
    tile->converted = whole_vectors(last);
  } else {
    *part++ = (Rows){from + j * stride - rim_x, to + j * pitch - rim_x, tile->size[0] + 2 * rim_x,
                     end - j, interior ? place : -1};
  }
  if (above)
    *part++ = (Rows){beside_at(tile->beside, 0, 1, 0) + plane + top * stride, to + top * pitch,
                     tile->size[0], above, -1};
  convert_parts(tile, parts, part);
}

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

#endif
