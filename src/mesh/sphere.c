#include "mesh/sphere.h"

#include "mesh/adapt.h"
#include "mesh/tiles.h"

#include <math.h>

/* A lower bound: the finest blocks that fill the cube inscribed in the sphere. */
static double fewest_sphere_blocks(const Domain *domain, const double center[3], double radius) {
  const double reach = radius / sqrt(domain->ndim);
  double count = 1;
  for (int d = 0; d < domain->ndim; d++) {
    const double length =
        fmin(domain->max[d], center[d] + reach) - fmax(domain->min[d], center[d] - reach);
    const double width = domain_cell_width(domain, domain->max_level, d) * domain->block_cells[d];
    count *= fmax(0, length / width);
  }
  return floor(count);
}

Status mesh_check_sphere(const Domain *domain, const double center[3], double radius,
                         int max_blocks, Error *error) {
  const Domain tile = tiles_first(domain);
  const double tiles = domain_root_count(domain) / domain_root_count(&tile);
  const double fewest = tiles * fewest_sphere_blocks(&tile, center, radius);
  if (fewest <= max_blocks) return STATUS_OK;
  return error_set(
      error, STATUS_BAD_INPUT,
      "a sphere of radius %g on level %d needs at least %.0f blocks, but the limit is %d", radius,
      domain->max_level, fewest, max_blocks);
}

typedef struct {
  const double *center;
  double radius;
} Ball;

static bool is_within(const Domain *domain, Location location, const void *context) {
  const Ball *ball = context;
  return domain_block_within(domain, location, ball->center, ball->radius);
}

Status mesh_refine_sphere(Mesh *mesh, const double center[3], double radius, int max_blocks,
                          Error *error) {
  TRY(mesh_check_sphere(mesh->domain, center, radius, max_blocks, error));
  Error cause = {0};
  if (mesh_refine_where(mesh, is_within, &(Ball){center, radius}, max_blocks, &cause) == STATUS_OK)
    return STATUS_OK;
  return error_set(error, STATUS_BAD_INPUT, "a sphere of radius %g: %s", radius, cause.message);
}
