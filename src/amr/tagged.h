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

KERNEL_FN ptrdiff_t copy_stride(const Layout *layout, int d) {
  ptrdiff_t stride = 1;
  for (int e = 0; e < d && e < layout->ndim; e++)
    stride *= e == 0 ? layout->cells[0] + 2 * TAGGING_LAYERS
                     : int_min(layout->cells[e] + 2, TAGGED_SPAN) + 2;
  return stride;
}

/* Whole rows of one sector, with their ends from the sectors on either side. */
KERNEL_FN void copy_rows(Tagged from, Region rows, double *to) {
  const int nx = rows.size[0], j = rows.at[1];
  const Sector *middle = beside_sector(from.beside, from.layout, 0, j, rows.at[2]);
  const Sector lower = middle[-1], upper = middle[1];
  const ptrdiff_t pitch = copy_stride(from.layout, 1);
  for (int k = rows.at[2]; k < rows.at[2] + rows.size[2]; k++) {
    const double *before = from.data + sector_offset(&lower, -TAGGING_LAYERS, j, k);
    const double *row = from.data + sector_offset(middle, 0, j, k);
    const double *after = from.data + sector_offset(&upper, nx, j, k);
    double *copy = to + j * pitch + k * copy_stride(from.layout, 2);
    for (int n = rows.size[1]; n > 0; n--, row += nx, copy += pitch) {
      memcpy(copy - TAGGING_LAYERS, before, TAGGING_LAYERS * sizeof *to);
      for (int i = 0; i < nx; i += LANES) lane_store_first(copy + i, lane_load(row + i), nx - i);
      memcpy(copy + nx, after, TAGGING_LAYERS * sizeof *to);
      before += lower.y_stride, after += upper.y_stride;
    }
  }
}

NOINLINE static Tagged tagged_open(Team team, Tagged stored, int count, Region region) {
  const Layout layout = *stored.layout;
  double *origin = team.shared + TAGGING_LAYERS;
  region.at[0] = 0;
  region.size[0] = layout.cells[0];
  for (int d = 1; d < layout.ndim; d++) {
    origin -= --region.at[d] * copy_stride(&layout, d);
    region.size[d] += 2;
  }
  Region parts[SECTORS];
  const int part_count = region_cut(region, layout.cells, parts);
  for (ptrdiff_t n = 0; n < count; n++)
    for (int p = 0; p < part_count; p++)
      copy_rows((Tagged){&layout, stored.beside, stored.data + n * layout.var_stride}, parts[p],
                origin + n * copy_stride(&layout, 3));
  return (Tagged){stored.layout, NULL, origin};
}

KERNEL_FN Lane tagged_at(Tagged q, ptrdiff_t n, int i, int j, int k) {
  return lane_load(q.data + i + j * copy_stride(q.layout, 1) + k * copy_stride(q.layout, 2) +
                   n * copy_stride(q.layout, 3));
}

static inline size_t tagged_shared_doubles(const Layout *layout, int count) {
  return (size_t)(count * copy_stride(layout, 3) + LANES);
}

#endif

#endif
