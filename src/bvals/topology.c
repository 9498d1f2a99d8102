#include "bvals/topology.h"

#include <assert.h>

static unsigned find_walls(const Domain *domain, Location location) {
  unsigned walls = 0;
  for (int d = 0; d < domain->ndim; d++) {
    if (domain->boundary[d][0] == BOUNDARY_PERIODIC) continue;
    const int64_t last = ((int64_t)domain->root_blocks[d] << location.level) - 1;
    if (location.index[d] == 0) walls |= 1U << 2 * d;
    if (location.index[d] == last) walls |= 2U << 2 * d;
  }
  return walls;
}

void topology_build(Topology *topology, const Mesh *mesh, Placement placement) {
  topology->placement = placement;
  topology->blocks = alloc_resize(topology->blocks, (size_t)placement.count, sizeof(Surroundings));
  topology->neighbors.count = 0;
  for (int b = 0; b < placement.count; b++) {
    const int gid = placement_gid(&placement, b);
    assert(placement_local(&placement, gid) == b);
    Neighbor neighbors[MAX_NEIGHBORS];
    Surroundings block = {.first_neighbor = topology->neighbors.count,
                          .neighbor_count = mesh_neighbors(mesh, gid, neighbors),
                          .child = mesh_child_index(mesh, gid),
                          .walls = find_walls(mesh->domain, mesh_location(mesh, gid))};
    for (int n = 0; n < block.neighbor_count; n++) {
      /* The mesh is in 2:1 balance. */
      assert(mesh_level(mesh, neighbors[n].gid) ==
                 mesh_level(mesh, gid) + neighbors[n].level_step &&
             abs(neighbors[n].level_step) <= 1);
      const uint32_t bit = 1U << direction_index(neighbors[n].offset);
      if (neighbors[n].level_step > 0) block.finer |= bit;
      if (neighbors[n].level_step < 0) block.coarser |= bit;
      ARRAY_PUSH(&topology->neighbors, neighbors[n]);
    }
    topology->blocks[b] = block;
  }
}

void topology_free(Topology *topology) {
  free(topology->blocks);
  free(topology->neighbors.items);
}
