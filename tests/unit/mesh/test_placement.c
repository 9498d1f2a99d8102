#include "../unit.h"
#include "mesh/domain.h"
#include "mesh/placement.h"

/* Parthenon walks down from the last block, and leaves a rank once it has its share of the rest. */
static void ranks_own_what_parthenons_walk_gives_them(void **state) {
  (void)state;
  for (int blocks = 1; blocks <= 60; blocks++)
    for (int ranks = 1; ranks <= 20; ranks++) {
      int left = blocks;
      for (int rank = ranks - 1; rank >= 0; rank--) {
        const Placement own = placement_even(blocks, ranks, rank),
                        other = placement_of(&own, (rank + 1) % ranks);
        const int share = (left + rank) / (rank + 1);
        assert_int_equal(own.count, share);
        for (int local = share - 1; local >= 0; local--) {
          assert_int_equal(placement_gid(&own, local), --left);
          assert_int_equal(placement_local(&own, left), local);
          assert_int_equal(placement_local(&other, left), ranks > 1 ? -1 : local);
          assert_int_equal(placement_owner(&other, left), rank);
        }
      }
      assert_int_equal(left, 0);
    }
}

static void the_largest_mesh_does_not_overflow(void **state) {
  (void)state;
  const Placement first = placement_even(MESH_MAX_BLOCKS, 75264, 0);
  int next = 0;
  for (int rank = 0; rank < first.ranks; rank++) {
    const Placement own = placement_of(&first, rank);
    assert_int_equal(placement_gid(&own, 0), next);
    assert_int_equal(placement_owner(&first, next), rank);
    next += own.count;
    assert_int_equal(placement_owner(&first, next - 1), rank);
  }
  assert_int_equal(next, MESH_MAX_BLOCKS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ranks_own_what_parthenons_walk_gives_them),
      cmocka_unit_test(the_largest_mesh_does_not_overflow),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
