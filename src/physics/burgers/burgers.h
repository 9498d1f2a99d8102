/* The inviscid Burgers equations with passive scalars, as Parthenon-VIBE solves them. */
#ifndef STOA_PHYSICS_BURGERS_BURGERS_H
#define STOA_PHYSICS_BURGERS_BURGERS_H

#include "physics/package.h"

extern const Package burgers_package;
extern const Key burgers_keys[];

#endif
