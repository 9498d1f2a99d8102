/* A PMPI wrapper, preloaded into each rank. It counts calls and traffic into spy.RANK.json, and
 * makes trouble as the environment asks:
 *
 *   SPY_FLIP=CALL:N:BYTE  the last rank flips a bit in that byte of its Nth payload through CALL
 *   SPY_STALL=CALL:N      the last rank never returns from its Nth such call
 *   SPY_SLOW=A-B,C-D      MPI_Alltoall(v) is slow for these ranges of bytes,
 *   SPY_SLOW_CALLS=N      or only its first N calls in them
 *   SPY_CACHE=N           a send is slow unless its buffer is among the last N registered,
 *   SPY_EVICT_AT_RANDOM   or among N of them
 *   SPY_SLOW_FIRST_START  the first MPI_Start of each persistent send is slow
 *   SPY_SLOW_TYPES        a message of a derived type is slow
 *
 * A slow call moves MPI_Wtime on by a second, so tests neither wait nor depend on the machine. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for RTLD_NEXT and dladdr
#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_NAMES = 64, REQUEST_SLOTS = 1 << 16, MOST_CACHED = 1024, MOST_PEERS = 64 };

typedef struct {
  MPI_Request request;
  bool taken, sending;
  const void *data;
  int count, peer;
  MPI_Datatype type;
  bool started;
} Persistent;

static struct {
  const char *names[MOST_NAMES];
  long long counts[MOST_NAMES];
  Persistent requests[REQUEST_SLOTS];
  const void *cache[MOST_CACHED];
  char *flip_after_fence;
  double leap;
  bool reporting; /* stoa has read its counters */
} spy;

static long long add(const char *name, long long amount) {
  int i = 0;
  while (spy.names[i] && strcmp(spy.names[i], name) != 0) i++;
  spy.names[i] = name;
  return spy.counts[i] += amount;
}

static int world(int (*ask)(MPI_Comm, int *)) {
  int answer = 0;
  ask(MPI_COMM_WORLD, &answer);
  return answer;
}

/* If `variable` picks this call on this rank, returns what follows its CALL:N. */
static const char *picks(const char *variable, const char *call, long long number) {
  const char *text = getenv(variable);
  const size_t length = strlen(call);
  if (!text || strncmp(text, call, length) != 0 || text[length] != ':') return NULL;
  char *rest = NULL;
  const bool last = world(PMPI_Comm_rank) == world(PMPI_Comm_size) - 1;
  return last && strtoll(text + length + 1, &rest, 10) == number ? rest : NULL;
}

static void see(const char *call) {
  if (picks("SPY_STALL", call, add(call, 1)))
    for (;;) pause();
}

static void see_collective(const void *caller) {
  Dl_info library = {0};
  const bool in_hdf5 = dladdr(caller, &library) && strstr(library.dli_fname, "/libhdf5");
  add("collectives", !in_hdf5 && !spy.reporting);
}

#define SEE_COLLECTIVE() see_collective(__builtin_return_address(0))

static void see_requests(int change) {
  if (add("requests", change) > add("most_requests", 0)) add("most_requests", change);
}

/* Counts a message. Returns the byte to flip in it, if any. */
static char *see_message(const char *call, const void *data, int count, MPI_Datatype type,
                         int peer) {
  if (count == 0) return NULL;
  int size = 0;
  PMPI_Type_size(type, &size);
  add("messages", 1);
  add("bytes", (long long)count * size);
  add("to_self", peer == world(PMPI_Comm_rank));
  const bool payload = type == MPI_DOUBLE || type == MPI_BYTE;
  const bool typed = !payload && type != MPI_INT && type != MPI_INT64_T;
  add("typed", typed);
  spy.leap += typed && getenv("SPY_SLOW_TYPES");
  const char *wanted = getenv("SPY_FLIP");
  if (!payload || !wanted || strncmp(wanted, call, strlen(call)) != 0) return NULL;
  const char *rest = picks("SPY_FLIP", call, add("candidates", 1));
  return rest ? (char *)data + strtol(rest + 1, NULL, 10) : NULL;
}

static void flip(char *byte) {
  if (!byte) return;
  *(unsigned char *)byte ^= 0x80;
  add("flips", 1);
}

static void look_up_registration(const void *data) {
  const char *entries = getenv("SPY_CACHE");
  if (!entries) return;
  for (int i = 0; i < MOST_CACHED; i++)
    if (spy.cache[i] == data) return;
  const uint64_t size = strtoull(entries, NULL, 10);
  uint64_t place = (uint64_t)add("registrations", 1);
  if (place > size && getenv("SPY_EVICT_AT_RANDOM")) {
    place *= 0x9e3779b97f4a7c15U;
    place = (place ^ place >> 31) * 0xbf58476d1ce4e5b9U >> 32;
  }
  spy.cache[place % size] = data;
  spy.leap += 1;
}

static void slow_down(long bytes) {
  const char *most = getenv("SPY_SLOW_CALLS");
  for (char *text = getenv("SPY_SLOW"); text && *text; text += *text == ',') {
    const long low = strtol(text, &text, 10), high = strtol(text + 1, &text, 10);
    if (bytes < low || bytes > high) continue;
    const long long calls = add("slow_calls", 1);
    if (!most || calls <= strtol(most, NULL, 10)) spy.leap += 1;
  }
}

/* A freed handle that is used again takes over its old slot. */
static Persistent *find_request(MPI_Request request) {
  size_t slot = (size_t)((uint64_t)(uintptr_t)request * 0x9e3779b97f4a7c15U >> 48);
  while (spy.requests[slot].taken && spy.requests[slot].request != request)
    slot = (slot + 1) % REQUEST_SLOTS;
  return &spy.requests[slot];
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter lists and statements
#define WRAP(call, parameters, arguments, before, after)                                           \
  int MPI_##call parameters {                                                                      \
    see(#call);                                                                                    \
    before;                                                                                        \
    const int result = PMPI_##call arguments;                                                      \
    after;                                                                                         \
    return result;                                                                                 \
  }
#define COLLECTIVE(call, parameters, arguments)                                                    \
  WRAP(call, parameters, arguments, SEE_COLLECTIVE(), )
/* A request has ended when its handle has become null. */
#define MAY_END(call, parameters, arguments)                                                       \
  WRAP(call, parameters, arguments, const bool alive = *r != MPI_REQUEST_NULL,                     \
       see_requests(-(alive && *r == MPI_REQUEST_NULL)))
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WRAP(Irecv, (void *d, int n, MPI_Datatype t, int p, int tag, MPI_Comm c, MPI_Request *r),
     (d, n, t, p, tag, c, r), , see_requests(1))
WRAP(Type_indexed, (int n, const int l[], const int at[], MPI_Datatype t, MPI_Datatype *out),
     (n, l, at, t, out), , )
MAY_END(Test, (MPI_Request *r, int *flag, MPI_Status *s), (r, flag, s))
MAY_END(Wait, (MPI_Request *r, MPI_Status *s), (r, s))
MAY_END(Request_free, (MPI_Request *r), (r))
COLLECTIVE(Barrier, (MPI_Comm c), (c))
COLLECTIVE(Bcast, (void *d, int n, MPI_Datatype t, int root, MPI_Comm c), (d, n, t, root, c))
COLLECTIVE(Gather, (const void *d, int n, MPI_Datatype t, void *to, int m, MPI_Datatype u, int root,
                    MPI_Comm c), (d, n, t, to, m, u, root, c))
COLLECTIVE(Allgather, (const void *d, int n, MPI_Datatype t, void *to, int m, MPI_Datatype u,
                       MPI_Comm c), (d, n, t, to, m, u, c))
COLLECTIVE(Allgatherv, (const void *d, int n, MPI_Datatype t, void *to, const int m[],
                        const int at[], MPI_Datatype u, MPI_Comm c), (d, n, t, to, m, at, u, c))
COLLECTIVE(Comm_dup, (MPI_Comm c, MPI_Comm *out), (c, out))
COLLECTIVE(Comm_split, (MPI_Comm c, int color, int key, MPI_Comm *out), (c, color, key, out))
COLLECTIVE(Comm_split_type, (MPI_Comm c, int kind, int key, MPI_Info i, MPI_Comm *out),
           (c, kind, key, i, out))
COLLECTIVE(Win_create, (void *d, MPI_Aint n, int unit, MPI_Info i, MPI_Comm c, MPI_Win *w),
           (d, n, unit, i, c, w))
COLLECTIVE(Win_free, (MPI_Win *w), (w))
COLLECTIVE(Dist_graph_create_adjacent,
           (MPI_Comm c, int in, const int s[], const int sw[], int out, const int d[],
            const int dw[], MPI_Info i, int r, MPI_Comm *g), (c, in, s, sw, out, d, dw, i, r, g))
// clang-format on

double MPI_Wtime(void) { return PMPI_Wtime() + spy.leap; }

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  spy.reporting |= op == MPI_MAXLOC; /* the first call that combines the ranks' timers */
  SEE_COLLECTIVE();
  add("sums_by_rank", type == MPI_INT && op == MPI_SUM && count == world(PMPI_Comm_size));
  return PMPI_Allreduce(in, out, count, type, op, comm);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request) {
  see("Isend");
  see_requests(1);
  look_up_registration(data);
  flip(see_message("Isend", data, count, type, peer));
  return PMPI_Isend(data, count, type, peer, tag, comm, request);
}

int MPI_Send_init(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                  MPI_Request *request) {
  see("Send_init");
  see_requests(1);
  const int result = PMPI_Send_init(data, count, type, peer, tag, comm, request);
  *find_request(*request) = (Persistent){*request, true, true, data, count, peer, type, false};
  return result;
}

int MPI_Recv_init(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                  MPI_Request *request) {
  see("Recv_init");
  see_requests(1);
  const int result = PMPI_Recv_init(data, count, type, peer, tag, comm, request);
  *find_request(*request) = (Persistent){.request = *request, .taken = true};
  return result;
}

int MPI_Start(MPI_Request *request) {
  see("Start");
  Persistent *made = find_request(*request);
  if (made->sending) {
    spy.leap += !made->started && getenv("SPY_SLOW_FIRST_START");
    made->started = true;
    look_up_registration(made->data);
    flip(see_message("Start", made->data, made->count, made->type, made->peer));
  }
  return PMPI_Start(request);
}

int MPI_Alltoall(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
                 MPI_Datatype in_type, MPI_Comm comm) {
  see("Alltoall");
  SEE_COLLECTIVE();
  look_up_registration(out);
  if (out_type == MPI_BYTE) slow_down(out_count);
  const int result = PMPI_Alltoall(out, out_count, out_type, in, in_count, in_type, comm);
  flip(see_message("Alltoall", in, in_count, in_type, 0));
  return result;
}

int MPI_Alltoallv(const void *out, const int counts[], const int places[], MPI_Datatype type,
                  void *in, const int in_counts[], const int in_places[], MPI_Datatype in_type,
                  MPI_Comm comm) {
  see("Alltoallv");
  SEE_COLLECTIVE();
  if (type == MPI_BYTE) slow_down(counts[0]);
  int unit = 0;
  PMPI_Type_size(type, &unit);
  for (int peer = 0; peer < world(PMPI_Comm_size); peer++)
    flip(see_message("Alltoallv", (const char *)out + (ptrdiff_t)unit * places[peer], counts[peer],
                     type, peer));
  return PMPI_Alltoallv(out, counts, places, type, in, in_counts, in_places, in_type, comm);
}

int MPI_Ineighbor_alltoallv(const void *out, const int counts[], const int places[],
                            MPI_Datatype type, void *in, const int in_counts[],
                            const int in_places[], MPI_Datatype in_type, MPI_Comm comm,
                            MPI_Request *request) {
  see("Ineighbor_alltoallv");
  SEE_COLLECTIVE();
  see_requests(1);
  int in_degree = 0, degree = 0, weighted = 0;
  int sources[MOST_PEERS], peers[MOST_PEERS], weights[2][MOST_PEERS];
  PMPI_Dist_graph_neighbors_count(comm, &in_degree, &degree, &weighted);
  PMPI_Dist_graph_neighbors(comm, in_degree, sources, weights[0], degree, peers, weights[1]);
  for (int i = 0; i < degree; i++)
    flip(see_message("Ineighbor_alltoallv", (const double *)out + places[i], counts[i], type,
                     peers[i]));
  return PMPI_Ineighbor_alltoallv(out, counts, places, type, in, in_counts, in_places, in_type,
                                  comm, request);
}

int MPI_Get(void *data, int count, MPI_Datatype type, int peer, MPI_Aint place, int peer_count,
            MPI_Datatype peer_type, MPI_Win window) {
  see("Get");
  if (add("gets_in_epoch", 1) > add("most_gets_in_epoch", 0)) add("most_gets_in_epoch", 1);
  char *byte = see_message("Get", data, count, type, peer);
  if (byte) spy.flip_after_fence = byte;
  return PMPI_Get(data, count, type, peer, place, peer_count, peer_type, window);
}

int MPI_Win_fence(int assertion, MPI_Win window) {
  see("Win_fence");
  SEE_COLLECTIVE();
  add("gets_in_epoch", -add("gets_in_epoch", 0));
  const int result = PMPI_Win_fence(assertion, window);
  flip(spy.flip_after_fence);
  spy.flip_after_fence = NULL;
  return result;
}

/* The barrier lets every rank write before a launcher sees the first of them fail. */
int MPI_Finalize(void) {
  char path[32];
  snprintf(path, sizeof path, "spy.%d.json", world(PMPI_Comm_rank));
  FILE *file = fopen(path, "w");
  if (!file) abort();
  fputc('{', file);
  for (int i = 0; spy.names[i]; i++)
    fprintf(file, "%s\"%s\": %lld", i ? ", " : "", spy.names[i], spy.counts[i]);
  fputs("}\n", file);
  fclose(file);
  PMPI_Barrier(MPI_COMM_WORLD);
  return PMPI_Finalize();
}

#ifdef MPICH
/* MPICH on UCX never gives up the processor, which makes more ranks than cores crawl. */
unsigned ucp_worker_progress(void *worker);
unsigned ucp_worker_progress(void *worker) {
  static unsigned (*progress)(void *);
  if (!progress) *(void **)&progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
  const unsigned events = progress(worker);
  if (events == 0) sched_yield();
  return events;
}
#endif
