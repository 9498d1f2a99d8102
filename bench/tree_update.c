/* Three updates of a tree of 10 million blocks: inputs/summit_rebuild.in with numlevel = 8, as its
 * sphere goes from radius 0.129 to three others, with the flags that 75,264 ranks would gather.
 * Prints a line for each: the radius, the flags, the new mesh's blocks and checksum, and the median
 * processor seconds. bench/tree-update-against builds it with older sources too, so it keeps to
 * the calls that every release has. Needs no MPI; takes no arguments. */
#include "base/alloc.h"
#include "mesh/adapt.h"
#include "mesh/neighbors.h"
#include "mesh/sphere.h"

#include <time.h>

enum { RANKS = 75264, REPEATS = 5, ROOT_LEVEL = 3, SIBLINGS = 8 };

typedef ARRAY(MeshFlag) Flags;

static const double center[3] = {0};

static void require(Status status, const Error *error) {
  if (status == STATUS_OK) return;
  fprintf(stderr, "tree_update: %s\n", error->message);
  exit((int)status);
}

static Mesh sphere_mesh(const Domain *domain, double radius) {
  Location roots[1 << 3 * ROOT_LEVEL] = {0};
  for (int gid = 0; gid < (int)COUNT_OF(roots); gid++)
    for (int bit = 0; bit < 3 * ROOT_LEVEL; bit++)
      roots[gid].index[bit % 3] |= (gid >> bit & 1) << bit / 3;
  Mesh mesh;
  Error error = {0};
  require(mesh_from_leaves(domain, roots, (int)COUNT_OF(roots), &mesh, &error), &error);
  require(mesh_refine_sphere(&mesh, center, radius, MESH_MAX_BLOCKS, &error), &error);
  return mesh;
}

static Vote vote_of(const Mesh *mesh, int gid, double radius) {
  const Location leaf = mesh_location(mesh, gid);
  const bool finest = leaf.level == mesh->domain->max_level;
  if (domain_block_within(mesh->domain, leaf, center, radius))
    return finest ? VOTE_KEEP : VOTE_REFINE;
  Neighbor neighbors[MAX_NEIGHBORS];
  const int count = finest ? 0 : mesh_neighbors(mesh, gid, neighbors);
  for (int i = 0; i < count; i++)
    if (neighbors[i].level_step > 0) return VOTE_KEEP;
  return leaf.level > 0 ? VOTE_DEREFINE : VOTE_KEEP;
}

/* A rank keeps a flag at home if a sibling that it holds will not merge. */
static Flags gather_flags(const Mesh *mesh, double radius) {
  Flags flags = {0};
  Vote *votes = NEW(Vote, mesh->count);
  for (int rank = 0, first = 0, end = 0; rank < RANKS; rank++, first = end) {
    end = first + mesh->count / RANKS + (rank >= RANKS - mesh->count % RANKS);
    for (int gid = first; gid < end; gid++) votes[gid] = vote_of(mesh, gid, radius);
    for (int gid = first; gid < end; gid++) {
      const int eldest = gid - mesh_child_index(mesh, gid);
      bool merges = true;
      for (int other = GREATER(eldest, first); other < LESSER(eldest + SIBLINGS, end); other++)
        merges = merges && votes[other] == VOTE_DEREFINE;
      if (merges || votes[gid] == VOTE_REFINE) ARRAY_PUSH(&flags, (MeshFlag){gid, votes[gid]});
    }
  }
  free(votes);
  return flags;
}

static uint32_t checksum(const Mesh *mesh) {
  uint32_t sum = 0;
  for (int gid = 0; gid < mesh->count; gid++) sum = 31 * sum + (uint32_t)mesh_level(mesh, gid);
  return sum;
}

static double processor_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A rebuild frees a mesh for each that it makes, so that is timed too. */
static void time_update(const Mesh *mesh, double radius) {
  const Flags flags = gather_flags(mesh, radius);
  printf("%g %zu", radius, flags.count);
  double times[REPEATS];
  for (int i = 0; i < REPEATS; i++) {
    Mesh next;
    MeshChange change;
    Error error = {0};
    const double start = processor_seconds();
    require(
        mesh_adapt(mesh, flags.items, (int)flags.count, MESH_MAX_BLOCKS, &next, &change, &error),
        &error);
    times[i] = processor_seconds() - start;
    const uint32_t sum = checksum(&next); /* which also empties the caches, as a step would */
    if (i == 0) printf(" %d %08x", next.count, sum);
    const double freeing = processor_seconds();
    mesh_free(&next);
    times[i] += processor_seconds() - freeing;
  }
  qsort(times, REPEATS, sizeof *times, compare_times);
  printf(" %.6f\n", times[REPEATS / 2]);
  free(flags.items);
}

int main(void) {
  Domain domain = {.ndim = 3, .max_level = 7};
  for (int d = 0; d < 3; d++) {
    domain.root_blocks[d] = 1 << ROOT_LEVEL;
    domain.block_cells[d] = 32;
    domain.min[d] = -0.5;
    domain.max[d] = 0.5;
  }
  domain_set_levels(&domain);
  Mesh mesh = sphere_mesh(&domain, 0.129);
  const double radii[] = {0.1291, 0.128, 0.097};
  for (size_t i = 0; i < COUNT_OF(radii); i++) time_update(&mesh, radii[i]);
  mesh_free(&mesh);
  return 0;
}
