/* What each rank would hold and send on a mesh, worked out without allocating any of it.
 * Nothing here is collective. */
#ifndef STOA_AMR_CENSUS_H
#define STOA_AMR_CENSUS_H

#include "comm/comm.h"
#include "field/shape.h"
#include "mesh/mesh.h"
#include "mesh/placement.h"

enum {
  CENSUS_BLOCKS,
  CENSUS_PEERS,
  CENSUS_MESSAGES, /* sent in one stage, for ghosts and fluxes */
  CENSUS_BYTES,    /* likewise */
  CENSUS_MEMORY,   /* bytes of blocks, fluxes, buffers and keys */
  CENSUS_FIGURES
};

typedef struct {
  double min, mean, max;
} Range;

/** Fills in each figure's range over the ranks. */
void census_take(const Mesh *mesh, const Placement *placement, const BlockShape *shape,
                 bool corrects_fluxes, const CommConfig *config, Range figures[CENSUS_FIGURES]);

#endif
