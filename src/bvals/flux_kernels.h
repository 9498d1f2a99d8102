/* The device's side of flux correction. */
#ifndef STOA_BVALS_FLUX_KERNELS_H
#define STOA_BVALS_FLUX_KERNELS_H

#include "field/rows.h"

/** Where a stage must save a block's fluxes: `faces[2 d + side]`, or NULL. */
typedef struct {
  double *faces[6];
} SavedFaces;

/** A face whose neighbours are finer. */
typedef struct {
  double *cells;            /* the first cell behind it, in register 0 */
  const double *own, *mean; /* the block's fluxes, and the mean of the finer ones */
  double weight;            /* 1 / dx on a lower face, -1 / dx on an upper one */
} CoarseFace;

/** Queues the correction of rows of CoarseFace, all normal to one direction. */
void flux_correct_faces(Launcher launcher, const RowList *faces, const Layout *layout, int normal,
                        ptrdiff_t register_offset, double dt);

#endif
