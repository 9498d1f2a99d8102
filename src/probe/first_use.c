/* The first exchange after a change of buffers, of requests, of both or of neither, beside the
 * exchanges that follow it. */
#include "field/box.h"
#include "probe/study.h"

#include <string.h>

enum { TRIALS = 9, SKIPPED = 2, STEADY = 3, COPY_DOUBLES = 4096 };
static const double least_excess =
    2e-4; /* seconds: cold caches and a new window's keys cost less */

typedef struct {
  double requests[TRIALS], first[TRIALS], steady[TRIALS * STEADY];
} Samples;

/* A persistent request or a window is bound to its addresses. To keep it for data in a new buffer,
 * a program must copy them through the old one; that is timed here, as a part of the exchange. */
typedef struct {
  Payload payload;
  double *to[2], *from[2]; /* the sends' copy, then the receives' */
  size_t bytes;
  WorkList ops[2]; /* the same copies, for a device */
} Relay;

static void plan_copy(Relay *relay, int side, const MessageList *from, const MessageList *to) {
  const Comm *comm = relay->payload.comm;
  relay->from[side] = message_data(from->items);
  relay->to[side] = message_data(to->items);
  relay->bytes = payload_bytes(&relay->payload, from);
  const size_t doubles = (relay->bytes + sizeof(double) - 1) / sizeof(double);
  for (size_t at = 0; at < doubles; at += COPY_DOUBLES) {
    const int size[3] = {(int)LESSER(doubles - at, COPY_DOUBLES), 1, 1};
    *WORKLIST_ADD(&relay->ops[side], 0, BoxOp) = box_transfer(
        box_dense(relay->from[side] + at, size), box_dense(relay->to[side] + at, size), size, 0);
  }
  worklist_upload(&relay->ops[side], comm->device, comm->error);
  device_sync(comm->device);
}

static void copy(const Relay *relay, int side) {
  const Launcher launcher = {.device = relay->payload.comm->device, .pack_size = 1};
  if (relay->payload.what.on_device) {
    box_run(launcher, &relay->ops[side], 1, 0, 0);
    device_sync(launcher.device);
  } else {
    memcpy(relay->to[side], relay->from[side], relay->bytes);
  }
}

static double time_relay(Benchmark *bench, const Relay *relay) {
  MPI_Barrier(bench->comm.mpi);
  const double started = MPI_Wtime();
  copy(relay, 0);
  benchmark_exchange(bench);
  copy(relay, 1);
  const double seconds = MPI_Wtime() - started;
  payload_check(&bench->payload, 1, bench->comm.error);
  payload_check(&relay->payload, 1, bench->comm.error);
  return seconds;
}

/* `relay` is NULL for none. */
static void time_exchanges(Benchmark *bench, const Relay *relay, Samples *samples, int trial) {
  double seconds[1 + SKIPPED + STEADY];
  for (size_t i = 0; i < COUNT_OF(seconds); i++)
    seconds[i] = relay ? time_relay(bench, relay) : benchmark_time(bench, 1);
  samples->first[trial] = seconds[0];
  memcpy(samples->steady + trial * STEADY, seconds + 1 + SKIPPED, STEADY * sizeof(double));
}

static Status try_relay(Probe *probe, Benchmark *bench, Samples *samples, int trial) {
  Relay relay = {0};
  payload_init(&relay.payload, &bench->comm, bench->payload.what);
  bench->payload.seed = ++probe->seed;
  if (payload_load(&relay.payload, probe->seed, probe->comm.error) == STATUS_OK) {
    plan_copy(&relay, 0, &relay.payload.sends, &bench->payload.sends);
    plan_copy(&relay, 1, &bench->payload.receives, &relay.payload.receives);
  }
  if (study_agree(probe) == STATUS_OK) time_exchanges(bench, &relay, samples, trial);
  for (int side = 0; side < 2; side++) worklist_free(&relay.ops[side], probe->comm.device);
  payload_free(&relay.payload);
  return study_agree(probe);
}

/* Former buffers are kept to the end, so that a new one never has an address that MPI has seen in
 * this row. */
static Status try_change(Probe *probe, Benchmark *bench, const Result *row, Samples *samples,
                         int trial) {
  if (row->new_buffers && !row->new_requests && !case_is_alltoall(row->what))
    return try_relay(probe, bench, samples, trial);
  if (row->new_buffers) payload_load(&bench->payload, ++probe->seed, probe->comm.error);
  TRY(study_agree(probe));
  if (row->new_requests) samples->requests[trial] = benchmark_connect(bench);
  time_exchanges(bench, NULL, samples, trial);
  return study_agree(probe);
}

static Status time_row(Probe *probe, Result row) {
  Samples samples = {0};
  Benchmark bench;
  study_announce(probe, row);
  Status status = benchmark_open(&bench, probe, row.what);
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
  row.steady = study_summarize(probe, samples.steady, TRIALS * STEADY);
  study_add_row(probe, row);
  return STATUS_OK;
}

/* Whether the change that `row` has beyond `control` slows its first exchange, in most trials. */
static bool is_slower_at_first(const Result *row, const Result *control) {
  const double excess = row->first.lower_quartile - control->first.upper_quartile;
  const double usual = GREATER((CLIFF_RATIO - 1) * row->steady.median, control->first.median / 2);
  return excess > GREATER(usual, least_excess);
}

static void judge(Result rows[4]) {
  enum { NEITHER, REQUESTS, BUFFERS, BOTH };
  if (is_slower_at_first(&rows[REQUESTS], &rows[NEITHER]))
    rows[REQUESTS].slow_first = "new requests";
  /* Where data are copied through the old buffers, MPI never sees the new ones. */
  const bool alone = case_is_alltoall(rows->what);
  Result *row = &rows[alone ? BUFFERS : BOTH];
  if (is_slower_at_first(row, &rows[alone ? NEITHER : REQUESTS])) row->slow_first = "new buffers";
}

Status study_first_use(Probe *probe, Case what) {
  const ProbeOptions *options = &probe->options;
  what.bytes = study_size_that_fits(probe, what, options->bytes, options->size_given, TRIALS + 1);
  for (int changes = 0; changes < 4; changes++)
    TRY(time_row(probe, (Result){.study = STUDY_FIRST_USE,
                                 .what = what,
                                 .new_buffers = changes >> 1,
                                 .new_requests = changes & 1}));
  judge(&probe->outcome.rows.items[probe->outcome.rows.count - 4]);
  return STATUS_OK;
}
