/* A feature that wanders round the middle of the domain, for a mesh that has to keep changing with
 * no physics to follow. It depends on the cycle alone. */
#ifndef STOA_MESH_FEATURE_H
#define STOA_MESH_FEATURE_H

#include "mesh/domain.h"

/** Whether it asks for this block to be split, after `cycle` steps. */
bool feature_splits(const Domain *domain, Location location, int64_t cycle);

#endif
