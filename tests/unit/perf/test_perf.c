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
  perf_record_rebuild(perf, &before, (RebuildRecord){.cycle = 1});
  Summary summary = summary_create(perf, 0, 0, MPI_COMM_NULL);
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
  perf_record_rebuild(perf, &totals, (RebuildRecord){.cycle = first_cycle + 5});
  for (int i = 0; i < cycles; i++) {
    const int blocks = i < 5 ? 8 : 16;
    const double output = i == 6 ? 32 : 0;
    perf_record_cycle(perf, (CycleRecord){.cycle = first_cycle + i + 1,
                                          .blocks = blocks,
                                          .rebuilt = i == 4,
                                          .wsec_step = blocks + extra[i] + output,
                                          .wsec_output = output});
  }
  Summary summary = summary_create(perf, 0, 0, MPI_COMM_NULL);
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

/* Every tenth cycle rebuilds, and the step after it is quicker than usual. */
static Perf *long_run(bool reporting, size_t max_rebuilds) {
  Perf *perf = perf_create();
  perf->reporting = reporting;
  perf->max_rebuilds = max_rebuilds;
  const Totals totals = perf_totals(perf);
  for (int cycle = 1; cycle <= 10000; cycle++) {
    const bool rebuilt = cycle % 10 == 0;
    const RebuildRecord rebuild = {.cycle = cycle, .longest = -abs(cycle - 7002)};
    if (rebuilt) perf_record_rebuild(perf, &totals, rebuild);
    perf_record_cycle(perf, (CycleRecord){cycle, 1, rebuilt, cycle % 10 == 1 ? 0.5 : 1, 0, 0});
  }
  return perf;
}

static void only_the_first_and_the_slowest_rebuilds_are_ever_held(void **state) {
  (void)state;
  static const int64_t cycles[] = {10, 20, 6990, 7000, 7010};
  Perf *perf = long_run(true, COUNT_OF(cycles));
  assert_int_equal(perf->rebuilds.count, COUNT_OF(cycles));
  assert_true(perf->rebuilds.capacity <= 16 && perf->rebuild_total == 1000);
  for (size_t r = 0; r < COUNT_OF(cycles); r++)
    assert_int_equal(perf->rebuilds.items[r].cycle, cycles[r]);
  perf_destroy(perf);
}

static void without_a_report_the_worst_rebuild_is_kept_with_no_negative_aftershock(void **state) {
  (void)state;
  Perf *perf = long_run(false, 0);
  Summary summary = summary_create(perf, 0, 0, MPI_COMM_NULL);
  assert_true(perf->cycles.capacity == 0 && summary.rebuild_count == 1);
  assert_int_equal(summary.rebuilds[0].record->cycle, 7000);
  assert_true(summary.rebuilds[0].aftershock == 0);
  summary_free(&summary);
  perf_destroy(perf);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_moment_belongs_to_one_phase),
      cmocka_unit_test(a_pinned_phase_takes_the_time_of_those_inside_it),
      cmocka_unit_test(a_rebuild_records_only_its_own_counts),
      cmocka_unit_test(an_aftershock_leaves_out_warm_up_output_outliers_and_growth),
      cmocka_unit_test(an_aftershock_needs_five_undisturbed_steps),
      cmocka_unit_test(only_the_first_and_the_slowest_rebuilds_are_ever_held),
      cmocka_unit_test(without_a_report_the_worst_rebuild_is_kept_with_no_negative_aftershock),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
