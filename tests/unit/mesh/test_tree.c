/* Keys, searches, adaptation and neighbours on seeded random trees. */
#include "brute_force.h"
#include "mesh/neighbors.h"
#include "mesh/patch.h"

#include <string.h>

enum { TREES_PER_DIMENSION = 30, STEPS = 10, LARGE = 300 };

static Mesh mesh_of(const Domain *domain, Leaves leaves) {
  Mesh mesh;
  Error error = {0};
  if (mesh_from_leaves(domain, leaves.items, (int)leaves.count, &mesh, &error) != STATUS_OK)
    fail_msg("%s", error.message);
  return mesh;
}

/* A few splits, and so many derefine votes that whole families agree. Some come from blocks on the
 * root level or with a finer neighbour, which must not merge. */
static int *random_votes(uint64_t *seed, const Mesh *mesh) {
  int *votes = NEW(int, mesh->count);
  const bool shrinking = mesh->count > LARGE || random_below(seed, 3) == 0;
  for (int gid = 0; gid < mesh->count; gid++)
    if (shrinking ? random_below(seed, 16) > 0 : random_below(seed, 2)) votes[gid] = VOTE_DEREFINE;
  for (int i = random_below(seed, 7); i > 0; i--) {
    const int gid = random_below(seed, mesh->count);
    if (mesh_level(mesh, gid) < mesh->domain->max_level) votes[gid] = VOTE_REFINE;
  }
  return votes;
}

/* Evolves each tree by mesh_adapt() and by brute force, which must agree, and checks every step. */
static void for_random_trees(void (*check)(const Mesh *mesh, Leaves leaves)) {
  for (int ndim = 1; ndim <= 3; ndim++) {
    MeshChange total = {0};
    for (uint64_t tree = 0; tree < TREES_PER_DIMENSION; tree++) {
      uint64_t seed = 1000 * tree + (uint64_t)ndim;
      const Domain domain = random_domain(&seed, ndim);
      Leaves leaves = root_leaves(&domain);
      Mesh mesh = mesh_of(&domain, leaves);
      for (int step = 0; step < STEPS; step++) {
        check(&mesh, leaves);
        int *votes = random_votes(&seed, &mesh);
        const MeshChange change = adapt_mesh(&mesh, votes);
        const MeshChange expected = adapt_leaves(&domain, &leaves, votes);
        assert_memory_equal(&change, &expected, sizeof change);
        assert_same_leaves(&mesh, leaves);
        total.splits += change.splits;
        total.merges += change.merges;
        free(votes);
      }
      mesh_free(&mesh);
      free(leaves.items);
    }
    assert_true(total.splits > 300 && total.merges > 100);
  }
}

static void check_balance(const Mesh *mesh, Leaves leaves) {
  for (size_t a = 0; a < leaves.count; a++)
    for (size_t b = 0; b < leaves.count; b++)
      if (leaves.items[a].level > leaves.items[b].level + 1)
        assert_false(touches(mesh->domain, leaves.items[a], leaves.items[b]));
  Mesh copy = mesh_of(mesh->domain, leaves);
  assert_true(mesh_equal(&copy, mesh));
  mesh_free(&copy);
}

static void adapting_keeps_balance_with_the_fewest_splits(void **state) {
  (void)state;
  for_random_trees(check_balance);
}

static int times_listed(const Neighbor *list, int count, Neighbor wanted) {
  int times = 0;
  for (int i = 0; i < count; i++)
    times += list[i].gid == wanted.gid && memcmp(list[i].offset, wanted.offset, 3) == 0 &&
             list[i].level_step == wanted.level_step && list[i].child == wanted.child;
  return times;
}

/* Asserts that `list` holds each contact of leaf `a` with leaf `b` once, and counts them. */
static int check_pair(const Domain *domain, Leaves leaves, int a, int b, const Neighbor *list,
                      int count) {
  const Location own = leaves.items[a];
  const Location other = leaves.items[b];
  if (!touches(domain, own, other)) return 0;
  Neighbor wanted = {.gid = b, .level_step = (int8_t)(other.level - own.level)};
  if (wanted.level_step) wanted.child = (uint8_t)child_number(wanted.level_step > 0 ? other : own);
  int found = 0;
  for (int code = 0; code < 27; code++) {
    const int place[3] = {code % 3, code / 3 % 3, code / 9};
    bool contact = code != 13;
    for (int d = 0; d < 3; d++) {
      contact = contact && contacts(domain, own, other, d) >> place[d] & 1;
      wanted.offset[d] = (int8_t)(place[d] - 1);
    }
    if (contact) assert_int_equal(times_listed(list, count, wanted), 1);
    found += contact;
  }
  return found;
}

static void check_neighbors(const Mesh *mesh, Leaves leaves) {
  for (int a = 0; a < mesh->count; a++) {
    Neighbor list[MAX_NEIGHBORS];
    const int count = mesh_neighbors(mesh, a, list);
    int expected = 0;
    for (int b = 0; b < mesh->count; b++)
      expected += check_pair(mesh->domain, leaves, a, b, list, count);
    assert_int_equal(count, expected);
  }
}

static void neighbors_are_exactly_the_touching_leaves(void **state) {
  (void)state;
  for_random_trees(check_neighbors);
}

static void check_symmetry(const Mesh *mesh, Leaves leaves) {
  (void)leaves;
  for (int gid = 0; gid < mesh->count; gid++) {
    Neighbor list[MAX_NEIGHBORS];
    Neighbor theirs[MAX_NEIGHBORS];
    const int count = mesh_neighbors(mesh, gid, list);
    for (int i = 0; i < count; i++) {
      Neighbor back = {
          .gid = gid, .level_step = (int8_t)-list[i].level_step, .child = list[i].child};
      for (int d = 0; d < 3; d++) back.offset[d] = (int8_t)-list[i].offset[d];
      assert_int_equal(times_listed(theirs, mesh_neighbors(mesh, list[i].gid, theirs), back), 1);
    }
  }
}

static void neighbors_list_each_other(void **state) {
  (void)state;
  for_random_trees(check_symmetry);
}

static void check_find(const Mesh *mesh, Leaves leaves) {
  const Domain *domain = mesh->domain;
  assert_int_equal(leaves.count, mesh->count);
  for (int gid = 0; gid < (int)leaves.count; gid++) {
    const Location leaf = leaves.items[gid];
    Location last_child = {.level = leaf.level + 1};
    for (int d = 0; d < domain->ndim; d++) last_child.index[d] = 2 * leaf.index[d] + 1;
    assert_int_equal(mesh_child_index(mesh, gid), child_number(leaf));
    const int starts[] = {-5, 0, gid, gid / 2, mesh->count - 1, mesh->count + 5};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
      assert_int_equal(mesh_find(mesh, mesh_key(domain, leaf), starts[i]), gid);
      assert_int_equal(mesh_find(mesh, mesh_key(domain, last_child), starts[i]), gid);
      if (leaf.level > 0 && child_number(leaf) == 0)
        assert_int_equal(mesh_find(mesh, mesh_key(domain, parent_of(leaf)), starts[i]), gid);
    }
  }
}

static void a_search_finds_the_same_leaf_from_any_start(void **state) {
  (void)state;
  for_random_trees(check_find);
}

/* Splitting the last leaf again and again sets every bit of the key, and wraps round the domain. */
static void the_full_key_depth_is_usable(void **state) {
  (void)state;
  for (int ndim = 1; ndim <= 3; ndim++) {
    const Domain domain = {
        .ndim = ndim, .root_blocks = {1, 1, 1}, .max_level = mesh_key_depth(ndim)};
    Leaves leaves = root_leaves(&domain);
    Mesh mesh = mesh_of(&domain, leaves);
    for (int level = 0; level < domain.max_level; level++) {
      int *votes = NEW(int, mesh.count);
      votes[mesh.count - 1] = VOTE_REFINE;
      adapt_mesh(&mesh, votes);
      adapt_leaves(&domain, &leaves, votes);
      free(votes);
    }
    assert_int_equal(mesh_level(&mesh, mesh.count - 1), domain.max_level);
    assert_same_leaves(&mesh, leaves);
    check_balance(&mesh, leaves);
    check_neighbors(&mesh, leaves);
    mesh_free(&mesh);
    free(leaves.items);
  }
}

static void growth_past_the_limit_fails_with_the_numbers(void **state) {
  (void)state;
  const Domain domain = {.ndim = 3, .root_blocks = {2, 1, 1}, .root_level = 1, .max_level = 1};
  const Leaves leaves = root_leaves(&domain);
  Mesh mesh = mesh_of(&domain, leaves);
  const MeshFlag flag = {1, VOTE_REFINE};
  Mesh next;
  MeshChange change;
  Error error = {0};
  assert_int_equal(mesh_adapt(&mesh, &flag, 1, 8, &next, &change, &error), STATUS_FAILED);
  assert_non_null(strstr(error.message, "from 2 to 9 blocks, but the limit is 8"));
  assert_int_equal(next.count, 0);
  assert_int_equal(mesh_adapt(&mesh, &flag, 1, 9, &next, &change, &(Error){0}), STATUS_OK);
  assert_int_equal(next.count, 9);
  mesh_free(&next);
  mesh_free(&mesh);
  free(leaves.items);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(adapting_keeps_balance_with_the_fewest_splits),
      cmocka_unit_test(neighbors_are_exactly_the_touching_leaves),
      cmocka_unit_test(neighbors_list_each_other),
      cmocka_unit_test(a_search_finds_the_same_leaf_from_any_start),
      cmocka_unit_test(the_full_key_depth_is_usable),
      cmocka_unit_test(growth_past_the_limit_fails_with_the_numbers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
