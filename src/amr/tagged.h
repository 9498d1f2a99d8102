/* How a vote reads the quantities that the survey stored, in a block and TAGGING_LAYERS around it.
 * Valid in kernels. */
#ifndef STOA_AMR_TAGGED_H
#define STOA_AMR_TAGGED_H

#include "device/lane.h"
#include "device/launch.h"
#include "field/beside.h"

#include <string.h>

/** Borrows everything. tagged_open() readies `count` quantities for tagged_at(), in a launch that
 *  has tagged_shared_doubles(). */
typedef struct {
  const Layout *layout;
  const Beside *beside;
  const double *data;
} Tagged;

#ifdef STOA_SIMT

KERNEL_FN Tagged tagged_open(Team team, Tagged stored, int count) {
  return (void)team, (void)count, stored;
}

KERNEL_FN Lane tagged_at(Tagged q, ptrdiff_t n, int i, int j, int k) {
  return q.data[n * q.layout->var_stride + beside_offset(q.beside, q.layout, i, j, k)];
}

static inline size_t tagged_shared_doubles(const Layout *layout, int count) {
  return (void)layout, (void)count, 0;
}

#else /* A vector may lie in several sectors, so they are first copied into one array. */

KERNEL_FN ptrdiff_t copy_stride(const Layout *layout, int d) {
  ptrdiff_t stride = 1;
  for (int e = 0; e < d; e++) stride *= layout->cells[e] + 2 * TAGGING_LAYERS * (e < layout->ndim);
  return stride;
}

/* The rows of sector `s`, with their ends from the sectors on either side. */
KERNEL_FN void copy_sector(const Layout *layout, const Beside *beside, int s, const double *from,
                           double *to) {
  const Region rows = layout_sector(layout, s);
  const Sector lower = beside->sectors[s - 1], upper = beside->sectors[s + 1];
  const int nx = rows.size[0], j = rows.at[1];
  const ptrdiff_t pitch = copy_stride(layout, 1);
  for (int k = rows.at[2]; k < rows.at[2] + rows.size[2]; k++) {
    const double *before = from + sector_offset(&lower, -TAGGING_LAYERS, j, k);
    const double *row = from + sector_offset(&beside->sectors[s], 0, j, k);
    const double *after = from + sector_offset(&upper, nx, j, k);
    double *copy = to + j * pitch + k * copy_stride(layout, 2);
    for (int n = rows.size[1]; n > 0; n--, row += nx, copy += pitch) {
      memcpy(copy - TAGGING_LAYERS, before, TAGGING_LAYERS * sizeof *to);
      for (int i = 0; i < nx; i += LANES) lane_store_first(copy + i, lane_load(row + i), nx - i);
      memcpy(copy + nx, after, TAGGING_LAYERS * sizeof *to);
      before += lower.y_stride, after += upper.y_stride;
    }
  }
}

KERNEL_FN Tagged tagged_open(Team team, Tagged stored, int count) {
  Layout read = *stored.layout;
  double *to = team.shared;
  for (int d = 0; d < read.ndim; d++) {
    read.ghosts[d] = TAGGING_LAYERS;
    to += TAGGING_LAYERS * copy_stride(&read, d);
  }
  for (ptrdiff_t n = 0; n < count; n++)
    for (int s = 1; s < SECTORS; s += 3)
      copy_sector(&read, stored.beside, s, stored.data + n * read.var_stride,
                  to + n * copy_stride(&read, 3));
  return (Tagged){stored.layout, NULL, to};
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
