/* The mesh with everything that this rank keeps on it: cells, exchange plans, refinement state. */
#ifndef STOA_AMR_GRID_H
#define STOA_AMR_GRID_H

#include "amr/balancer.h"
#include "amr/criteria.h"
#include "amr/flags.h"
#include "amr/migrate.h"
#include "amr/repeats.h"
#include "bvals/flux.h"
#include "bvals/halo.h"

/** Borrows everything. */
typedef struct {
  const Comm *comm;
  const Domain *domain;
  const Physics *physics;
  const Criteria *criteria;
  BalanceConfig balance;
  int registers;
  int max_blocks; /* on one rank */
  bool outputs_ghosts;
} GridSetup;

/** Must not be moved: its members point at one another. */
typedef struct {
  GridSetup setup;
  Mesh mesh;
  Placement placement;
  Balancer balancer;
  Field field;
  BlockAmr *amr; /* one for each of the field's blocks */
  int64_t created, destroyed;

  Topology topology;
  Overlap overlap;
  Halo halo;
  FluxCorrection flux;
  Migration migration;
  RepeatPlan repeats;
  BlockSet arrivals, interpolated; /* new to this rank, and new to the mesh */

  DeviceMemory fault;
  DeviceMemory results; /* room for a pass to leave MOST_SUMS doubles per slab */
  uint64_t first_fault;
  Flags flags;   /* this rank's, from the last tagging */
  Flags refused; /* this rank's, when they were last shared and left the mesh unchanged */
} Grid;

/* Not collective. */
BlockShape grid_block_shape(const GridSetup *setup);
GhostReaders grid_ghost_readers(const GridSetup *setup);
Variables grid_variables(const GridSetup *setup);

/** Collective. Starts without a mesh. Call grid_free() whatever the status. */
Status grid_init(Grid *grid, GridSetup setup, Error *error);
/** Collective. */
void grid_free(Grid *grid);

/** Not collective. */
State grid_state(Grid *grid);
/** Not collective. The most blocks that all ranks together may have, by `max_blocks` and by the
 *  memory of this rank's device. */
int grid_block_limit(const Grid *grid);
/** Not collective. Memory that the pools hold but do not use. */
size_t grid_idle_bytes(const Grid *grid);

/** Not collective. */
void grid_apply_floors(const Grid *grid, const BlockSet *blocks);
/** Collective. Fills ghost cells, all in one phase. */
void grid_fill_ghosts(Grid *grid, HaloScope scope, Phase phase);

#endif
