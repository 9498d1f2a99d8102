/* Ghosts that a CPU's stage reads straight from a block's neighbours. Valid in kernel files. */
#ifndef STOA_BVALS_BESIDE_H
#define STOA_BVALS_BESIDE_H

#include "device/inline.h"

/** Stand-ins for a block's pointer, to be indexed beyond its faces in y and z, at `[d - 1][side]`.
 *  Each is the block's own where the ghosts there are filled. Borrows the memory. */
typedef struct {
  const double *beyond[2][2];
} Beside;

KERNEL_FN Beside beside_own(const double *data) {
  const Beside own = {{{data, data}, {data, data}}};
  return own;
}

#endif
