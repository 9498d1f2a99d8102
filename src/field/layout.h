/* How a block's cells lie in memory. Valid in kernels. */
#ifndef STOA_FIELD_LAYOUT_H
#define STOA_FIELD_LAYOUT_H

#include "device/inline.h"

#include <stddef.h>

/** An array [variable][k][j][i]. Pointers to it, and indices, count from the first interior cell:
 *  the lower ghosts have negative indices. */
typedef struct {
  int ndim, nvar;
  int cells[3], ghosts[3];
  int stride[3];
  int var_stride;
} Layout;

/** A local block, as kernels see it. */
typedef struct {
  double *data; /* register 0 */
  int level;
  int local;    /* its index on this rank, which a rebuild may shift */
  int slot;     /* the number of its storage, which holds while the block stays */
  int index[3]; /* its place among the blocks of its level */
} BlockRef;

KERNEL_FN ptrdiff_t layout_offset(const Layout *layout, int i, int j, int k) {
  return i + j * layout->stride[1] + k * layout->stride[2];
}

KERNEL_FN ptrdiff_t layout_ghosts_before(const Layout *layout) {
  return layout_offset(layout, layout->ghosts[0], layout->ghosts[1], layout->ghosts[2]);
}

KERNEL_FN int layout_interior_cells(const Layout *layout) {
  return layout->cells[0] * layout->cells[1] * layout->cells[2];
}

KERNEL_FN int layout_all_cells(const Layout *layout) {
  return layout->stride[2] * (layout->cells[2] + 2 * layout->ghosts[2]);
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
