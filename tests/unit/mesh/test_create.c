/* First meshes: static regions, spheres, and lists of leaves. */
#include "brute_force.h"
#include "mesh/neighbors.h"
#include "mesh/patch.h"
#include "mesh/scripted.h"
#include "mesh_decks.h"

#include <limits.h>

#define STATIC IN_MESH "refinement=static\n"
#define SUMMIT IN_MESH CELLS(64, 64, 64) "refinement=adaptive\nnumlevel=3\n"

static const double origin[3] = {0};

/* Destroys the deck. */
static Mesh create(Deck *deck, Domain *domain) {
  *domain = domain_read(deck);
  Mesh mesh;
  Error error = {0};
  if (mesh_create(domain, deck, MESH_MAX_BLOCKS, &mesh, &error)) fail_msg("%s", error.message);
  deck_destroy(deck);
  return mesh;
}

static void assert_levels(const Mesh *mesh, int root, int middle, int finest) {
  int counts[MESH_MAX_LEVELS] = {0};
  for (int gid = 0; gid < mesh->count; gid++) counts[mesh_level(mesh, gid)]++;
  assert_memory_equal(counts, ((int[MESH_MAX_LEVELS]){root, middle, finest}), sizeof counts);
}

/* The mesh of the reference deck wave_static.in. */
static void a_static_region_gives_athenapks_block_count(void **state) {
  (void)state;
  Domain domain;
  Mesh mesh = create(cube_deck(STATIC CELLS(48, 24, 24) CUBE(0, 1.5) "x1max=3\n" //
                               IN_REGION(0) "level=2\nx1min=1.1\nx1max=1.4\nx2min=0.6\nx2max=0.7\n"
                                            "x3min=0.1\nx3max=0.2\n"),
                     &domain);
  assert_int_equal(domain.max_level, 2);
  assert_int_equal(mesh.count, 152);
  mesh_free(&mesh);
}

static void a_region_ending_on_block_edges_takes_no_more(void **state) {
  (void)state;
  Domain domain;
  Mesh mesh = create(cube_deck(STATIC IN_REGION(0) "level=1\n" CUBE(-0.25, 0.25)), &domain);
  assert_int_equal(mesh.count, 64 + 8 * 7);
  mesh_free(&mesh);
}

typedef struct {
  int level;
  int first[3], last[3]; /* the blocks on that level that it covers */
} Box;

/* Adds a region to a deck whose root blocks are 1 wide. */
static Box add_random_region(uint64_t *seed, const Domain *domain, FILE *deck, int number) {
  Box box = {.level = 1 + random_below(seed, domain->max_level)};
  fprintf(deck, "<parthenon/static_refinement%d>\nlevel=%d\n", number, box.level);
  for (int d = 0; d < domain->ndim; d++) {
    const int parts = domain->root_blocks[d] << box.level;
    const int length = random_below(seed, 4);
    box.first[d] = random_below(seed, parts);
    box.last[d] = LESSER(box.first[d] + length, parts - 1);
    fprintf(deck, "x%dmin=%.17g\nx%dmax=%.17g\n", d + 1, (box.first[d] + 0.25) / (1 << box.level),
            d + 1, (box.last[d] + 0.75) / (1 << box.level));
  }
  return box;
}

static void split_into_box(const Domain *domain, Leaves *leaves, Box box) {
  for (int pass = 0; pass < box.level; pass++) {
    int *votes = NEW(int, leaves->count);
    for (size_t i = 0; i < leaves->count; i++) {
      const Location leaf = leaves->items[i];
      const int gap = box.level - leaf.level;
      bool inside = gap > 0;
      for (int d = 0; d < 3 && inside; d++)
        inside = box.first[d] >> gap <= leaf.index[d] && leaf.index[d] <= box.last[d] >> gap;
      votes[i] = inside ? VOTE_REFINE : VOTE_KEEP;
    }
    adapt_leaves(domain, leaves, votes);
    free(votes);
  }
}

/* Returns a deck of random regions, and applies them to `leaves` by brute force. */
static Deck *random_static_deck(uint64_t *seed, const Domain *domain, Leaves *leaves) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  fputs(IN_BLOCK CELLS(4, 4, 4) STATIC, out);
  for (int d = 0; d < 3; d++) {
    const char *boundary = boundary_name(domain->boundary[d][0]);
    fprintf(out, "nx%d=%d\nx%dmin=0\nx%dmax=%d\nix%d_bc=%s\nox%d_bc=%s\n", d + 1,
            domain->root_blocks[d] * domain->block_cells[d], d + 1, d + 1, domain->root_blocks[d],
            d + 1, boundary, d + 1, boundary);
  }
  for (int number = random_below(seed, 5); number > 0; number--)
    split_into_box(domain, leaves, add_random_region(seed, domain, out, number));
  fclose(out);
  Deck *deck = deck_from_text(text);
  free(text);
  return deck;
}

static void random_regions_are_counted_and_built_as_by_brute_force(void **state) {
  (void)state;
  for (uint64_t draw = 0; draw < 300; draw++) {
    uint64_t seed = draw;
    const Domain drawn = random_domain(&seed, 1 + (int)(draw % 3));
    Leaves leaves = root_leaves(&drawn);
    Deck *deck = random_static_deck(&seed, &drawn, &leaves);
    const Domain domain = domain_read(deck);
    const int count = (int)leaves.count;
    Mesh mesh;
    assert_int_equal(mesh_create(&domain, deck, count - 1, &mesh, &(Error){0}), STATUS_BAD_INPUT);
    assert_int_equal(mesh.count, 0);
    assert_int_equal(mesh_create(&domain, deck, count, &mesh, &(Error){0}), STATUS_OK);
    assert_same_leaves(&mesh, leaves);
    mesh_free(&mesh);
    deck_destroy(deck);
    free(leaves.items);
  }
}

static void regions_too_large_together_are_refused_with_their_count(void **state) {
  (void)state;
  Deck *deck = cube_deck(STATIC IN_REGION(0) "level=8\n" CUBE(-0.5, 0.5) "x1max=0.25\n" //
                         IN_REGION(1) "level=8\n" CUBE(-0.5, 0.5) "x1min=-0.25\n");
  const Domain domain = domain_read(deck);
  assert_accepted(deck);
  Mesh mesh;
  Error error = {0};
  assert_int_equal(mesh_create(&domain, deck, 1000000000, &mesh, &error), STATUS_BAD_INPUT);
  assert_contains(error.message, "1073741824 blocks");
  assert_contains(error.message, "1000000000");
  deck_destroy(deck);
}

/* Its enclosing cube has 2e15 blocks. */
static void a_lopsided_root_grid_costs_only_its_own_blocks(void **state) {
  (void)state;
  Domain domain;
  Mesh mesh = create(cube_deck(IN_MESH CELLS(800000, 8, 8)), &domain);
  assert_int_equal(mesh.count, 100000);
  Neighbor neighbors[MAX_NEIGHBORS];
  assert_int_equal(mesh_neighbors(&mesh, 99999, neighbors), 26);
  for (int i = 0; i < 26; i++)
    assert_int_equal(neighbors[i].gid, (99999 + neighbors[i].offset[0]) % 100000);
  mesh_free(&mesh);
}

static void follow_sphere(Mesh *mesh, double radius) {
  int *votes = NEW(int, mesh->count);
  for (int gid = 0; gid < mesh->count; gid++) {
    const Location block = mesh_location(mesh, gid);
    Neighbor neighbors[MAX_NEIGHBORS];
    bool beside_finer = false;
    for (int i = mesh_neighbors(mesh, gid, neighbors) - 1; i >= 0; i--)
      beside_finer = beside_finer || neighbors[i].level_step > 0;
    if (sphere_reaches(mesh->domain, block, origin, radius))
      votes[gid] = block.level < mesh->domain->max_level ? VOTE_REFINE : VOTE_KEEP;
    else if (block.level > 0 && !beside_finer)
      votes[gid] = VOTE_DEREFINE;
  }
  adapt_mesh(mesh, votes);
  free(votes);
}

static void assert_settled(const Mesh *mesh, double radius) {
  Domain domain;
  Mesh settled = create(cube_deck(SUMMIT), &domain);
  for (int level = 0; level < domain.max_level; level++) follow_sphere(&settled, radius);
  assert_int_equal(settled.count, mesh->count);
  assert_true(mesh_equal(&settled, mesh));
  mesh_free(&settled);
}

/* The smaller Summit mesh is not at rest: 24 more families merge once their finer neighbours have
 * gone, unless the sphere grows again first. */
static void spheres_give_the_two_summit_meshes_one_step_apart(void **state) {
  (void)state;
  Domain domain;
  Mesh mesh = create(cube_deck(SUMMIT), &domain);
  assert_levels(&mesh, 512, 0, 0);
  follow_sphere(&mesh, 0.1);
  for (int round = 0; round < 3; round++) {
    follow_sphere(&mesh, 0.1);
    assert_levels(&mesh, 456, 392, 448);
    assert_settled(&mesh, 0.1);
    follow_sphere(&mesh, 0.075);
    assert_levels(&mesh, 456, 416, 256);
  }
  follow_sphere(&mesh, 0.075);
  assert_levels(&mesh, 480, 224, 256);
  assert_settled(&mesh, 0.075);
  follow_sphere(&mesh, 0.1);
  assert_settled(&mesh, 0.1);
  mesh_free(&mesh);
}

static void a_sphere_past_the_limit_is_refused(void **state) {
  (void)state;
  Domain domain;
  Mesh mesh = create(cube_deck(SUMMIT "numlevel=19\n"), &domain);
  Error error = {0};
  assert_int_equal(sphere_check_size(&domain, origin, 1e-5, MESH_MAX_BLOCKS, &error), STATUS_OK);
  assert_int_equal(sphere_check_size(&domain, origin, 0.1, MESH_MAX_BLOCKS, &error),
                   STATUS_BAD_INPUT);
  assert_contains(error.message, "needs at least");
  mesh_free(&mesh);
}

static void leaves_that_are_not_a_balanced_tiling_are_refused(void **state) {
  (void)state;
  const Domain line = {.ndim = 1, .root_blocks = {3, 1, 1}, .root_level = 2, .max_level = 2};
  static const struct {
    int count;
    Location leaves[6];
    const char *cause;
  } cases[] = {
      {0, {{0}}, "not 0"},
      {INT_MIN, {{0}}, "1 to"},
      {INT_MAX, {{0}}, "1 to"},
      {1, {{-1, {0}}}, "level -1"},
      {1, {{3, {0}}}, "level 3"},
      {1, {{INT_MAX, {0}}}, "level"},
      {1, {{0, {3}}}, "index 3"},
      {1, {{2, {INT_MIN}}}, "index -"},
      {1, {{2, {INT_MAX}}}, "index"},
      {1, {{1, {0, 1, 0}}}, "along x2"},
      {2, {{0, {0}}, {0, {1}}}, "hole"},
      {2, {{0, {1}}, {0, {2}}}, "hole"},
      {3, {{0, {0}}, {1, {3}}, {0, {2}}}, "hole"},
      {3, {{0, {0}}, {0, {0}}, {0, {2}}}, "overlap"},
      {3, {{0, {1}}, {0, {0}}, {0, {2}}}, "out of order"},
      {4, {{0, {0}}, {1, {1}}, {1, {2}}, {0, {2}}}, "overlap"},
      {4, {{1, {0}}, {0, {0}}, {1, {2}}, {0, {2}}}, "overlap"},
      {5, {{1, {0}}, {2, {2}}, {2, {3}}, {0, {1}}, {0, {2}}}, "balance"},
      /* Unbalanced only across the periodic boundary. */
      {5, {{2, {0}}, {2, {1}}, {1, {1}}, {0, {1}}, {0, {2}}}, "balance"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    Mesh mesh;
    Error error = {0};
    assert_int_equal(mesh_from_leaves(&line, cases[i].leaves, cases[i].count, &mesh, &error),
                     STATUS_BAD_INPUT);
    assert_contains(error.message, cases[i].cause);
    mesh_free(&mesh);
  }
}

static void an_imbalance_at_a_corner_alone_is_refused(void **state) {
  (void)state;
  const Domain square = {.ndim = 2, .root_blocks = {2, 2, 1}, .root_level = 1, .max_level = 2};
  const Location leaves[] = {{1, {0, 0}}, {1, {1, 0}}, {1, {0, 1}}, {2, {2, 2}},
                             {2, {3, 2}}, {2, {2, 3}}, {2, {3, 3}}, {1, {2, 0}},
                             {1, {3, 0}}, {1, {2, 1}}, {1, {3, 1}}, {1, {0, 2}},
                             {1, {1, 2}}, {1, {0, 3}}, {1, {1, 3}}, {0, {1, 1}}};
  Mesh mesh;
  Error error = {0};
  assert_int_equal(mesh_from_leaves(&square, leaves, 16, &mesh, &error), STATUS_BAD_INPUT);
  assert_contains(error.message, "block 6 on level 2 touches block 15 on level 0");
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_static_region_gives_athenapks_block_count),
      cmocka_unit_test(a_region_ending_on_block_edges_takes_no_more),
      cmocka_unit_test(random_regions_are_counted_and_built_as_by_brute_force),
      cmocka_unit_test(regions_too_large_together_are_refused_with_their_count),
      cmocka_unit_test(a_lopsided_root_grid_costs_only_its_own_blocks),
      cmocka_unit_test(spheres_give_the_two_summit_meshes_one_step_apart),
      cmocka_unit_test(a_sphere_past_the_limit_is_refused),
      cmocka_unit_test(leaves_that_are_not_a_balanced_tiling_are_refused),
      cmocka_unit_test(an_imbalance_at_a_corner_alone_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
