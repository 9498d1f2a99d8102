/* The balance policies on seeded random trees and costs. */
#include "brute_force.h"
#include "mesh/balance.h"
#include "mesh/chain.h"
#include "mesh/hilbert.h"
#include "mesh/load.h"

#include <math.h>

#define ROUND_OFF (1 + 1e-12)

enum { TREES = 40, STEPS = 4, LONGEST_CHAIN = 24 };

static Mesh root_mesh(const Domain *domain) {
  const Leaves leaves = root_leaves(domain);
  Mesh mesh;
  Error error = {0};
  assert_int_equal(mesh_from_leaves(domain, leaves.items, (int)leaves.count, &mesh, &error), 0);
  free(leaves.items);
  return mesh;
}

/* Splits a few leaves, and merges about half of the families. */
static Mesh stirred(uint64_t *seed, const Mesh *mesh) {
  Mesh next = mesh_copy(mesh);
  int *votes = NEW(int, mesh->count);
  for (int gid = 0; gid < mesh->count; gid++) votes[gid] = -(random_below(seed, 12) > 0);
  for (int i = 0; i < 4; i++) {
    const int gid = random_below(seed, mesh->count);
    if (mesh_level(mesh, gid) < mesh->domain->max_level) votes[gid] = VOTE_REFINE;
  }
  adapt_mesh(&next, votes);
  free(votes);
  return next;
}

static void for_random_tasks(BalancePolicy policy,
                             void (*check)(const BalanceTask *task, const Placement *placement)) {
  for (uint64_t tree = 0; tree < TREES; tree++) {
    uint64_t seed = tree;
    const Domain domain = random_domain(&seed, 1 + (int)(tree % 3));
    const Load load = {(LoadPattern)(tree % 4), 1 + random_below(&seed, 20), tree, {0.3, 0.4, 0.5}};
    const int ranks = 1 + random_below(&seed, 20), rank = random_below(&seed, ranks);
    Mesh old = root_mesh(&domain);
    Placement before = placement_even(old.count, ranks, rank);
    for (int step = 0; step < STEPS; step++) {
      const Mesh mesh = stirred(&seed, &old);
      double *costs = load_costs(&load, &mesh);
      const BalanceTask task = {&mesh, costs, ranks, rank, 0.05, &old, &before};
      const Placement placement = balance_place(policy, &task);
      assert_true(placement_is_valid(&placement));
      assert_int_equal(placement.blocks, mesh.count);
      for (int b = 1; b < placement.count; b++)
        assert_true(placement_gid(&placement, b - 1) < placement_gid(&placement, b));
      assert_true(balance_max_load(&task, &placement) <= balance_limit(&task) * ROUND_OFF);
      check(&task, &placement);
      free(costs);
      mesh_free(&old);
      placement_free(&before);
      old = mesh;
      before = placement;
    }
    mesh_free(&old);
    placement_free(&before);
  }
}

/* By dynamic programming. */
static double least_dearest_part(const double *sums, int count, int parts) {
  double best[LONGEST_CHAIN + 1];
  for (int end = 0; end <= count; end++) best[end] = sums[end];
  for (int part = 1; part < parts; part++)
    for (int end = count; end > 0; end--)
      for (int cut = 0; cut < end; cut++)
        best[end] = fmin(best[end], fmax(best[cut], sums[end] - sums[cut]));
  return best[count];
}

static void no_cuts_beat_the_chains_and_none_is_needlessly_empty(void **state) {
  (void)state;
  for (uint64_t trial = 0; trial < 3000; trial++) {
    uint64_t seed = trial;
    const int count = 1 + random_below(&seed, LONGEST_CHAIN), parts = 1 + random_below(&seed, 9);
    double sums[LONGEST_CHAIN + 1] = {0}, max_load = 0;
    for (int i = 0; i < count; i++)
      sums[i + 1] = sums[i] + 0.1 * (1 + random_below(&seed, random_below(&seed, 4) ? 3 : 60));
    int *starts = chain_cut(sums, count, parts);
    assert_true(starts[0] == 0 && starts[parts] == count);
    for (int part = 0; part < parts; part++) {
      assert_true(starts[part + 1] - starts[part] >= (count >= parts));
      max_load = fmax(max_load, sums[starts[part + 1]] - sums[starts[part]]);
    }
    assert_true(max_load == least_dearest_part(sums, count, parts));
    free(starts);
  }
}

static void check_weighted(const BalanceTask *task, const Placement *placement) {
  const Placement even = balance_place(POLICY_EVEN, task);
  assert_true(placement_is_runs(placement));
  assert_null(even.starts);
  if (!task->costs) assert_memory_equal(placement, &even, offsetof(Placement, first) + sizeof(int));
  assert_true(balance_max_load(task, placement) <= balance_max_load(task, &even) * ROUND_OFF);
}

static void weighted_keeps_runs_and_is_never_worse_than_even(void **state) {
  (void)state;
  for_random_tasks(POLICY_WEIGHTED, check_weighted);
}

/* The curve leaves a root grid that does not fill its cube, and comes back elsewhere. */
static void check_hilbert(const BalanceTask *task, const Placement *placement) {
  int *order = hilbert_order(task->mesh), *visits = NEW(int, task->mesh->count);
  for (int i = 0; i < task->mesh->count; i++) assert_int_equal(++visits[order[i]], 1);
  for (int i = 1; i < task->mesh->count; i++)
    assert_true(placement_owner(placement, order[i - 1]) <= placement_owner(placement, order[i]));
  free(visits);
  free(order);
}

static void hilbert_cuts_a_curve_through_every_block(void **state) {
  (void)state;
  for_random_tasks(POLICY_HILBERT, check_hilbert);
}

static void the_hilbert_curve_steps_only_across_faces(void **state) {
  (void)state;
  for (int ndim = 1; ndim <= 3; ndim++) {
    uint64_t seed = (uint64_t)ndim;
    Domain domain = random_domain(&seed, ndim);
    for (int d = 0; d < ndim; d++) {
      domain.root_blocks[d] = 4;
      domain.boundary[d][0] = domain.boundary[d][1] = BOUNDARY_OUTFLOW;
    }
    domain_set_levels(&domain);
    Mesh mesh = root_mesh(&domain);
    for (int step = 0; step < 20; step++) {
      int *order = hilbert_order(&mesh);
      for (int i = 1; i < mesh.count; i++) {
        const Location a = mesh_location(&mesh, order[i - 1]), b = mesh_location(&mesh, order[i]);
        int overlaps = 0;
        for (int d = 0; d < 3; d++) overlaps += contacts(&domain, a, b, d) == 2;
        assert_true(touches(&domain, a, b) && overlaps == 2);
      }
      free(order);
      const Mesh next = stirred(&seed, &mesh);
      mesh_free(&mesh);
      mesh = next;
    }
    mesh_free(&mesh);
  }
}

static double cost_of_rank(const BalanceTask *task, const Placement *placement, int rank,
                           double *cheapest_block) {
  const Placement own = placement_of(placement, rank);
  double sum = 0;
  *cheapest_block = INFINITY;
  for (int b = 0; b < own.count; b++) {
    const double cost = task->costs ? task->costs[placement_gid(&own, b)] : 1;
    *cheapest_block = fmin(*cheapest_block, cost);
    sum += cost;
  }
  return sum;
}

/* A rank got its cheapest block last, when it was the least loaded. */
static void check_lpt(const BalanceTask *task, const Placement *placement) {
  double least_load = INFINITY, before_last = 0, block = 0;
  for (int rank = 0; rank < task->ranks; rank++) {
    const double cost = cost_of_rank(task, placement, rank, &block);
    least_load = fmin(least_load, cost);
    before_last = fmax(before_last, cost - block);
  }
  assert_true(before_last <= least_load * ROUND_OFF);
}

static void lpt_leaves_ranks_within_their_cheapest_block(void **state) {
  (void)state;
  for_random_tasks(POLICY_LPT, check_lpt);
}

static void check_sticky(const BalanceTask *task, const Placement *placement) {
  int *heirs = NEW(int, task->mesh->count);
  for (int gid = 0; gid < task->mesh->count; gid++)
    heirs[gid] = placement_owner(task->old_placement,
                                 mesh_find(task->old_mesh, mesh_leaf(task->mesh, gid), 0));
  Placement unmoved = placement_from_owners(heirs, task->mesh->count, task->ranks, 0);
  double block = 0;
  for (int gid = 0; gid < task->mesh->count; gid++)
    if (placement_owner(placement, gid) != heirs[gid])
      assert_true(cost_of_rank(task, &unmoved, heirs[gid], &block) * ROUND_OFF >
                  balance_limit(task));
  placement_free(&unmoved);
}

static void sticky_takes_blocks_only_from_ranks_over_the_limit(void **state) {
  (void)state;
  for_random_tasks(POLICY_STICKY, check_sticky);
}

static void patterns_cost_what_the_manual_says(void **state) {
  (void)state;
  Domain domain = {.ndim = 2, .root_blocks = {8, 8, 1}, .max_level = 2, .max = {2, 2, 1}};
  domain_set_levels(&domain);
  Mesh mesh = root_mesh(&domain);
  const Load sphere = {PATTERN_SPHERE, 6, 0, {1, 1, 9}}, level = {PATTERN_LEVEL, 5, 0, {0}};
  const Load random = {PATTERN_RANDOM, 3, 1, {0}}, reseeded = {PATTERN_RANDOM, 3, 2, {0}};
  double total = 0, mean = 0;
  for (int gid = 0; gid < 64; gid++) {
    total += load_cost(&sphere, &mesh, gid);
    mean += load_cost(&random, &mesh, gid) / 64;
    assert_true(fabs(load_cost(&random, &mesh, gid) - 2) <= 1);
    assert_true(load_cost(&random, &mesh, gid) != load_cost(&reseeded, &mesh, gid));
  }
  assert_true(total == 52 + 12 * 6);
  assert_true(fabs(mean - 2) < 0.25);
  const double last = load_cost(&random, &mesh, 63);
  adapt_mesh(&mesh, (int[64]){VOTE_REFINE});
  assert_true(load_cost(&random, &mesh, 66) == last);
  assert_true(load_cost(&level, &mesh, 3) == 3 && load_cost(&level, &mesh, 4) == 1);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_cuts_beat_the_chains_and_none_is_needlessly_empty),
      cmocka_unit_test(weighted_keeps_runs_and_is_never_worse_than_even),
      cmocka_unit_test(hilbert_cuts_a_curve_through_every_block),
      cmocka_unit_test(the_hilbert_curve_steps_only_across_faces),
      cmocka_unit_test(lpt_leaves_ranks_within_their_cheapest_block),
      cmocka_unit_test(sticky_takes_blocks_only_from_ranks_over_the_limit),
      cmocka_unit_test(patterns_cost_what_the_manual_says),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
