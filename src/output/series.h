/* The files of a replay. */
#ifndef STOA_OUTPUT_SERIES_H
#define STOA_OUTPUT_SERIES_H

#include "amr/replay.h"
#include "perf/world.h"

/** Collective; every rank gets the same status. Reads the meshes that `refinement/files` names, in
 *  order of time, and sets the deck's mesh keys to suit them. `domain` is where the caller will put
 *  the domain that it then reads from the deck. Free `series` whatever the status. */
Status series_load(Deck *deck, const Domain *domain, World world, MeshSeries *series, Error *error);

#endif
