/* The first exchange after a change of buffers, of requests, of both or of neither, beside the
 * exchanges that follow it. */
#include "probe/study.h"

#include <string.h>

enum { TRIALS = 9, SETTLING = 2, FOLLOWERS = 3 };
static const double least_excess = 5e-5; /* seconds: cold caches alone can cost that */

typedef struct {
  double requests[TRIALS], first[TRIALS], steady[TRIALS * FOLLOWERS];
} Samples;

/* A persistent request or a window is bound to its addresses. To keep it for data in a new buffer,
 * a program must copy them through the old one; that is timed here, as a part of the exchange. */
typedef struct {
  Payload payload;
  PayloadCopy out, in;
} Detour;

static double time_detour(Benchmark *bench, const Detour *detour) {
  MPI_Barrier(bench->comm.mpi);
  const double started = MPI_Wtime();
  payload_copy_run(&detour->out);
  benchmark_exchange(bench);
  payload_copy_run(&detour->in);
  const double seconds = MPI_Wtime() - started;
  payload_check(&bench->payload, 1, bench->comm.error);
  payload_check(&detour->payload, 1, bench->comm.error);
  return seconds;
}

/* `detour` is NULL for none. */
static void time_exchanges(Benchmark *bench, const Detour *detour, Samples *samples, int trial) {
  double seconds[1 + SETTLING + FOLLOWERS];
  for (size_t i = 0; i < COUNT_OF(seconds); i++)
    seconds[i] = detour ? time_detour(bench, detour) : benchmark_time(bench, 1);
  samples->first[trial] = seconds[0];
  memcpy(samples->steady + trial * FOLLOWERS, seconds + 1 + SETTLING, FOLLOWERS * sizeof(double));
}

static Status try_detour(Probe *probe, Benchmark *bench, Samples *samples, int trial) {
  Error *error = probe->comm.error;
  Detour detour = {0};
  payload_init(&detour.payload, &bench->comm, bench->payload.what);
  bench->payload.seed = ++probe->seed;
  if (payload_load(&detour.payload, probe->seed, error) == STATUS_OK) {
    payload_copy_plan(&detour.out, &detour.payload, &bench->payload, true, error);
    payload_copy_plan(&detour.in, &bench->payload, &detour.payload, false, error);
  }
  if (study_agree(probe) == STATUS_OK) time_exchanges(bench, &detour, samples, trial);
  payload_copy_free(&detour.out);
  payload_copy_free(&detour.in);
  payload_free(&detour.payload);
  return study_agree(probe);
}

/* Former buffers are kept to the end, so that a new one never has an address that MPI has seen in
 * this row. */
static Status try_change(Probe *probe, Benchmark *bench, const Row *row, Samples *samples,
                         int trial) {
  if (row->new_buffers && !row->new_requests && !case_is_alltoall(row->what))
    return try_detour(probe, bench, samples, trial);
  if (row->new_buffers) payload_load(&bench->payload, ++probe->seed, probe->comm.error);
  TRY(study_agree(probe));
  if (row->new_requests) samples->requests[trial] = benchmark_connect(bench);
  time_exchanges(bench, NULL, samples, trial);
  return study_agree(probe);
}

static Status time_row(Probe *probe, Row row) {
  Samples samples = {0};
  Benchmark bench;
  Status status = study_open(probe, &bench, row.what);
  if (status == STATUS_OK) {
    benchmark_connect(&bench);
    time_exchanges(&bench, NULL, &samples, 0); /* a warm-up: the first trial overwrites it */
  }
  for (int trial = 0; trial < TRIALS && status == STATUS_OK; trial++)
    status = try_change(probe, &bench, &row, &samples, trial);
  benchmark_close(&bench);
  TRY(status);
  row.requests = study_summarize(probe, samples.requests, TRIALS);
  row.first = study_summarize(probe, samples.first, TRIALS);
  row.steady = study_summarize(probe, samples.steady, TRIALS * FOLLOWERS);
  study_add_row(probe, row);
  return STATUS_OK;
}

/* Whether the change that `row` has beyond `control` slows its first exchange, in most trials. */
static bool is_slower_at_first(const Row *row, const Row *control) {
  const double excess = row->first.lower_quartile - control->first.upper_quartile;
  const double usual = GREATER((CLIFF_RATIO - 1) * row->steady.median, control->first.median / 2);
  return excess > GREATER(usual, least_excess);
}

static void judge(Row rows[4]) {
  enum { NEITHER, REQUESTS, BUFFERS, BOTH };
  if (is_slower_at_first(&rows[REQUESTS], &rows[NEITHER]))
    rows[REQUESTS].slow_first = "new requests";
  /* Behind a detour MPI never sees the new buffers. */
  const bool alone = case_is_alltoall(rows->what);
  Row *row = &rows[alone ? BUFFERS : BOTH];
  if (is_slower_at_first(row, &rows[alone ? NEITHER : REQUESTS])) row->slow_first = "new buffers";
}

Status study_first_use(Probe *probe, Case what) {
  const ProbeOptions *options = &probe->options;
  what.bytes = study_size_that_fits(probe, what, options->bytes, options->size_given, TRIALS + 1);
  for (int changes = 0; changes < 4; changes++)
    TRY(time_row(probe, (Row){.study = STUDY_FIRST_USE,
                              .what = what,
                              .new_buffers = changes >> 1,
                              .new_requests = changes & 1}));
  judge(&probe->rows.items[probe->rows.count - 4]);
  return STATUS_OK;
}
