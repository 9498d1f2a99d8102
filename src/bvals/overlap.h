/* The order in which a stage takes a rank's blocks, so that messages travel while it works. Without
 * `stoa/comm/overlap` all count as border blocks. Nothing here is collective. */
#ifndef STOA_BVALS_OVERLAP_H
#define STOA_BVALS_OVERLAP_H

#include "bvals/topology.h"
#include "field/field.h"

typedef enum {
  ZONE_BORDER, /* the blocks that send and receive */
  ZONE_INNER,  /* the others, */
  ZONES,
  ZONE_EARLY = ZONES, /* of which these run while fluxes travel, */
  ZONE_LATE           /* and these while ghosts do */
} Zone;

/** Start it zeroed. */
typedef struct {
  BlockSet sets[ZONE_LATE + 1];
  bool on;
} Overlap;

/** After each update of the topology, if it is on. `with_fluxes`: whether any are corrected. */
Status overlap_plan(Overlap *overlap, const Topology *topology, const Field *field,
                    bool with_fluxes, Error *error);
void overlap_free(Overlap *overlap, Device *device);

static inline const BlockSet *overlap_zone(const Overlap *overlap, const Field *field, Zone zone) {
  return zone == ZONE_BORDER && !overlap->on ? &field->all : &overlap->sets[zone];
}

#endif
