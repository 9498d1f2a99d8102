/* What the packages add to the deck's dialect. */
#ifndef STOA_PHYSICS_PACKAGES_H
#define STOA_PHYSICS_PACKAGES_H

#include "physics/euler/euler.h"

#define PACKAGE_KEY_TABLES problem_keys, euler_keys
#define PACKAGE_CRITERIA EULER_CRITERIA

#endif
