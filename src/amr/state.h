/* A rank's share of the solution, without the plans that advance it: what outputs read. */
#ifndef STOA_AMR_STATE_H
#define STOA_AMR_STATE_H

#include "field/field.h"
#include "mesh/mesh.h"
#include "mesh/placement.h"
#include "perf/world.h"
#include "physics/package.h"

/** What a rebuild and the time step need of a block, on the host. */
typedef struct {
  int derefine_count; /* how many cycles in a row it has voted to derefine */
  double crossing_time;
} BlockAmr;

/** Borrows everything, until the next rebuild. */
typedef struct {
  World world;
  const Physics *physics;
  const Mesh *mesh;
  Placement placement;
  Field *field;
  BlockAmr *amr;
  int64_t created, destroyed;
  double *results; /* device memory: MOST_SUMS doubles for each slab of each block */
} State;

static inline Location state_location(const State *state, int block) {
  return mesh_location(state->mesh, placement_gid(&state->placement, block));
}

#endif
