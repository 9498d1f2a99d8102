/* The first step of the CPU's stage: turns rows of a block, and of the neighbours that hold its
 * ghosts, into a plane of primitives in the tile's ring. */
#ifndef STOA_PHYSICS_CPU_CONVERT_H
#define STOA_PHYSICS_CPU_CONVERT_H

#include "device/launch.h"
#include "physics/cpu/tile.h"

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
  const double *from = beside_at(tile->beside, 0, 0, beside_side(layout, 2, k)) + plane;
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

#endif
