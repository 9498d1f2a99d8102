/* Kernels read a neighbour of the same level and rank in place: its cells are not copied into the
 * block's ghosts. Valid in kernel files. */
#ifndef STOA_BVALS_BESIDE_H
#define STOA_BVALS_BESIDE_H

#include "field/layout.h"

enum { TAGGING_LAYERS = 2 }; /* of ghosts: the most that a refinement criterion reads */

/** For each direction, a pointer that is indexed like the block's own and reaches the ghosts there.
 *  Where those are filled, and for the interior, it is the block's own. Borrows the memory. */
typedef struct {
  double *beyond[27]; /* by direction_index() */
} Beside;

/** Each of x, y and z is -1, 0 or 1. */
KERNEL_FN double *beside_at(const Beside *beside, int x, int y, int z) {
  return beside->beyond[13 + x + 3 * y + 9 * z];
}

/** The side of a block's interior, along `d`, that an index lies on: -1, 0 or 1. */
KERNEL_FN int beside_side(const Layout *layout, int d, int index) {
  return (index >= layout->cells[d]) - (index < 0);
}

/** Cell (i, j, k) of register 0, wherever it is held. */
KERNEL_FN double *beside_cell(const Beside *beside, const Layout *layout, int i, int j, int k) {
  return beside_at(beside, beside_side(layout, 0, i), beside_side(layout, 1, j),
                   beside_side(layout, 2, k)) +
         layout_offset(layout, i, j, k);
}

#endif
