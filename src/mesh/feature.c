#include "mesh/feature.h"

#include "mesh/adapt.h"
#include "mesh/tiles.h"

#include <math.h>

/* Lengths are parts of a tile's width along each axis, since its sides may be in any units. */

/* From 1/2 up to 3/4, down to 1/4 and back. The speed is in finest blocks per cycle. */
static double center(const Domain *domain, int d, int64_t cycle) {
  const double speed = 0.125 - 0.036 * d;
  const double path = speed * (double)cycle / ldexp(domain->root_blocks[d], domain->max_level);
  return 0.75 - fabs(fmod(path + 0.25, 1) - 0.5);
}

/* The radius halves from level to level, so that each has about as many blocks. */
bool feature_splits(const Domain *domain, Location location, int64_t cycle) {
  const Domain tile = tiles_first(domain);
  location = tiles_twin(domain, location);
  const double radius = ldexp(0.2, -location.level);
  double squares = 0;
  for (int d = 0; d < tile.ndim; d++) {
    const double width = ldexp(1.0 / tile.root_blocks[d], -location.level);
    const double gap =
        fabs((location.index[d] + 0.5) * width - center(&tile, d, cycle)) - width / 2;
    if (gap > 0) squares += gap * gap;
  }
  return squares < radius * radius;
}

static bool splits_at(const Domain *domain, Location location, const void *cycle) {
  return feature_splits(domain, location, *(const int64_t *)cycle);
}

Status mesh_refine_feature(Mesh *mesh, int64_t cycle, int max_blocks, Error *error) {
  Error cause = {0};
  if (mesh_refine_where(mesh, splits_at, &cycle, max_blocks, &cause) == STATUS_OK) return STATUS_OK;
  return error_set(error, STATUS_BAD_INPUT, "the moving feature: %s", cause.message);
}
