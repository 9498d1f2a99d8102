/* Static refinement regions, for mesh/ alone. On each level, the blocks that a region splits, those
 * that balance requires included, form one box. So a mesh can be counted without being built. */
#ifndef STOA_MESH_REGIONS_H
#define STOA_MESH_REGIONS_H

#include "base/alloc.h"
#include "mesh/domain.h"

/** `count` indices from `first` on, wrapping round the end of the domain. */
typedef struct {
  int first, count;
} Span;

typedef struct {
  int level;
  Span split[MESH_MAX_LEVELS][3]; /* [level][direction]; empty from `level` on */
} Region;

typedef ARRAY(Region) Regions;

/** Reads and checks the deck's regions; errors stay in the deck. Needs all of `domain`, except
 *  that `max_level` matters only if it is adaptive. The caller frees `items`. */
Regions regions_read(Deck *deck, const Domain *domain);
/** The number of leaves in the balanced mesh. */
double regions_count_leaves(const Domain *domain, Regions regions);
bool region_splits(const Domain *domain, const Region *region, Location location);

#endif
