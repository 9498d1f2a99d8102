#include "record/members.h"

#include "base/alloc.h"
#include "base/scramble.h"
#include "record/map.h"

#include <stdbool.h>

enum { OFFSET = 2 }; /* so that a world rank of -1 or 0 can be a value of a Map */

static Map peers, targets;

static bool is_inter(MPI_Comm comm) {
  int inter = 0;
  PMPI_Comm_test_inter(comm, &inter);
  return inter;
}

/* Frees the group. */
static int translate(Map *cache, uint64_t handle, MPI_Group group, int rank) {
  MPI_Group world = MPI_GROUP_NULL;
  int found = MPI_UNDEFINED;
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Group_translate_ranks(group, 1, &rank, world, &found);
  PMPI_Group_free(&world);
  PMPI_Group_free(&group);
  if (found == MPI_UNDEFINED) found = -1;
  map_add(cache, handle, (uint64_t)rank, (uint64_t)found + OFFSET);
  return found;
}

int members_peer(MPI_Comm comm, int rank) {
  if (comm == MPI_COMM_WORLD) return rank;
  const uint64_t known = map_get(&peers, (uintptr_t)comm, (uint64_t)rank);
  if (known) return (int)known - OFFSET;
  MPI_Group group = MPI_GROUP_NULL;
  (is_inter(comm) ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
  return translate(&peers, (uintptr_t)comm, group, rank);
}

int members_target(MPI_Win win, int rank) {
  const uint64_t known = map_get(&targets, (uintptr_t)win, (uint64_t)rank);
  if (known) return (int)known - OFFSET;
  MPI_Group group = MPI_GROUP_NULL;
  PMPI_Win_get_group(win, &group);
  return translate(&targets, (uintptr_t)win, group, rank);
}

int members_count(MPI_Comm comm) {
  int count = 0;
  (is_inter(comm) ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &count);
  return count;
}

/* Three members stand for all: translating every rank takes quadratic time in some libraries. */
Group members_group(MPI_Comm comm) {
  if (is_inter(comm)) return (Group){0, 0};
  const int ranks = members_count(comm), samples[] = {0, ranks / 2, ranks - 1};
  if (ranks == members_count(MPI_COMM_WORLD)) return (Group){0, ranks};
  uint64_t hash = (uint64_t)ranks;
  for (size_t i = 0; i < COUNT_OF(samples); i++)
    hash = scramble(hash) + (uint64_t)members_peer(comm, samples[i]);
  return (Group){(int)(scramble(hash) >> 33) | 1, ranks};
}

int *members_neighbors(MPI_Comm comm, int *count) {
  int topology = MPI_UNDEFINED, rank = 0, sources = 0, weighted = 0, dimensions = 0;
  PMPI_Topo_test(comm, &topology);
  PMPI_Comm_rank(comm, &rank);
  if (topology == MPI_CART) {
    PMPI_Cartdim_get(comm, &dimensions);
    int *ranks = NEW(int, *count = 2 * dimensions);
    for (int d = 0; d < dimensions; d++)
      PMPI_Cart_shift(comm, d, 1, &ranks[2 * d], &ranks[2 * d + 1]);
    return ranks;
  }
  if (topology == MPI_GRAPH) {
    PMPI_Graph_neighbors_count(comm, rank, count);
    int *ranks = NEW(int, *count);
    PMPI_Graph_neighbors(comm, rank, *count, ranks);
    return ranks;
  }
  PMPI_Dist_graph_neighbors_count(comm, &sources, count, &weighted);
  int *ranks = NEW(int, 2 * (*count + sources)), *unwanted = ranks + 2 * *count;
  PMPI_Dist_graph_neighbors(comm, sources, unwanted, unwanted + sources, *count, ranks,
                            ranks + *count);
  return ranks;
}

void members_forget(void) {
  map_clear(&peers);
  map_clear(&targets);
}
