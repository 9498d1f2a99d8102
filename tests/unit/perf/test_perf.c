#include "../unit.h"
#include "base/clock.h"
#include "perf/summary.h"

#include <math.h>

static void spend(double seconds) {
  for (const double until = wall_clock() + seconds; wall_clock() < until;) continue;
}

static void every_moment_belongs_to_one_phase(void **state) {
  (void)state;
  Perf *perf = perf_create();
  for (int i = 0; i < 3; i++) {
    perf_enter(perf, STEP_HYDRO);
    perf_enter(perf, STEP_HYDRO); /* not a new call */
    spend(1e-3);
    perf_enter(perf, STEP_WAIT);
  }
  const double least = wall_clock() - perf->started;
  const Totals totals = perf_totals(perf);
  const double most = wall_clock() - perf->started, sum = totals_seconds(&totals, 0, PHASE_COUNT);
  assert_true(least - 1e-9 <= sum && sum <= most + 1e-9);
  assert_true(totals.seconds[STEP_HYDRO] >= 3e-3);
  assert_int_equal(totals.calls[STEP_HYDRO], 3);
  perf_destroy(perf);
}

static void a_pinned_phase_takes_the_time_of_those_inside_it(void **state) {
  (void)state;
  Perf *perf = perf_create();
  perf_pin(perf, SETUP_MESH);
  perf_enter(perf, REBUILD_TREE);
  spend(1e-3);
  perf_unpin(perf, STEP_OTHER);
  const Totals totals = perf_totals(perf);
  assert_true(totals.seconds[SETUP_MESH] >= 1e-3 && totals.seconds[REBUILD_TREE] == 0);
  assert_int_equal(totals.calls[STEP_OTHER], 1);
  perf_destroy(perf);
}

static void a_rebuild_records_only_its_own_counts(void **state) {
  (void)state;
  Perf *perf = perf_create();
  perf_count(perf, COUNT_MESSAGES_SENT, 5);
  const Totals before = perf_totals(perf);
  perf_count(perf, COUNT_MESSAGES_SENT, 2);
  perf_record_rebuild(perf, &before, 1, 8, 15);
  Summary summary = summary_create(perf, 0, 0, 0, MPI_COMM_NULL);
  assert_int_equal(summary.rebuilds[0].counters[COUNT_MESSAGES_SENT], 2);
  assert_int_equal(summary.counters[COUNT_MESSAGES_SENT], 7);
  summary_free(&summary);
  perf_destroy(perf);
}

/* A calm step takes 1 s a block. The mesh doubles after the fifth cycle from `first_cycle`. */
static double aftershock_of_run(int64_t first_cycle, int cycles) {
  static const double extra[12] = {50, 9, 9, 0, 0, 4, 2, 1, 0, 70, 0, 0};
  Perf *perf = perf_create();
  const Totals totals = perf_totals(perf);
  perf_record_rebuild(perf, &totals, first_cycle + 5, 8, 16);
  for (int i = 0; i < cycles; i++) {
    const int blocks = i < 5 ? 8 : 16;
    const double output = i == 6 ? 32 : 0;
    perf_record_cycle(perf, (CycleRecord){.cycle = first_cycle + i + 1,
                                          .blocks = blocks,
                                          .rebuilt = i == 4,
                                          .wsec_step = blocks + extra[i] + output,
                                          .wsec_output = output});
  }
  Summary summary = summary_create(perf, 0, 0, 0, MPI_COMM_NULL);
  const double aftershock = summary.rebuilds[0].aftershock;
  summary_free(&summary);
  perf_destroy(perf);
  return aftershock;
}

static void an_aftershock_leaves_out_warm_up_output_outliers_and_growth(void **state) {
  (void)state;
  assert_true(aftershock_of_run(0, 12) == 4 + 2 + 1);
  assert_true(aftershock_of_run(1000, 12) == 4 + 2 + 1); /* as after a restart */
}

static void an_aftershock_needs_five_undisturbed_steps(void **state) {
  (void)state;
  assert_true(isnan(aftershock_of_run(0, 10)));
  assert_false(isnan(aftershock_of_run(0, 11)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_moment_belongs_to_one_phase),
      cmocka_unit_test(a_pinned_phase_takes_the_time_of_those_inside_it),
      cmocka_unit_test(a_rebuild_records_only_its_own_counts),
      cmocka_unit_test(an_aftershock_leaves_out_warm_up_output_outliers_and_growth),
      cmocka_unit_test(an_aftershock_needs_five_undisturbed_steps),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
