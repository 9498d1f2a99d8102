/* Flux correction. A stage saves its fluxes on the faces at a level jump; the coarse side's cells
 * are then corrected by the difference from the mean of the fine fluxes. */
#ifndef STOA_BVALS_FLUX_H
#define STOA_BVALS_FLUX_H

#include "bvals/fill.h"
#include "bvals/flux_kernels.h"
#include "comm/exchange.h"

/** A block's face arrays, at `2 d + side`; NULL where it needs none. */
typedef struct {
  double *own[6];  /* on a level jump */
  double *mean[6]; /* of the finer side's fluxes */
} FaceArrays;

/** Tables 0 to 2 hold the CoarseFaces of each direction; the last, BoxOps within the rank. */
enum { FLUX_RESTRICTIONS = 3, FLUX_TABLES };

/** Owns its exchange, storage and tables; borrows what `source` names. */
typedef struct {
  FillSource source;
  Exchange *exchange;
  BlockPool pools[3];       /* of face arrays, by their normal */
  ARRAY(FaceArrays) arrays; /* by slot */
  DeviceTable saved;        /* of SavedFaces, by slot */
  RowTable tables[FLUX_TABLES];
  RowList lists[ZONES][FLUX_TABLES];
} FluxCorrection;

/** Collective. Unless `wanted`, nothing is ever sent or corrected. */
void flux_init(FluxCorrection *flux, FillSource source, bool wanted);
void flux_free(FluxCorrection *flux);

/** Not collective. Plans and allocates after each update of the topology, with the field
 *  published. Once all ranks have succeeded, connect the exchange. */
Status flux_allocate(FluxCorrection *flux, const Overlap *overlap, BlockHistory blocks,
                     Error *error);

/** Collective. Sends the fluxes of the border blocks. */
void flux_begin(FluxCorrection *flux);
/** Corrects a zone in the register that a stage of length `dt` has written, for these blocks and
 *  the finer ones beside them. For the border it is collective, and ends the exchange. */
void flux_correct(FluxCorrection *flux, Zone zone, int register_index, double dt);

/** Not collective. The most cells that one block sends and receives. */
size_t flux_cells_bound(const Layout *layout);
/** Not collective. The cells that a fine face shrinks to, as `size`; and how many they are. */
size_t flux_restricted_face(const Layout *layout, int normal, int size[3]);

/** The direction that a face neighbour lies in. */
static inline int face_normal(const int8_t offset[3]) {
  return (offset[1] != 0) + 2 * (offset[2] != 0);
}

#endif
