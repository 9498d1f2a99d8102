/* For weak scaling, the deck's domain can be laid side by side many times. Every tile starts as
 * the first does, and has the same regions and sphere. Nothing here is collective. */
#ifndef STOA_MESH_TILES_H
#define STOA_MESH_TILES_H

#include "mesh/domain.h"

/** Grows the root grid and the upper ends of `domain`. Errors stay in the deck. */
void tiles_read(Deck *deck, Domain *domain);
/** The deck's own domain. It is periodic wherever it repeats, as its copies are its neighbours. */
Domain tiles_first(const Domain *domain);
/** The block in the first tile that this one is a copy of. */
Location tiles_twin(const Domain *domain, Location location);
/** Where to evaluate the block's initial condition. */
BlockGeometry tiles_twin_geometry(const Domain *domain, Location location);

#endif
