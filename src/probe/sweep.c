/* The steady time of each size, and the sizes that are much slower than a larger one. */
#include "probe/study.h"

enum { FEWEST_SAMPLES = 7, MOST_WARMUPS = 32, LONGEST_BURST = 64, BURST_BYTES = 128 << 10 };
static const double seconds_per_size = 0.05, seconds_per_burst = 5e-4;

/* How many exchanges, checks included, fit in `seconds` at the pace of the slowest rank. */
static int count_that_fits(const Probe *probe, double pace, double seconds, int least, int most) {
  MPI_Allreduce(MPI_IN_PLACE, &pace, 1, MPI_DOUBLE, MPI_MAX, probe->comm.mpi);
  return pace * most <= seconds ? most : LESSER(GREATER((int)(seconds / pace), least), most);
}

/* Returns the seconds that a burst and its check took. */
static double warm_up(Benchmark *bench, int burst, int count) {
  const double started = MPI_Wtime();
  for (int i = 0; i < count; i++) benchmark_time(bench, burst);
  return (MPI_Wtime() - started) / count;
}

/* A call that takes a microsecond must be timed in a burst, or the clock and the barrier show. */
static Timing time_steady(const Probe *probe, Benchmark *bench) {
  const int warmups =
      count_that_fits(probe, warm_up(bench, 1, 1), seconds_per_size / 5, 1, MOST_WARMUPS);
  const int burst = count_that_fits(probe, warm_up(bench, 1, warmups), seconds_per_burst, 1,
                                    1 + bench->payload.what.spare_slots);
  const int count = count_that_fits(probe, warm_up(bench, burst, 1), seconds_per_size,
                                    FEWEST_SAMPLES, (int)probe->options.iterations);
  double *samples = NEW(double, count);
  for (int i = 0; i < count; i++) samples[i] = benchmark_time(bench, burst);
  const Timing timing = study_summarize(probe, samples, count);
  free(samples);
  return timing;
}

static Status time_size(Probe *probe, Case what) {
  Row row = {.study = STUDY_SIZES, .what = what, .new_buffers = true, .new_requests = true};
  Benchmark bench;
  if (study_open(probe, &bench, what) == STATUS_OK) {
    double requests = benchmark_connect(&bench), first = benchmark_time(&bench, 1);
    row.steady = time_steady(probe, &bench);
    row.requests = study_summarize(probe, &requests, 1);
    row.first = study_summarize(probe, &first, 1);
  }
  benchmark_close(&bench);
  TRY(study_agree(probe));
  ARRAY_PUSH(&probe->rows, row);
  return STATUS_OK;
}

typedef struct {
  const Probe *probe;
  Benchmark suspect, larger;
} Pair;

static Timing retime(void *context, bool suspect) {
  Pair *pair = context;
  return time_steady(pair->probe, suspect ? &pair->suspect : &pair->larger);
}

static Status confirm(Probe *probe, Row *row, Case larger) {
  Pair pair = {.probe = probe};
  study_open(probe, &pair.larger, larger);
  if (study_open(probe, &pair.suspect, row->what) == STATUS_OK) {
    benchmark_connect(&pair.larger);
    benchmark_connect(&pair.suspect);
    study_confirm_cliff(row, (int64_t)larger.bytes, retime, &pair);
  }
  benchmark_close(&pair.suspect);
  benchmark_close(&pair.larger);
  return study_agree(probe);
}

Status study_sizes(Probe *probe, Case what) {
  const size_t first = probe->rows.count;
  for (int64_t bytes = probe->options.min_bytes; bytes <= probe->options.max_bytes; bytes *= 2) {
    const int64_t slots = LESSER(BURST_BYTES / (bytes * probe->comm.ranks), LONGEST_BURST);
    what.bytes = (size_t)bytes;
    what.spare_slots = what.pattern == PATTERN_ALLTOALL ? (int)GREATER(slots - 1, 0) : 0;
    TRY(time_size(probe, what));
  }
  const Row *fastest = &probe->rows.items[probe->rows.count - 1]; /* of the larger sizes */
  for (size_t i = probe->rows.count - 1; i-- > first;) {
    Row *row = &probe->rows.items[i];
    if (row->steady.median >= CLIFF_RATIO * fastest->steady.median)
      TRY(confirm(probe, row, fastest->what));
    if (row->steady.median < fastest->steady.median) fastest = row;
  }
  return STATUS_OK;
}
