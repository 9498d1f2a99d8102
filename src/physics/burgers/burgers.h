/* The inviscid Burgers equations with passive scalars, as Parthenon-VIBE solves them. */
#ifndef STOA_PHYSICS_BURGERS_BURGERS_H
#define STOA_PHYSICS_BURGERS_BURGERS_H

#include "physics/package.h"

extern const Package burgers_package;
extern const Key burgers_keys[];

/** Before a deck is checked: VIBE's own has `deref_count`, which nothing reads, there or here. */
void burgers_adapt(Deck *deck);

#endif
