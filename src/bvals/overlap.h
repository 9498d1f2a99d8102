/* The order in which a stage takes a rank's blocks, so that messages travel while it works. Without
 * `stoa/comm/overlap` all count as border blocks. Nothing here is collective. */
#ifndef STOA_BVALS_OVERLAP_H
#define STOA_BVALS_OVERLAP_H

#include "bvals/topology.h"
#include "comm/exchange.h"
#include "field/field.h"

typedef enum {
  ZONE_BORDER, /* the blocks that send and receive */
  ZONE_INNER,  /* the others, */
  ZONES,
  ZONE_FIRST = ZONES, /* of which these correct a border block, so run before its ghosts go; */
  ZONE_EARLY,         /* these run while fluxes travel, */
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

/** Messages that are in flight during a pass, and the phase of that pass. Borrows everything. */
typedef struct {
  Exchange *exchange;
  Perf *perf;
  Phase phase;
} InFlight;

/** The field's launcher, but giving MPI chances to progress. It borrows `in_flight`. */
Launcher overlap_launcher(const Field *field, InFlight *in_flight);

static inline const BlockSet *overlap_zone(const Overlap *overlap, const Field *field, Zone zone) {
  return zone == ZONE_BORDER && !overlap->on ? &field->all : &overlap->sets[zone];
}

#endif
