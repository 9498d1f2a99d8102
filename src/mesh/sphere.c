#include "mesh/sphere.h"

#include "base/alloc.h"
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

/* `next` stays empty once the sphere is fully refined. */
static Status refine_sphere_once(const Mesh *mesh, const double center[3], double radius,
                                 int max_blocks, Mesh *next, Error *error) {
  ARRAY(MeshFlag) flags = {0};
  for (int gid = 0; gid < mesh->count; gid++)
    if (mesh_level(mesh, gid) < mesh->domain->max_level &&
        domain_block_within(mesh->domain, mesh_location(mesh, gid), center, radius))
      ARRAY_PUSH(&flags, (MeshFlag){gid, VOTE_REFINE});
  MeshChange change;
  const Status status =
      mesh_adapt(mesh, flags.items, (int)flags.count, max_blocks, next, &change, error);
  free(flags.items);
  return status;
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

Status mesh_refine_sphere(Mesh *mesh, const double center[3], double radius, int max_blocks,
                          Error *error) {
  TRY(mesh_check_sphere(mesh->domain, center, radius, max_blocks, error));
  for (;;) {
    Mesh next;
    Error cause = {0};
    if (refine_sphere_once(mesh, center, radius, max_blocks, &next, &cause) != STATUS_OK)
      return error_set(error, STATUS_BAD_INPUT, "a sphere of radius %g: %s", radius, cause.message);
    if (next.count == 0) return STATUS_OK;
    mesh_free(mesh);
    *mesh = next;
  }
}
