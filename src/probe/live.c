/* More and more allocations, used one at a time and in turn. Once they outnumber a registration
 * cache's entries, each has been evicted before its turn comes again. */
#include "probe/study.h"

enum { FEWEST_LIVE = 8, FEWEST_SAMPLES = 64 };

typedef struct {
  const Probe *probe;
  Benchmark *benches;
  int count; /* that are open */
} LiveSet;

/* All the buffers, or the half that the last row had. */
static Timing time_turns(void *context, bool all) {
  const LiveSet *set = context;
  const int live = all ? set->count : set->count / 2, count = GREATER(live, FEWEST_SAMPLES);
  for (int i = 0; i < live; i++) benchmark_time(&set->benches[i], 1);
  double *samples = NEW(double, count);
  for (int i = 0; i < count; i++)
    samples[i] = benchmark_time(&set->benches[i % GREATER(live, 1)], 1);
  const Timing timing = study_summarize(set->probe, samples, count);
  free(samples);
  return timing;
}

static Status time_row(Probe *probe, LiveSet *set, Case what, int live) {
  while (set->count < live) {
    Benchmark *bench = &set->benches[set->count++];
    TRY(study_open(probe, bench, what));
    benchmark_connect(bench);
  }
  Row row = {.study = STUDY_LIVE, .what = what, .live = live, .steady = time_turns(set, true)};
  if (live > FEWEST_LIVE &&
      row.steady.median >= CLIFF_RATIO * probe->rows.items[probe->rows.count - 1].steady.median)
    study_confirm_cliff(&row, live / 2, time_turns, set);
  TRY(study_agree(probe));
  ARRAY_PUSH(&probe->rows, row);
  return STATUS_OK;
}

Status study_live(Probe *probe, Case what) {
  LiveSet set = {.probe = probe, .benches = NEW(Benchmark, probe->options.most_live)};
  Status status = STATUS_OK;
  for (int live = FEWEST_LIVE; live <= probe->options.most_live && status == STATUS_OK; live *= 2)
    status = time_row(probe, &set, what, live);
  for (int i = 0; i < set.count; i++) {
    benchmark_close(&set.benches[i]);
    perf_progress(probe->comm.perf);
  }
  free(set.benches);
  return status;
}
