/* Frozen ghosts are part of the state, so a restart file holds them: as blocks with their ghosts,
 * [variable][k][j][i], that are 0 in every other cell. */
#ifndef STOA_OUTPUT_FROZEN_H
#define STOA_OUTPUT_FROZEN_H

#include "amr/state.h"
#include "output/snapshot.h"

/** The name of the dataset, and of the attribute that announces it. */
#define FROZEN_GHOSTS "StoaFrozenGhosts"

/** Not collective. */
void frozen_read(const State *state, int block, double *values);

/** Whether a run needs frozen ghosts, and a file has them. */
static inline bool frozen_can_restore(const SnapshotHeader *header, const State *state) {
  return state->physics->frozen_ghosts && header->has_frozen_ghosts;
}

/** Collective. */
uint64_t frozen_checksum(const State *state);

#endif
