/* How a vote reads the quantities that the survey stored, in a block and TAGGING_LAYERS around it.
 * Valid in kernels. */
#ifndef STOA_AMR_TAGGED_H
#define STOA_AMR_TAGGED_H

#include "device/lane.h"
#include "device/launch.h"
#include "field/beside.h"

#include <string.h>

/** Borrows everything. tagged_open() readies `count` quantities for tagged_at(), in a region of at
 *  most TAGGED_SPAN rows and planes and one cell around it. The launch has tagged_shared_doubles().
 */
typedef struct {
  const Layout *layout;
  const Beside *beside;
  const double *data;
  ptrdiff_t stride[4]; /* of a copy, along x, y, z and the quantities */
} Tagged;

#ifdef STOA_SIMT

enum { TAGGED_SPAN = 1 << 29 };

KERNEL_FN Tagged tagged_open(Team team, Tagged stored, int count, Region region) {
  return (void)team, (void)count, (void)region, stored;
}

KERNEL_FN Lane tagged_at(Tagged q, ptrdiff_t n, int i, int j, int k) {
  return q.data[n * q.layout->var_stride + beside_offset(q.beside, q.layout, i, j, k)];
}

static inline size_t tagged_shared_doubles(const Layout *layout, int count) {
  return (void)layout, (void)count, 0;
}

#else /* A vector may lie in several sectors, so they are first copied into one array. */

#include "field/shape.h"

enum { TAGGED_SPAN = 34 };

KERNEL_FN Tagged copy_shape(const Layout *layout) {
  Tagged copy = {.layout = layout, .stride = {1, layout->cells[0] + 2 * TAGGING_LAYERS}};
  for (int d = 1; d < 3; d++)
    copy.stride[d + 1] =
        copy.stride[d] * (d < layout->ndim ? int_min(layout->cells[d] + 2, TAGGED_SPAN) + 2 : 1);
  return copy;
}

/* Whole rows of one sector, with their ends from the sectors on either side. */
KERNEL_FN void copy_rows(Tagged from, Region rows, double *to, ptrdiff_t y_stride,
                         ptrdiff_t z_stride) {
  const int nx = rows.size[0], j = rows.at[1];
  const Sector *middle = beside_sector(from.beside, from.layout, 0, j, rows.at[2]);
  const Sector lower = middle[-1], upper = middle[1];
  for (int k = rows.at[2]; k < rows.at[2] + rows.size[2]; k++) {
    const double *before = from.data + sector_offset(&lower, -TAGGING_LAYERS, j, k);
    const double *row = from.data + sector_offset(middle, 0, j, k);
    const double *after = from.data + sector_offset(&upper, nx, j, k);
    double *copy = to + j * y_stride + k * z_stride;
    for (int n = rows.size[1]; n > 0; n--, row += nx, copy += y_stride) {
      memcpy(copy - TAGGING_LAYERS, before, TAGGING_LAYERS * sizeof *to);
      for (int i = 0; i < nx; i += LANES) lane_store_first(copy + i, lane_load(row + i), nx - i);
      memcpy(copy + nx, after, TAGGING_LAYERS * sizeof *to);
      before += lower.y_stride, after += upper.y_stride;
    }
  }
}

NOINLINE static Tagged tagged_open(Team team, Tagged stored, int count, Region region) {
  const Layout *layout = stored.layout;
  Tagged copy = copy_shape(layout);
  double *origin = team.shared + TAGGING_LAYERS;
  region.at[0] = 0;
  region.size[0] = layout->cells[0];
  for (int d = 1; d < layout->ndim; d++) {
    region.at[d]--;
    region.size[d] += 2;
    origin -= region.at[d] * copy.stride[d];
  }
  copy.data = origin;
  Region parts[SECTORS];
  const int part_count = region_cut(region, layout->cells, parts);
  for (; count > 0; count--, stored.data += layout->var_stride, origin += copy.stride[3])
    for (int p = 0; p < part_count; p++)
      copy_rows(stored, parts[p], origin, copy.stride[1], copy.stride[2]);
  return copy;
}

KERNEL_FN Lane tagged_at(Tagged q, ptrdiff_t n, int i, int j, int k) {
  return lane_load(q.data + i + j * q.stride[1] + k * q.stride[2] + n * q.stride[3]);
}

static inline size_t tagged_shared_doubles(const Layout *layout, int count) {
  return (size_t)(count * copy_shape(layout).stride[3] + LANES);
}

#endif

#endif
