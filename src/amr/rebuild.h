/* Changing the mesh. Every call is collective, and every rank gets the same status. After a
 * failure the grid still has its old mesh, cells and counters, which can be written out, but it
 * cannot exchange ghosts or take a step. */
#ifndef STOA_AMR_REBUILD_H
#define STOA_AMR_REBUILD_H

#include "amr/grid.h"

/** Gives a new grid its first mesh, with undefined cells. Takes `mesh`, and leaves it empty. */
Status grid_adopt(Grid *grid, Mesh *mesh, Error *error);

/** Acts on the flags of the last tagging. If that changes the mesh, the face ghosts are filled and
 *  the blocks' time steps are up to date; survey_agree() then gives the new dt. Under
 *  `flags = always`, a failure that the ranks have yet to agree on leaves the mesh as it is. */
Status grid_rebuild(Grid *grid, bool *changed, Error *error);
/** Keeps the mesh, but moves blocks if the balancer can improve on their placement. A move leaves
 *  the grid as a rebuild does, and changes no bit of the state. */
Status grid_rebalance(Grid *grid, bool *moved, Error *error);

#endif
