#include "bvals/topology.h"

#include <assert.h>
#include <string.h>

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

static void find_neighbors(Topology *topology, const Comm *comm, const Mesh *mesh, int b) {
  const int gid = placement_gid(&topology->placement, b);
  assert(placement_local(&topology->placement, gid) == b);
  Neighbor neighbors[MAX_NEIGHBORS];
  Surroundings block = {.first_neighbor = topology->neighbors.count,
                        .neighbor_count = mesh_neighbors(mesh, gid, neighbors),
                        .child = mesh_child_index(mesh, gid),
                        .walls = find_walls(mesh->domain, mesh_location(mesh, gid))};
  for (int n = 0; n < block.neighbor_count; n++) {
    /* The mesh is in 2:1 balance. */
    assert(mesh_level(mesh, neighbors[n].gid) == mesh_level(mesh, gid) + neighbors[n].level_step &&
           abs(neighbors[n].level_step) <= 1);
    const uint32_t bit = 1U << direction_index(neighbors[n].offset);
    if (neighbors[n].level_step > 0) block.finer |= bit;
    if (neighbors[n].level_step < 0) block.coarser |= bit;
    block.border |= !comm_is_direct(comm, placement_owner(&topology->placement, neighbors[n].gid));
    ARRAY_PUSH(&topology->neighbors, neighbors[n]);
  }
  topology->blocks[b] = block;
}

static void mark_beside_arrivals(Topology *topology, const Comm *comm, const LocalMesh *to,
                                 const int *previous, bool *marked) {
  for (int b = 0; b < to->placement.count; b++) {
    if (previous[b] >= 0) continue;
    find_neighbors(topology, comm, to->mesh, b);
    for (int n = 0; n < topology->blocks[b].neighbor_count; n++) {
      const int beside = placement_local(&to->placement, topology_neighbors(topology, b)[n].gid);
      if (beside >= 0) marked[beside] = true;
    }
  }
}

/* Also lists the slots that those blocks leave. */
static void mark_beside_departures(Topology *topology, const LocalMesh *old_mesh,
                                   const int *previous, bool *marked) {
  const Placement *from = &old_mesh->placement;
  int *next = alloc_resize(NULL, (size_t)from->count, sizeof(int));
  for (int old = 0; old < from->count; old++) next[old] = -1;
  bool any_unmarked = false;
  for (int b = 0; b < topology->placement.count; b++) {
    if (previous[b] < 0) continue;
    next[previous[b]] = b;
    any_unmarked |= !marked[b];
  }
  for (int old = 0; old < from->count; old++) {
    if (next[old] >= 0) continue;
    ARRAY_PUSH(&topology->vacated, old_mesh->blocks[old].slot);
    if (!any_unmarked) continue;
    Neighbor neighbors[MAX_NEIGHBORS];
    const int count = mesh_neighbors(old_mesh->mesh, placement_gid(from, old), neighbors);
    for (int n = 0; n < count; n++) {
      const int beside = placement_local(from, neighbors[n].gid);
      if (beside >= 0 && next[beside] >= 0) marked[next[beside]] = true;
    }
  }
  free(next);
}

/* A block's plans depend on the levels around it, on which of its neighbours are on this rank, and
 * on their slots. So they hold unless a block beside it came or went on this rank, or the levels
 * changed on another. Only border blocks need be searched for the second. */
void topology_update(Topology *topology, const Comm *comm, const LocalMesh *from,
                     const LocalMesh *to, const int *previous) {
  const int count = to->placement.count;
  Surroundings *before = topology->blocks;
  topology->placement = to->placement;
  topology->blocks = alloc_resize(NULL, (size_t)count, sizeof(Surroundings));
  topology->neighbors.count = topology->vacated.count = 0;
  topology->edited.count = topology->border.count = 0;

  bool *marked = NEW(bool, count);
  if (comm->config.refill == REFILL_ALL) memset(marked, true, (size_t)count);
  mark_beside_arrivals(topology, comm, to, previous, marked);
  mark_beside_departures(topology, from, previous, marked);
  for (int b = 0; b < count; b++) {
    Surroundings *now = &topology->blocks[b];
    const int old = previous[b];
    if (old >= 0 && !marked[b] && !before[old].border) {
      *now = before[old];
      now->first_neighbor = now->neighbor_count = 0;
      continue;
    }
    if (old >= 0) find_neighbors(topology, comm, to->mesh, b);
    const bool stale =
        old < 0 || before[old].finer != now->finer || before[old].coarser != now->coarser;
    if (stale || marked[b]) ARRAY_PUSH(&topology->edited, b);
    if (now->border) ARRAY_PUSH(&topology->border, b);
  }
  free(marked);
  free(before);
}

void topology_free(Topology *topology) {
  free(topology->blocks);
  free(topology->neighbors.items);
  free(topology->edited.items);
  free(topology->border.items);
  free(topology->vacated.items);
}
