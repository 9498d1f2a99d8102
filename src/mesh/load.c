#include "mesh/load.h"

#include "base/alloc.h"
#include "base/scramble.h"
#include "mesh/tiles.h"

static bool is_in_sphere(const Load *load, const Mesh *mesh, int gid) {
  const Domain tile = tiles_first(mesh->domain), *domain = &tile;
  const Location location = tiles_twin(mesh->domain, mesh_location(mesh, gid));
  const double radius = (domain->max[0] - domain->min[0]) / 4;
  double square = 0;
  for (int d = 0; d < domain->ndim; d++) {
    const double parts = (double)((int64_t)domain->root_blocks[d] << location.level);
    const double distance = domain->min[d] - load->center[d] +
                            (domain->max[d] - domain->min[d]) * (location.index[d] + 0.5) / parts;
    square += distance * distance;
  }
  return square <= radius * radius;
}

/* The share of the extra cost that a block bears, from 0 to 1. */
static double extra_share(const Load *load, const Mesh *mesh, int gid) {
  switch (load->pattern) {
  case PATTERN_LEVEL: return (double)mesh_level(mesh, gid) / GREATER(mesh->domain->max_level, 1);
  case PATTERN_SPHERE: return is_in_sphere(load, mesh, gid);
  case PATTERN_RANDOM:
    return (double)(scramble(scramble(mesh_leaf(mesh, gid)) + load->seed) >> 11) * 0x1p-53;
  default: return 0;
  }
}

double load_cost(const Load *load, const Mesh *mesh, int gid) {
  return 1 + (load->ratio - 1) * extra_share(load, mesh, gid);
}

double *load_costs(const Load *load, const Mesh *mesh) {
  if (load->pattern == PATTERN_NONE) return NULL;
  double *costs = NEW(double, mesh->count);
  for (int gid = 0; gid < mesh->count; gid++) costs[gid] = load_cost(load, mesh, gid);
  return costs;
}
