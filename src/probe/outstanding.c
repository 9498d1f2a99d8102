/* Floods of requests: what a message costs while many are outstanding, and how many requests the
 * library can hold. The messages are one int each, in host memory, round a ring. */
#include "probe/study.h"

enum { FEWEST = 16, MOST = 1 << 15 /* the tags that MPI promises */, SAMPLES = 7, STEP = 1 << 14 };
static const double longest_exchange = 0.1; /* seconds: matching may be quadratic */

typedef struct {
  const Probe *probe;
  int next, last;
  int *out, *in;
  MPI_Request *requests;
} Flood;

/* Returns whether the library gave the request, as one more beside `alive`. */
static bool granted(const Flood *flood, const char *call, int code, int alive) {
  Error *error = flood->probe->comm.error;
  if (code == MPI_SUCCESS) return true;
  *error = (Error){0}; /* the error handler does not know the count */
  error_set(error, STATUS_FAILED, "%s fails with %d requests alive", call, alive);
  return false;
}

/* All receives are posted before any send. Leaves this rank's seconds for one message. */
static Status exchange(const Flood *flood, Case what, double *seconds) {
  const Comm *comm = &flood->probe->comm;
  int alive = 0;
  for (int i = 0; i < what.messages; i++) flood->in[i] = -1;
  MPI_Barrier(comm->mpi);
  const double started = MPI_Wtime();
  while (alive < what.messages && granted(flood, "MPI_Irecv",
                                          MPI_Irecv(&flood->in[alive], 1, MPI_INT, flood->last,
                                                    alive, comm->mpi, &flood->requests[alive]),
                                          alive))
    alive++;
  const bool posted = study_agree(flood->probe) == STATUS_OK;
  for (int i = 0; i < alive && !posted; i++) MPI_Cancel(&flood->requests[i]);
  for (int i = 0; i < what.messages && posted; i++) {
    const int tag = what.reversed ? what.messages - 1 - i : i, *data = &flood->out[tag];
    if (comm->error->status == STATUS_OK &&
        granted(flood, "MPI_Isend",
                MPI_Isend(data, 1, MPI_INT, flood->next, tag, comm->mpi, &flood->requests[alive]),
                alive))
      alive++;
    else /* the next rank is waiting for it */
      MPI_Send(data, 1, MPI_INT, flood->next, tag, comm->mpi);
  }
  for (int i = 0; i < alive; i++) MPI_Wait(&flood->requests[i], MPI_STATUS_IGNORE);
  *seconds = (MPI_Wtime() - started) / what.messages;
  perf_progress(comm->perf);
  for (int i = 0; i < what.messages; i++)
    if (flood->in[i] != i)
      error_set(comm->error, STATUS_FAILED,
                "wrong payload among %d outstanding messages: rank %d has %d for tag %d",
                what.messages, comm->rank, flood->in[i], i);
  return study_agree(flood->probe);
}

static Status time_counts(Probe *probe, const Flood *flood, Case what) {
  const int64_t most = LESSER(probe->options.most_requests / 2, MOST);
  for (what.messages = FEWEST; what.messages <= most; what.messages *= 2) {
    Result row = {.study = STUDY_OUTSTANDING, .what = what};
    double samples[1 + SAMPLES]; /* the first warms up */
    const int count = (int)LESSER(probe->options.iterations, SAMPLES);
    study_announce(probe, row);
    for (int i = 0; i <= count; i++) TRY(exchange(flood, what, &samples[i]));
    row.steady = study_summarize(probe, samples + 1, count);
    study_add_row(probe, row);
    probe->outcome.requests_held = GREATER(probe->outcome.requests_held, 2 * what.messages);
    if (row.steady.min * what.messages > longest_exchange) break;
  }
  return STATUS_OK;
}

/* Persistent requests that are never started cost no matching, so their count can go far higher. */
static Status hold_requests(Probe *probe, const Flood *flood, Case what) {
  int alive = 0;
  Status status = STATUS_OK;
  while (alive < probe->options.most_requests) {
    what.messages = (int)LESSER(alive + STEP, probe->options.most_requests);
    study_announce(probe, (Result){STUDY_OUTSTANDING, what, .call = "MPI_Send_init"});
    while (alive < what.messages && granted(flood, "MPI_Send_init",
                                            MPI_Send_init(flood->out, 1, MPI_INT, flood->next, 0,
                                                          probe->comm.mpi, &flood->requests[alive]),
                                            alive))
      alive++;
    perf_progress(probe->comm.perf);
    status = study_agree(probe);
    if (status != STATUS_OK) break;
    probe->outcome.requests_held = GREATER(probe->outcome.requests_held, alive);
    if (probe->comm.rank != 0) continue;
    printf("%s %d", alive > STEP ? "" : "\n# outstanding: requests held at once:", alive);
    fflush(stdout); /* the library may abort at the next step */
  }
  if (probe->comm.rank == 0) putchar('\n');
  while (alive > 0) MPI_Request_free(&flood->requests[--alive]);
  return status;
}

Status study_outstanding(Probe *probe, Case what) {
  const Comm *comm = &probe->comm;
  const Flood flood = {probe,
                       (comm->rank + 1) % comm->ranks,
                       (comm->rank + comm->ranks - 1) % comm->ranks,
                       NEW(int, MOST),
                       NEW(int, MOST),
                       NEW(MPI_Request, probe->options.most_requests)};
  for (int i = 0; i < MOST; i++) flood.out[i] = i;
  what.bytes = sizeof(int);
  const Status status = (what.held ? hold_requests : time_counts)(probe, &flood, what);
  free(flood.out);
  free(flood.in);
  free(flood.requests);
  return status;
}
