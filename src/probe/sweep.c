/* The steady time of each message size, and the cliffs among them. */
#include "probe/study.h"

enum { FEWEST_SAMPLES = 7, MOST_WARMUPS = 32, LONGEST_BURST = 64, BURST_BYTES = 128 << 10 };
static const double seconds_per_size = 0.05, seconds_per_burst = 5e-4;
/* Seconds. Every library has a size at which each message starts to cost a handshake. */
static const double handshake = 5e-6;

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
  Result row = {.study = STUDY_SIZES, .what = what, .new_buffers = true, .new_requests = true};
  Benchmark bench;
  study_announce(probe, row);
  if (benchmark_open(&bench, probe, what) == STATUS_OK) {
    double requests = benchmark_connect(&bench), first = benchmark_time(&bench, 1);
    row.steady = time_steady(probe, &bench);
    row.requests = study_summarize(probe, &requests, 1);
    row.first = study_summarize(probe, &first, 1);
  }
  benchmark_close(&bench);
  TRY(study_agree(probe));
  study_add_row(probe, row);
  return STATUS_OK;
}

typedef struct {
  const Probe *probe;
  Benchmark suspect, other;
} Pair;

static Timing retime(void *context, bool suspect) {
  Pair *pair = context;
  return time_steady(pair->probe, suspect ? &pair->suspect : &pair->other);
}

/* Twice the bytes may take twice the time, so against a smaller size the ratio is doubled. */
static Status try_cliff(Probe *probe, size_t index, size_t compared) {
  Result *row = &probe->outcome.rows.items[index];
  const Result *other = &probe->outcome.rows.items[compared];
  const double ratio = compared > index ? CLIFF_RATIO : 2 * CLIFF_RATIO;
  if (row->cliff || row->steady.median < ratio * other->steady.median) return STATUS_OK;
  Pair pair = {.probe = probe};
  study_announce(probe, *row);
  benchmark_open(&pair.other, probe, other->what);
  if (benchmark_open(&pair.suspect, probe, row->what) == STATUS_OK) {
    benchmark_connect(&pair.other);
    benchmark_connect(&pair.suspect);
    row->compared = compared;
    study_confirm_cliff(row, other, ratio, retime, &pair);
    /* On a shared core the median jumps once an exchange outlasts a time slice, but not the min. */
    if (compared < index && row->steady.min < CLIFF_RATIO * other->steady.median)
      row->false_alarm = true;
    const int messages = compared < index ? row->messages : 1;
    row->false_alarm |= row->steady.median - other->steady.median < messages * handshake;
    row->cliff = !row->false_alarm;
  }
  benchmark_close(&pair.suspect);
  benchmark_close(&pair.other);
  return study_agree(probe);
}

Status study_sizes(Probe *probe, Case what) {
  const ProbeOptions *options = &probe->options;
  const size_t first = probe->outcome.rows.count;
  const size_t most = study_size_that_fits(probe, what, options->max_bytes, options->max_given, 1);
  for (what.bytes = LESSER((size_t)options->min_bytes, most); what.bytes <= most; what.bytes *= 2) {
    const size_t slots =
        LESSER(BURST_BYTES / (what.bytes * (size_t)probe->comm.ranks), LONGEST_BURST);
    what.spare_slots = case_is_alltoall(what) && slots > 0 ? (int)slots - 1 : 0;
    TRY(time_size(probe, what));
  }
  const Result *rows = probe->outcome.rows.items;
  size_t fastest = probe->outcome.rows.count - 1; /* of the larger sizes */
  for (size_t i = fastest; i-- > first;) {
    TRY(try_cliff(probe, i, fastest));
    if (rows[i].steady.median < rows[fastest].steady.median) fastest = i;
  }
  for (size_t i = first + 1; i < probe->outcome.rows.count; i++) TRY(try_cliff(probe, i, i - 1));
  return STATUS_OK;
}
