/* How a block's cells lie in memory. Valid in kernels. */
#ifndef STOA_FIELD_LAYOUT_H
#define STOA_FIELD_LAYOUT_H

#include "device/inline.h"

#include <stddef.h>

/** A variable is 27 sectors, one after another: the interior, and then the ghosts beyond each face,
 *  edge and corner. Each is an array [k][j][i] without gaps, so that no pass over one drags the
 *  cells of another through the cache. Indices count from the first interior cell: the lower ghosts
 *  have negative ones. Sectors are numbered as direction_index() numbers directions. */
typedef struct {
  int ndim, nvar;
  int cells[3], ghosts[3];
  int stride[3]; /* in the interior */
  int var_stride;
} Layout;

enum { SECTORS = 27, INTERIOR = 13 };
enum { TAGGING_LAYERS = 2 }; /* of ghosts: the most that a refinement criterion reads */

/** Cells at[d] <= i < at[d] + size[d]. */
typedef struct {
  int at[3], size[3];
} Region;

/** A local block, as kernels see it. */
typedef struct {
  double *data; /* register 0 */
  int level;
  int local;    /* its index on this rank, which a rebuild may shift */
  int slot;     /* the number of its storage, which holds while the block stays */
  int index[3]; /* its place among the blocks of its level */
} BlockRef;

/** Of an interior cell. */
KERNEL_FN ptrdiff_t layout_offset(const Layout *layout, int i, int j, int k) {
  return i + j * layout->stride[1] + k * layout->stride[2];
}

/** The side of the interior, along `d`, that an index lies on: -1, 0 or 1. */
KERNEL_FN int layout_side(const Layout *layout, int d, int index) {
  return (index >= layout->cells[d]) - (index < 0);
}

/** Empty along a direction that the mesh does not have. */
KERNEL_FN Region layout_sector(const Layout *layout, int sector) {
  const int sides[3] = {sector % 3 - 1, sector / 3 % 3 - 1, sector / 9 - 1};
  Region region;
  UNROLL
  for (int d = 0; d < 3; d++) {
    region.size[d] = sides[d] ? layout->ghosts[d] : layout->cells[d];
    region.at[d] = sides[d] < 0 ? -layout->ghosts[d] : sides[d] * layout->cells[d];
  }
  return region;
}

KERNEL_FN int region_cells(Region region) {
  return region.size[0] * region.size[1] * region.size[2];
}

KERNEL_FN int layout_interior_cells(const Layout *layout) {
  return layout->cells[0] * layout->cells[1] * layout->cells[2];
}

KERNEL_FN int layout_all_cells(const Layout *layout) {
  int cells = 1;
  for (int d = 0; d < 3; d++) cells *= layout->cells[d] + 2 * layout->ghosts[d];
  return cells;
}

/** The two directions along a face, in order. Face arrays are [variable][second][first]. */
KERNEL_FN int face_first_axis(int normal) { return normal == 0 ? 1 : 0; }
KERNEL_FN int face_second_axis(int normal) { return normal == 2 ? 1 : 2; }

KERNEL_FN int layout_face_cells(const Layout *layout, int normal) {
  return layout->cells[face_first_axis(normal)] * layout->cells[face_second_axis(normal)];
}

/** 2 to the power of a level: how much narrower its cells are than the root grid's. */
KERNEL_FN double level_scale(int level) { return (double)(1 << level); }

#endif
