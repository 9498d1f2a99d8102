/* A feature that wanders round the middle of the domain, for a mesh that has to keep changing with
 * no physics to follow. It depends on the cycle alone. */
#ifndef STOA_MESH_FEATURE_H
#define STOA_MESH_FEATURE_H

#include "mesh/mesh.h"

/** Whether it asks for this block to be split, after `cycle` steps. */
bool feature_splits(const Domain *domain, Location location, int64_t cycle);
/** Refines in place as far as it asks. More than `max_blocks` is bad input. */
Status mesh_refine_feature(Mesh *mesh, int64_t cycle, int max_blocks, Error *error);

#endif
