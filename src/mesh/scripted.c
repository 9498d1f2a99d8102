#include "mesh/scripted.h"

#include "base/alloc.h"
#include "mesh/tiles.h"

#include <math.h>

bool sphere_reaches(const Domain *domain, Location location, const double center[3],
                    double radius) {
  const Domain tile = tiles_first(domain);
  const Location twin = tiles_twin(domain, location);
  double squared = 0;
  for (int d = 0; d < domain->ndim; d++) {
    double min, max;
    domain_block_extent(&tile, twin, d, &min, &max);
    const double gap = GREATER(0, GREATER(min - center[d], center[d] - max));
    squared += gap * gap;
  }
  return sqrt(squared) < radius;
}

/* The bound is the finest blocks that fill the cube inscribed in the sphere. */
Status sphere_check_size(const Domain *domain, const double center[3], double radius,
                         int max_blocks, Error *error) {
  const Domain tile = tiles_first(domain);
  const double reach = radius / sqrt(tile.ndim);
  double count = 1;
  for (int d = 0; d < tile.ndim; d++) {
    const double length =
        fmin(tile.max[d], center[d] + reach) - fmax(tile.min[d], center[d] - reach);
    count *= fmax(0, length / (domain_cell_width(&tile, tile.max_level, d) * tile.block_cells[d]));
  }
  count = floor(count) * domain_root_count(domain) / domain_root_count(&tile);
  if (count <= max_blocks) return STATUS_OK;
  return error_set(
      error, STATUS_BAD_INPUT,
      "a sphere of radius %g on level %d needs at least %.0f blocks, but the limit is %d", radius,
      domain->max_level, count, max_blocks);
}

/* As a fraction of the tile's width: from 1/2 up to 3/4, down to 1/4 and back. */
static double spot_center(const Domain *tile, int d, int64_t cycle) {
  const double speed = 0.125 - 0.036 * d; /* in finest blocks per cycle */
  const double path = speed * (double)cycle / ldexp(tile->root_blocks[d], tile->max_level);
  return 0.75 - fabs(fmod(path + 0.25, 1) - 0.5);
}

/* The radius halves from level to level, so that each has about as many blocks. */
bool moving_spot_reaches(const Domain *domain, Location location, int64_t cycle) {
  const Domain tile = tiles_first(domain);
  location = tiles_twin(domain, location);
  const double radius = ldexp(0.2, -location.level);
  double squares = 0;
  for (int d = 0; d < tile.ndim; d++) {
    const double width = ldexp(1.0 / tile.root_blocks[d], -location.level);
    const double gap =
        fabs((location.index[d] + 0.5) * width - spot_center(&tile, d, cycle)) - width / 2;
    if (gap > 0) squares += gap * gap;
  }
  return squares < radius * radius;
}
