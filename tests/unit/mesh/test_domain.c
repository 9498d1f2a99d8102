/* Reading the mesh's keys, and the geometry that follows from them. */
#include "mesh/scripted.h"
#include "mesh_decks.h"

#include <limits.h>
#include <math.h>

#define STATIC IN_MESH "refinement=static\n"
#define ADAPTIVE IN_MESH "refinement=adaptive\n"

static Domain read_domain(const char *changes, const char *warning) {
  Deck *deck = cube_deck(changes);
  const Domain domain = domain_read(deck);
  assert_accepted(deck);
  assert_warns(deck, warning);
  deck_destroy(deck);
  return domain;
}

static void defaults_are_parthenons(void **state) {
  (void)state;
  Deck *deck = deck_from_text(IN_MESH CELLS(12, 6, 1)
                                  CUBE(0, 1) "ix1_bc=outflow\nox1_bc=reflecting\n"
                                             "ix2_bc=periodic\nox2_bc=periodic\nnumlevel=4\n");
  const Domain domain = domain_read(deck);
  assert_accepted(deck);
  assert_int_equal(domain.ndim, 2);
  assert_memory_equal(domain.block_cells, ((int[]){12, 6, 1}), sizeof domain.block_cells);
  assert_memory_equal(domain.root_blocks, ((int[]){1, 1, 1}), sizeof domain.root_blocks);
  assert_string_equal(boundary_name(domain.boundary[0][0]), "outflow");
  assert_string_equal(boundary_name(domain.boundary[0][1]), "reflecting");
  assert_int_equal(domain.nghost, 2);
  assert_int_equal(domain.max_level, 0);
  assert_int_equal(domain.derefine_count, 10);
  assert_int_equal(domain.pack_size, INT_MAX);
  deck_destroy(deck);
}

static void keys_without_effect_are_accepted_quietly(void **state) {
  (void)state;
  const Domain domain =
      read_domain(IN_MESH CELLS(32, 1, 1) "ix3_bc=outflow\npack_in_one=false\nx1rat=1.0\n"
                                          "multigrid=false\n",
                  NULL);
  assert_int_equal(domain.ndim, 1);
  assert_memory_equal(domain.block_cells, ((int[]){8, 1, 1}), sizeof domain.block_cells);
}

static void doubtful_keys_warn(void **state) {
  (void)state;
  read_domain(IN_MESH "x2rat=1.1\n", "x2rat");
  assert_int_equal(read_domain(IN_REGION(0) "level=1\n", "no effect").max_level, 0);
  assert_int_equal(read_domain(ADAPTIVE "nghost=4\n" IN_BLOCK "nx3=4\n", "using 2").nghost, 2);
  assert_int_equal(read_domain(ADAPTIVE "nghost=4\n", NULL).nghost, 4);
  assert_int_equal(read_domain(IN_MESH "nghost=4\n" IN_BLOCK "nx3=4\n", NULL).nghost, 4);
}

static void levels_follow_the_root_grid_and_the_refinement(void **state) {
  (void)state;
  const Domain box = read_domain(ADAPTIVE CELLS(96, 32, 64) "numlevel=18\n", NULL);
  assert_true(box.root_level == 4 && box.tree_level == 2 && box.max_level == 17);
  const Domain square = read_domain(ADAPTIVE CELLS(32, 32, 1) "numlevel=29\n", NULL);
  assert_true(square.root_level == 2 && square.tree_level == 0 && square.max_level == 28);
  const Domain fixed = read_domain(STATIC "numlevel=9\n" IN_REGION(b) "level=3\n" CUBE(0, 0.1) //
                                   IN_REGION(a) "level=1\n" CUBE(0, 0.1),
                                   NULL);
  assert_int_equal(fixed.max_level, 3);
}

static void bad_decks_name_the_key_and_leave_a_harmless_domain(void **state) {
  (void)state;
  static const struct {
    const char *changes, *key, *cause;
  } cases[] = {
      {IN_MESH "x2max=-0.5\n", "x2max", "above x2min"},
      {IN_MESH "x1min=-1e308\nx1max=1e308\n", "x1max", "too large"},
      {IN_MESH "x1min=1\nx1max=1.000000000000001\n", "x1max", "too thin"},
      {IN_MESH "nx2=1\n", "nx2", "nx3 = 32"},
      {IN_MESH "nx1=0\n", "nx1", "1"},
      {IN_MESH "nx1=4294967328\n", "nx1", "2147483647"},
      {IN_MESH "ix2_bc=outflow\n", "ox2_bc", "ix2_bc to be periodic"},
      {IN_MESH "ox1_bc=user\n", "ox1_bc", "user"},
      {IN_MESH "multigrid=true\n", "multigrid", "true"},
      {IN_MESH "nghost=5\n", "nghost", "4"},
      {IN_BLOCK "nx1=2\n", "nx1", "at least 4"},
      {IN_BLOCK "nx3=12\n", "nx3", "must divide"},
      {STATIC "nx1=35\n" IN_BLOCK "nx1=5\n", "nx1", "even"},
      {ADAPTIVE "nghost=3\n", "nghost", "2 or 4"},
      {ADAPTIVE "numlevel=21\n", "numlevel", "the limit is 20"},
      {ADAPTIVE "numlevel=60\n", "numlevel", "the limit is 20"},
      {ADAPTIVE "numlevel=4294967298\n", "numlevel", "the limit is 20"},
      {IN_MESH CELLS(1048576, 1048576, 1048576), "nx1", "2251799813685248 blocks"},
      {IN_MESH CELLS(2147483640, 2147483640, 2147483640), "nx1", "the limit is 1073741824"},
      {IN_MESH CELLS(8, 33554432, 8), "nx2", "limit is 2097152"},
      {IN_MESH CELLS(1048576, 1048576, 1048576) IN_BLOCK CELLS(1048576, 1048576, 1048576), "nx1",
       "the limit is 268435456"},
      {STATIC IN_REGION(0) "level=1\n", "x1min", "static_refinement0"},
      {STATIC IN_REGION(0) "level=0\n" CUBE(0, 0.1), "level", "1"},
      {STATIC IN_REGION(0) "level=1\n" CUBE(0.2, 0.1), "x1max", "below x1min"},
      {STATIC IN_REGION(0) "level=1\n" CUBE(0, 0.1) "x3max=0.6\n", "x3max", "outside the mesh"},
      {STATIC IN_REGION(0) "level=1\n" CUBE(0, 0.1) "x2min=-9\n", "x2min", "outside the mesh"},
      {STATIC IN_REGION(0) "level=20\n" CUBE(0, 0), "level", "the limit is 19"},
      {STATIC IN_REGION(0) "level=12\n" CUBE(-0.5, 0.5), "level", "4398046511104 blocks"},
      {ADAPTIVE "numlevel=2\n" IN_REGION(0) "level=2\n" CUBE(0, 0.1), "level", "numlevel"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    Deck *deck = cube_deck(cases[i].changes);
    const Domain domain = domain_read(deck);
    assert_refused(deck, cases[i].key, cases[i].cause);
    assert_true(domain_root_count(&domain) == 1 && domain.max_level == 0);
    assert_true(domain_cell_width(&domain, 0, 0) > 0);
    deck_destroy(deck);
  }
}

static void the_number_of_regions_is_limited(void **state) {
  (void)state;
  Deck *deck = cube_deck(STATIC);
  for (int count = 1; count <= MESH_MAX_REGIONS + 1; count++) {
    char *text = alloc_format("<parthenon/static_refinement%d>\nlevel=1\n" CUBE(0, 0.1), count);
    deck_parse(deck, "regions.in", text, strlen(text));
    free(text);
  }
  domain_read(deck);
  assert_refused(deck, "static_refinement1025", "at most 1024");
  deck_destroy(deck);
}

static void blocks_abut_and_mirror_exactly(void **state) {
  (void)state;
  const Domain domain = read_domain(IN_MESH CELLS(48, 16, 16) CUBE(-0.7, 0.7), NULL);
  enum { LEVEL = 2, BLOCKS = 6 << LEVEL };
  double edge = -0.7;
  for (int i = 0; i < BLOCKS; i++) {
    const BlockGeometry block = domain_block_geometry(&domain, (Location){LEVEL, {i}});
    const BlockGeometry mirror =
        domain_block_geometry(&domain, (Location){LEVEL, {BLOCKS - 1 - i}});
    assert_true(block.min[0] == -mirror.max[0]);
    /* Where two of the peers' trees meet, each rounds for itself. */
    assert_true(i % 8 ? block.min[0] == edge : fabs(block.min[0] - edge) < 1e-15);
    assert_true(fabs(block.width[0] - domain_cell_width(&domain, LEVEL, 0)) < 1e-16);
    assert_true(fabs(geometry_center(&block, 0, 3) - (-0.7 + (8 * i + 3.5) * 1.4 / 192)) < 1e-15);
    edge = block.max[0];
  }
}

static void an_inactive_direction_is_one_cell_without_ghosts(void **state) {
  (void)state;
  const Domain domain = read_domain(IN_MESH "nx3=1\nx3min=1\nx3max=4\n", NULL);
  const Location location = {1, {4, 4, 0}};
  const BlockGeometry block = domain_block_geometry(&domain, location);
  assert_true(block.cells[2] == 1 && block.ghosts[2] == 0 && block.width[2] == 3);
  assert_true(geometry_center(&block, 2, 0) == 2.5 && domain_cell_width(&domain, 1, 2) == 3);
  const double center[3] = {-0.375, -0.5, 100};
  assert_false(sphere_reaches(&domain, location, center, 0.625));
  assert_true(sphere_reaches(&domain, location, center, 0.626));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(defaults_are_parthenons),
      cmocka_unit_test(keys_without_effect_are_accepted_quietly),
      cmocka_unit_test(doubtful_keys_warn),
      cmocka_unit_test(levels_follow_the_root_grid_and_the_refinement),
      cmocka_unit_test(bad_decks_name_the_key_and_leave_a_harmless_domain),
      cmocka_unit_test(the_number_of_regions_is_limited),
      cmocka_unit_test(blocks_abut_and_mirror_exactly),
      cmocka_unit_test(an_inactive_direction_is_one_cell_without_ghosts),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
