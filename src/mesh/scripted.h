/* Refinement by geometry and the cycle alone: a sphere, and a spot that moves round the middle of
 * the domain. Every tile has its own. */
#ifndef STOA_MESH_SCRIPTED_H
#define STOA_MESH_SCRIPTED_H

#include "mesh/domain.h"

/** Whether the block comes nearer to `center` than `radius`, in the active directions. */
bool sphere_reaches(const Domain *domain, Location location, const double center[3], double radius);
/** Refuses, without building it, a sphere that is sure to need more than `max_blocks`. */
Status sphere_check_size(const Domain *domain, const double center[3], double radius,
                         int max_blocks, Error *error);
/** Whether `refinement/type = moving` asks for this block to be split, after `cycle` steps. */
bool moving_spot_reaches(const Domain *domain, Location location, int64_t cycle);

#endif
