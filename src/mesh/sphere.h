/* The mesh that a refinement sphere asks for, worked out without a run. */
#ifndef STOA_MESH_SPHERE_H
#define STOA_MESH_SPHERE_H

#include "mesh/mesh.h"

/** Refuses, at once, a sphere that is sure to need more than `max_blocks`. */
Status mesh_check_sphere(const Domain *domain, const double center[3], double radius,
                         int max_blocks, Error *error);
/** Refines in place until every leaf within the sphere is on the finest level. More than
 *  `max_blocks` is bad input, and leaves a valid mesh that is only partly refined. */
Status mesh_refine_sphere(Mesh *mesh, const double center[3], double radius, int max_blocks,
                          Error *error);

#endif
