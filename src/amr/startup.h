/* The first mesh of a run, filled by its problem. */
#ifndef STOA_AMR_STARTUP_H
#define STOA_AMR_STARTUP_H

#include "amr/grid.h"

/** One for each level, and some to spare. */
static inline int startup_most_passes(const Domain *domain) { return domain->max_level + 21; }

/** Collective. Refines the grid's mesh to the initial state, until a pass leaves the number of
 *  blocks as it was; a mesh that never settles gets a warning. `changed` tells whether the last
 *  pass changed the mesh. Leaves the ghosts filled and the timers pinned to SETUP_MESH. */
Status startup_settle(Grid *grid, int64_t cycle, bool *changed, Error *error);

#endif
