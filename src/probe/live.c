/* More and more allocations, used one at a time and in turn. Once they outnumber a registration
 * cache's entries, most have been evicted before their turn comes again. */
#include "probe/study.h"

enum { FEWEST_LIVE = 8, FEWEST_SAMPLES = 64 };

typedef struct {
  const Probe *probe;
  Benchmark *benches;
  int count;      /* that are open */
  size_t plateau; /* the fastest row since the last cliff */
} LiveSet;

/* Each is filled just before its turn, as a pack would. Otherwise the CPU's caches make cliffs. */
static double time_turn(Benchmark *bench) {
  if (!bench->payload.what.on_device) payload_fill(&bench->payload);
  return benchmark_time(bench, 1);
}

/* All the buffers, or those of the plateau. */
static Timing time_turns(void *context, bool all) {
  const LiveSet *set = context;
  const int live = all ? set->count : set->probe->outcome.rows.items[set->plateau].live;
  const int count = GREATER(live, FEWEST_SAMPLES);
  /* A cache that evicts at random needs several passes to forget a larger set. */
  for (int i = 0; i < live * (all ? 1 : 4); i++) benchmark_time(&set->benches[i % live], 1);
  double *samples = NEW(double, count);
  for (int i = 0; i < count; i++) samples[i] = time_turn(&set->benches[i % GREATER(live, 1)]);
  const Timing timing = study_summarize(set->probe, samples, count);
  free(samples);
  return timing;
}

/* Random eviction spreads a rise over several rows, so a row is compared with the plateau. */
static void judge(LiveSet *set, Results *rows) {
  Result *row = &rows->items[rows->count - 1];
  const Result *plateau = &rows->items[set->plateau];
  if (row->steady.median >= CLIFF_RATIO * plateau->steady.median &&
      study_confirm_cliff(row, plateau, CLIFF_RATIO, time_turns, set)) {
    row->cliff = true;
    row->compared = rows->count - 2;
    while (row->compared > set->plateau && row_cliff_ratio(rows, row) < CLIFF_RATIO)
      row->compared--;
  }
  if (row->cliff || row->steady.median < plateau->steady.median) set->plateau = rows->count - 1;
}

static Status time_row(Probe *probe, LiveSet *set, Case what, int live) {
  study_announce(probe, (Result){STUDY_LIVE, what, .live = live});
  while (set->count < live) {
    Benchmark *bench = &set->benches[set->count++];
    TRY(benchmark_open(bench, probe, what));
    benchmark_connect(bench);
  }
  const Timing steady = time_turns(set, true);
  TRY(study_agree(probe));
  study_add_row(probe, (Result){.study = STUDY_LIVE, .what = what, .live = live, .steady = steady});
  judge(set, &probe->outcome.rows);
  return study_agree(probe);
}

Status study_live(Probe *probe, Case what) {
  LiveSet set = {.probe = probe,
                 .benches = NEW(Benchmark, probe->options.most_live),
                 .plateau = probe->outcome.rows.count};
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
