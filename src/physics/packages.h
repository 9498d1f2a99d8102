/* What the packages add to the deck's dialect. */
#ifndef STOA_PHYSICS_PACKAGES_H
#define STOA_PHYSICS_PACKAGES_H

#include "physics/burgers/burgers.h"
#include "physics/euler/euler.h"
#include "physics/mimic/mimic.h"

#define PACKAGE_KEY_TABLES physics_keys, problem_keys, euler_keys, burgers_keys, mimic_keys
#define PACKAGE_CRITERIA EULER_CRITERIA

#endif
