/* Leaks: each loop repeats one MPI call, with the fewest others that it needs, and watches the
 * rank's resident memory. */
#include "probe/study.h"

#include <string.h>

#ifdef __GLIBC__
#include <malloc.h>
#else
#define malloc_trim(pad) (void)0
#endif

enum { SMALL = 64, LARGE = 256 << 10, LEAST_LEAK = 128 << 10, MOST_GROWTH = 16 << 20 }; /* bytes */
enum { TURNS_PER_ITERATION = 64, FEWEST_TURNS_OF_A_LEAK = 4096, RUNS = 16 };
static const double short_window = 0.1, long_window = 1, longest_window = 16; /* seconds */

/** Each rank sends to the next. */
typedef struct {
  MPI_Comm comm, graph;
  MPI_Win window;
  int next, last, bytes;
  void *out, *in;
  int *out_counts, *in_counts, *zeros, *ones, *places, *gathered; /* one for each rank */
  MPI_Request requests[2];
} Ring;

static void nothing(Ring *ring) { (void)ring; }

static void isend(Ring *r) {
  MPI_Isend(r->out, r->bytes, MPI_BYTE, r->next, 0, r->comm, r->requests);
  MPI_Recv(r->in, r->bytes, MPI_BYTE, r->last, 0, r->comm, MPI_STATUS_IGNORE);
  MPI_Wait(r->requests, MPI_STATUS_IGNORE);
}

static void receive_sent(Ring *r, int count, MPI_Datatype type) {
  MPI_Irecv(r->in, r->bytes, MPI_BYTE, r->last, 0, r->comm, r->requests);
  MPI_Send(r->out, count, type, r->next, 0, r->comm);
  MPI_Wait(r->requests, MPI_STATUS_IGNORE);
}

static void irecv(Ring *r) { receive_sent(r, r->bytes, MPI_BYTE); }

static void poll(Ring *r) {
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, r->comm, &found, MPI_STATUS_IGNORE);
  MPI_Test(&(MPI_Request){MPI_REQUEST_NULL}, &found, MPI_STATUS_IGNORE);
}

static void new_type(Ring *r) {
  int lengths[RUNS], starts[RUNS];
  for (int i = 0; i < RUNS; i++) starts[i] = 2 * i * (lengths[i] = r->bytes / RUNS / 2);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_indexed(RUNS, lengths, starts, MPI_BYTE, &type);
  MPI_Type_commit(&type);
  receive_sent(r, 1, type);
  MPI_Type_free(&type);
}

static void make_requests(Ring *r) {
  MPI_Recv_init(r->in, r->bytes, MPI_BYTE, r->last, 0, r->comm, &r->requests[0]);
  MPI_Send_init(r->out, r->bytes, MPI_BYTE, r->next, 0, r->comm, &r->requests[1]);
}

static void start(Ring *r) {
  for (int i = 0; i < 2; i++) MPI_Start(&r->requests[i]);
  for (int i = 0; i < 2; i++) MPI_Wait(&r->requests[i], MPI_STATUS_IGNORE);
}

static void free_requests(Ring *r) {
  for (int i = 0; i < 2; i++) MPI_Request_free(&r->requests[i]);
}

static void allreduce(Ring *r) {
  MPI_Allreduce(MPI_IN_PLACE, &(double){0}, 1, MPI_DOUBLE, MPI_MIN, r->comm);
}

static void allgather(Ring *r) {
  MPI_Allgather(&r->next, 1, MPI_INT, r->gathered, 1, MPI_INT, r->comm);
}

static void allgatherv(Ring *r) {
  MPI_Allgatherv(&r->next, 1, MPI_INT, r->gathered, r->ones, r->places, MPI_INT, r->comm);
}

static void alltoall(Ring *r) {
  MPI_Alltoall(r->ones, 1, MPI_INT, r->gathered, 1, MPI_INT, r->comm);
}
static void duplicate(Ring *r) { MPI_Comm_dup(r->comm, &r->graph); }
static void barrier(Ring *r) { MPI_Barrier(r->graph); }
static void free_comm(Ring *r) { MPI_Comm_free(&r->graph); }

static void alltoallv(Ring *r) {
  MPI_Alltoallv(r->out, r->out_counts, r->zeros, MPI_BYTE, r->in, r->in_counts, r->zeros, MPI_BYTE,
                r->comm);
}

static void make_graph(Ring *r) {
  MPI_Dist_graph_create_adjacent(r->comm, 1, &r->last, r->ones, 1, &r->next, r->ones, MPI_INFO_NULL,
                                 0, &r->graph);
}

static void neighbor(Ring *r) {
  MPI_Ineighbor_alltoallv(r->out, &r->bytes, r->zeros, MPI_BYTE, r->in, &r->bytes, r->zeros,
                          MPI_BYTE, r->graph, r->requests);
  MPI_Wait(r->requests, MPI_STATUS_IGNORE);
}

static void make_window(Ring *r) {
  MPI_Win_create(r->out, r->bytes, 1, MPI_INFO_NULL, r->comm, &r->window);
}

static void fence(Ring *r) { MPI_Win_fence(0, r->window); }

static void get(Ring *r) {
  MPI_Win_fence(MPI_MODE_NOPRECEDE, r->window);
  MPI_Get(r->in, r->bytes, MPI_BYTE, r->last, 0, r->bytes, MPI_BYTE, r->window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, r->window);
}

static void free_window(Ring *r) { MPI_Win_free(&r->window); }

typedef struct {
  Pattern pattern;
  const char *call, *with; /* a loop is left out if a call that it is `with` leaks by itself */
  bool sized;              /* it runs with small messages and with large ones */
  bool rebuilds;           /* every turn opens and closes */
  void (*open)(Ring *), (*turn)(Ring *), (*close)(Ring *);
} Loop;

// clang-format off
static const Loop loops[] = {
  {PATTERN_HALO, "MPI_Isend", "MPI_Recv, MPI_Wait", true, false, nothing, isend, nothing},
  {PATTERN_HALO, "MPI_Irecv", "MPI_Send, MPI_Wait", true, false, nothing, irecv, nothing},
  {PATTERN_HALO, "MPI_Iprobe", "MPI_Test", false, false, nothing, poll, nothing},
  {PATTERN_HALO, "MPI_Start", "MPI_Wait", true, false, make_requests, start, free_requests},
  {PATTERN_HALO, "MPI_Send_init", "MPI_Recv_init, MPI_Start, MPI_Wait, MPI_Request_free", true, true,
   make_requests, start, free_requests},
  {PATTERN_HALO, "MPI_Type_commit", "MPI_Type_indexed, MPI_Irecv, MPI_Send, MPI_Wait, MPI_Type_free",
   true, false, nothing, new_type, nothing},
  {PATTERN_ALLTOALL, "MPI_Allreduce", "", false, false, nothing, allreduce, nothing},
  {PATTERN_ALLTOALL, "MPI_Allgather", "", false, false, nothing, allgather, nothing},
  {PATTERN_ALLTOALL, "MPI_Allgatherv", "", false, false, nothing, allgatherv, nothing},
  {PATTERN_ALLTOALL, "MPI_Alltoall", "", false, false, nothing, alltoall, nothing},
  {PATTERN_ALLTOALL, "MPI_Barrier", "", false, false, duplicate, barrier, free_comm},
  {PATTERN_ALLTOALL, "MPI_Comm_dup", "MPI_Barrier, MPI_Comm_free", false, true,
   duplicate, barrier, free_comm},
  {PATTERN_ALLTOALLV, "MPI_Alltoallv", "", true, false, nothing, alltoallv, nothing},
  {PATTERN_ALLTOALLV, "MPI_Ineighbor_alltoallv", "MPI_Wait", true, false,
   make_graph, neighbor, free_comm},
  {PATTERN_ALLTOALLV, "MPI_Dist_graph_create_adjacent", "MPI_Ineighbor_alltoallv, MPI_Comm_free",
   false, true, make_graph, neighbor, free_comm},
  {PATTERN_GET, "MPI_Win_fence", "", false, false, make_window, fence, free_window},
  {PATTERN_GET, "MPI_Get", "MPI_Win_fence", true, false, make_window, get, free_window},
  {PATTERN_GET, "MPI_Win_create", "MPI_Get, MPI_Win_fence, MPI_Win_free", true, true,
   make_window, get, free_window},
};
// clang-format on

/* The most that any rank grew by and took. Agreeing is outside the window, as it may leak too. */
static Status run_window(const Probe *probe, const Loop *loop, Ring *ring, Result *row,
                         double *seconds) {
  const int64_t before = perf_resident_bytes();
  const double started = MPI_Wtime();
  for (int64_t turn = 0; turn < row->turns; turn++) {
    if (loop->rebuilds) loop->open(ring);
    loop->turn(ring);
    if (loop->rebuilds) loop->close(ring);
    perf_progress(probe->comm.perf);
  }
  double most[2] = {MPI_Wtime() - started, (double)(perf_resident_bytes() - before)};
  MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_DOUBLE, MPI_MAX, ring->comm);
  *seconds = most[0];
  row->growth = (int64_t)most[1];
  return study_agree(probe);
}

/* Each window has twice the turns of the one before. A leak's growth doubles with them, while a
 * pool or a cache fills up and stops. */
static Status watch(const Probe *probe, const Loop *loop, Ring *ring, Result *row) {
  const int64_t most_turns = TURNS_PER_ITERATION * probe->options.iterations;
  malloc_trim(0); /* or a leak would first fill the resident pages that earlier studies freed */
  int rising = 0; /* windows in a row */
  for (row->turns = 1;; row->turns *= 2) {
    const int64_t before = row->growth;
    double seconds = 0;
    TRY(run_window(probe, loop, ring, row, &seconds));
    const bool grows = row->growth >= LEAST_LEAK;
    rising = before > 0 && 4 * row->growth >= 5 * before ? rising + 1 : 0;
    const bool enough = row->turns >= most_turns || seconds >= long_window ||
                        (8 * row->turns >= most_turns && seconds >= short_window);
    const bool lasting = seconds >= long_window && row->turns >= FEWEST_TURNS_OF_A_LEAK;
    const bool suspect = grows && rising >= 2;
    row->leaks = suspect && (lasting || row->growth >= MOST_GROWTH);
    if (row->leaks || (enough && !grows) || (seconds >= longest_window && !suspect))
      return STATUS_OK;
  }
}

static Status run_loop(Probe *probe, const Loop *loop, Ring *ring, Result row) {
  study_announce(probe, row);
  if (!loop->rebuilds) loop->open(ring);
  TRY(study_agree(probe));
  TRY(watch(probe, loop, ring, &row));
  if (!loop->rebuilds) loop->close(ring);
  study_add_row(probe, row);
  return STATUS_OK;
}

static bool needs_leaking_call(const Results *rows, const Result *row) {
  for (const Result *other = rows->items; other < rows->items + rows->count; other++)
    if (other->leaks && strstr(row->with, other->call) &&
        other->what.on_device == row->what.on_device &&
        (other->what.bytes == row->what.bytes || other->what.bytes == SMALL))
      return true;
  return false;
}

static Status run_loops(Probe *probe, Case what, Ring *ring) {
  for (const Loop *loop = loops; loop < loops + COUNT_OF(loops); loop++)
    for (int large = 0; large <= loop->sized && loop->pattern == what.pattern; large++) {
      what.bytes = (size_t)(ring->bytes = large ? LARGE : SMALL);
      ring->out_counts[ring->next] = ring->in_counts[ring->last] = ring->bytes;
      const Result row = {STUDY_SOAK, what, .call = loop->call, .with = loop->with};
      if (!needs_leaking_call(&probe->outcome.rows, &row)) TRY(run_loop(probe, loop, ring, row));
    }
  return STATUS_OK;
}

Status study_soak(Probe *probe, Case what) {
  const Comm *comm = &probe->comm;
  const int ranks = comm->ranks;
  int *ints = NEW(int, 6 * (size_t)ranks);
  Ring ring = {comm->mpi,
               .next = (comm->rank + 1) % ranks,
               .last = (comm->rank + ranks - 1) % ranks,
               .out_counts = ints,
               .in_counts = ints + ranks,
               .zeros = ints + 2 * ranks,
               .ones = ints + 3 * ranks,
               .places = ints + 4 * ranks,
               .gathered = ints + 5 * ranks};
  for (int i = 0; i < ranks; i++) ring.ones[i] = 1, ring.places[i] = i;
  Payload payload;
  payload_init(&payload, comm, (Case){PATTERN_RING, what.on_device, .bytes = LARGE});
  payload_load(&payload, ++probe->seed, comm->error);
  ring.out = payload.sends.items->wire.data;
  ring.in = payload.receives.items->wire.data;
  const Status status =
      study_agree(probe) == STATUS_OK ? run_loops(probe, what, &ring) : comm->error->status;
  payload_free(&payload);
  free(ints);
  return status;
}
