/* The order in which a stage takes a rank's blocks, so that messages travel while it works. Without
 * `stoa/comm/overlap` all count as border blocks. Nothing here is collective. */
#ifndef STOA_BVALS_OVERLAP_H
#define STOA_BVALS_OVERLAP_H

#include "bvals/topology.h"
#include "field/field.h"

/** The blocks that send and receive, and the others. */
typedef enum { ZONE_BORDER, ZONE_INNER, ZONES } Zone;

/** Start it zeroed. */
typedef struct {
  BlockSet zones[ZONES];
  BlockSet early; /* inner blocks that run while fluxes travel, or whose fluxes the border needs */
  BlockSet late;  /* the others, which run while ghosts travel */
  bool on;
} Overlap;

/** After each update of the topology, if it is on. `with_fluxes`: whether any are corrected. */
Status overlap_plan(Overlap *overlap, const Topology *topology, const Field *field,
                    bool with_fluxes, Error *error);
void overlap_free(Overlap *overlap, Device *device);

static inline const BlockSet *overlap_zone(const Overlap *overlap, const Field *field, Zone zone) {
  return zone == ZONE_BORDER && !overlap->on ? &field->all : &overlap->zones[zone];
}

#endif
