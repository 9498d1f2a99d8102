/* One rank's share of a rebuild as the whole mesh grows: 1e4 to 1e7 blocks, at 256 blocks a rank.
 * Needs no MPI; takes no arguments. Times are medians, of processor time. */
#include "base/alloc.h"
#include "mesh/adapt.h"
#include "mesh/neighbors.h"
#include "mesh/placement.h"

#include <math.h>
#include <time.h>

enum { BLOCKS_PER_RANK = 256, FLAGS = 256, REPEATS = 21, BLOCK_CELLS = 8 };

typedef struct {
  Mesh mesh;
  Placement placement;
  MeshFlag flags[FLAGS];
  volatile uint64_t sink; /* keeps results from being optimised away */
} Bench;

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void require(Status status, const Error *error) {
  if (status == STATUS_OK) return;
  fprintf(stderr, "mesh_scaling: %s\n", error->message);
  exit((int)status);
}

/* A periodic cube with two nested static regions: about 2.75 blocks per root block. */
static Deck *nested_deck(double blocks) {
  static const Key *const tables[] = {domain_keys, NULL};
  const long cells = BLOCK_CELLS * lround(cbrt(blocks / 2.75));
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  for (int d = 1; d <= 3; d++) {
    fprintf(out, "<parthenon/meshblock>\nnx%d = %d\n", d, BLOCK_CELLS);
    fprintf(out, "<parthenon/mesh>\nrefinement = static\nnx%d = %ld\n", d, cells);
    fprintf(out, "x%dmin = -1\nx%dmax = 1\nix%d_bc = periodic\nox%d_bc = periodic\n", d, d, d, d);
    for (int level = 1; level <= 2; level++)
      fprintf(out, "<parthenon/static_refinement%d>\nlevel = %d\nx%dmin = %g\nx%dmax = %g\n", level,
              level, d, -0.5 / level, d, 0.5 / level);
  }
  fclose(out);
  Deck *deck = deck_create(tables);
  deck_parse(deck, "mesh_scaling", text, size);
  free(text);
  return deck;
}

/* Sixteen runs of flags, evenly spread. Those on the finest level derefine; the others refine. */
static void choose_flags(Bench *bench) {
  enum { RUN = 16 };
  const Mesh *mesh = &bench->mesh;
  for (int i = 0; i < FLAGS; i++) {
    const int gid = i / RUN * (mesh->count / (FLAGS / RUN)) + i % RUN;
    const bool finest = mesh_level(mesh, gid) == mesh->domain->max_level;
    bench->flags[i] = (MeshFlag){gid, finest ? VOTE_DEREFINE : VOTE_REFINE};
  }
}

static void update_tree(Bench *bench, int rank) {
  Mesh next;
  MeshChange change;
  Error error = {0};
  require(mesh_adapt(&bench->mesh, bench->flags, FLAGS, MESH_MAX_BLOCKS, &next, &change, &error),
          &error);
  bench->sink += mesh_leaf(&next, rank);
  mesh_free(&next);
}

/* Which rank held each block that this rank owns now, found by key as after a change. */
static void find_owners(Bench *bench, int rank) {
  const Placement own = placement_of(&bench->placement, rank);
  int found = 0;
  for (int b = 0; b < own.count; b++) {
    const int gid = placement_gid(&own, b);
    found = mesh_find(&bench->mesh, mesh_leaf(&bench->mesh, gid), found);
    bench->sink += (uint64_t)placement_owner(&own, found);
  }
}

static void list_neighbors(Bench *bench, int rank) {
  const Placement own = placement_of(&bench->placement, rank);
  for (int b = 0; b < own.count; b++) {
    const int gid = placement_gid(&own, b);
    Neighbor neighbors[MAX_NEIGHBORS];
    bench->sink += (uint64_t)mesh_neighbors(&bench->mesh, gid, neighbors);
  }
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Each repeat plays another rank, so that none finds its keys already in cache. */
static double median_ms(Bench *bench, void (*work)(Bench *bench, int rank)) {
  double times[REPEATS];
  for (int i = 0; i < REPEATS; i++) {
    const double start = seconds();
    work(bench, i * bench->placement.ranks / REPEATS);
    times[i] = seconds() - start;
  }
  qsort(times, REPEATS, sizeof *times, compare_times);
  return 1e3 * times[REPEATS / 2];
}

static void print_row(double blocks) {
  Deck *deck = nested_deck(blocks);
  const Domain domain = domain_read(deck);
  Bench bench = {0};
  Error error = {0};
  const double start = seconds();
  require(mesh_create(&domain, deck, MESH_MAX_BLOCKS, &bench.mesh, &error), &error);
  const double built = seconds();
  bench.placement = placement_even(bench.mesh.count, bench.mesh.count / BLOCKS_PER_RANK, 0);
  for (int rank = 0; rank < bench.placement.ranks; rank++) list_neighbors(&bench, rank);
  const double listed = seconds();
  choose_flags(&bench);

  printf("| %d | %d |", bench.mesh.count, bench.placement.ranks);
  void (*const steps[])(Bench *, int) = {update_tree, find_owners, list_neighbors};
  for (size_t i = 0; i < COUNT_OF(steps); i++) printf(" %.3f |", median_ms(&bench, steps[i]));
  printf(" %.3f | %.3f |\n", built - start, listed - built);
  mesh_free(&bench.mesh);
  deck_destroy(deck);
}

int main(void) {
  printf("| Blocks | Ranks | Tree, %d flags (ms) | Partition (ms) | "
         "Neighbours (ms) | Whole mesh: build (s) | Whole mesh: neighbours (s) |\n"
         "|--:|--:|--:|--:|--:|--:|--:|\n",
         FLAGS);
  for (int exponent = 4; exponent <= 7; exponent++) print_row(pow(10, exponent));
  return 0;
}
