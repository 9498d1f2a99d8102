/* Ghosts that a CPU's kernels read straight from a block's neighbours. Valid in kernel files. */
#ifndef STOA_BVALS_BESIDE_H
#define STOA_BVALS_BESIDE_H

#include "device/inline.h"

#include <stdbool.h>

/** Stand-ins for a block's pointer, each to be indexed only in the ghosts of one direction. Where
 *  those are filled, and for the interior, it is the block's own. Borrows the memory. */
typedef struct {
  double *beyond[27]; /* by direction_index() */
  bool corrected;     /* finer blocks lie across a face, so a stage does not have the last word */
} Beside;

/** Each of x, y and z is -1, 0 or 1. */
KERNEL_FN double *beside_at(const Beside *beside, int x, int y, int z) {
  return beside->beyond[13 + x + 3 * y + 9 * z];
}

KERNEL_FN Beside beside_own(double *data) {
  Beside own;
  own.corrected = false;
  for (int direction = 0; direction < 27; direction++) own.beyond[direction] = data;
  return own;
}

#endif
