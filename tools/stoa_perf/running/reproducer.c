/* The MPI calls of an adaptive-mesh code, without the code. Each round is a change of the mesh,
 * which renews some buffers and requests, and then a few exchanges of ghost cells.
 *
 *   mpicc -O2 reproducer.c -o reproducer && mpirun -n RANKS ./reproducer
 *
 * For device memory add -DUSE_CUDA -lcudart, or -DUSE_HIP -D__HIP_PLATFORM_AMD__ -lamdhip64.
 * -D also overrides each setting below. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* MPI_Start; MPI_Isend; MPI_Alltoallv; MPI_Ineighbor_alltoallv; MPI_Get between fences. */
enum { PERSISTENT, ISEND, ALLTOALLV, NEIGHBOR, RMA };
enum { ALLGATHER, ALLREDUCE, ALLOCATE, REQUESTS, FIRST_START, FIRST_WAIT, START, WAIT, TIMERS };

/* SETTINGS */

#if defined USE_CUDA
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#elif defined USE_HIP
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#endif

enum {
  EXCHANGES = 3, /* ordinary ones in a round */
  TWO_SIDED = TRANSPORT == PERSISTENT || TRANSPORT == ISEND,
  ALLOCATIONS = TWO_SIDED ? BUFFERS : 1,
  RUN = TWO_SIDED ? INDEXED_RUN : 0,
  SHARE = (MESSAGES + ALLOCATIONS - 1) / ALLOCATIONS /* messages each way in one allocation */
};

static int rank, ranks, peers, former_count, count = DOUBLES;
static const size_t span = (RUN ? 2 : 1) * (size_t)DOUBLES;
static double *buffers[ALLOCATIONS], *former[ALLOCATIONS * ROUNDS];
static MPI_Datatype type;
static MPI_Request receives[MESSAGES], sends[MESSAGES];
static MPI_Comm graph;
static MPI_Win window;
static int *out_counts, *out_places, *in_counts, *in_places;
static double samples[TIMERS][ROUNDS * EXCHANGES];
static int sample_counts[TIMERS];

static void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "reproducer: rank %d: %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

#ifdef GPU
static void choose_device(void) {
  MPI_Comm node;
  int place = 0, devices = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &place);
  MPI_Comm_free(&node);
  require(!GPU(GetDeviceCount)(&devices) && devices && !GPU(SetDevice)(place % devices), "no GPU");
}

static double *allocate(size_t bytes, int filling) {
  void *data = NULL;
  require(!GPU(Malloc)(&data, bytes), "out of device memory");
  require(!GPU(Memset)(data, filling, bytes) && !GPU(DeviceSynchronize)(), "cannot fill");
  return data;
}

static void release(double *data) { require(!GPU(Free)(data), "cannot free"); }

static int first_byte(const double *data) {
  unsigned char byte = 0;
  require(!GPU(Memcpy)(&byte, data, 1, GPU(MemcpyDeviceToHost)), "cannot read");
  return byte;
}
#else
static void choose_device(void) {}

static double *allocate(size_t bytes, int filling) {
  void *data = malloc(bytes);
  require(data != NULL, "out of memory");
  return memset(data, filling, bytes);
}

static void release(double *data) { free(data); }
static int first_byte(const double *data) { return *(const unsigned char *)data; }
#endif

/* A rank sends to the next few ranks, and receives from the few before it. */
static int group(int i) { return (int)((long long)i * peers / MESSAGES); }
static int target(int i) { return (rank + 1 + group(i)) % ranks; }
static int source(int i) { return (rank + 2 * ranks - 1 - group(i)) % ranks; }
static int tag(int i) { return i % 32768; }
static double *outgoing(int i) { return buffers[i / SHARE] + (size_t)(i % SHARE) * span; }
static double *incoming(int i) { return outgoing(i) + SHARE * span; }

static int *integers(int length) {
  int *array = calloc((size_t)length, sizeof(int));
  require(array != NULL, "out of memory");
  return array;
}

static void make_indexed_type(int run) {
  const int runs = (DOUBLES + run - 1) / run;
  int *lengths = integers(runs), *starts = integers(runs);
  for (int i = 0; i < runs; i++) {
    lengths[i] = i + 1 < runs ? run : DOUBLES - i * run;
    starts[i] = 2 * i * run;
  }
  MPI_Type_indexed(runs, lengths, starts, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  count = 1;
  free(lengths);
  free(starts);
}

static void lay_out_collective(void) {
  out_counts = integers(ranks), out_places = integers(ranks);
  in_counts = integers(ranks), in_places = integers(ranks);
  for (int i = MESSAGES; i-- > 0;) {
    const int to = TRANSPORT == NEIGHBOR ? group(i) : target(i);
    const int from = TRANSPORT == NEIGHBOR ? group(i) : source(i);
    out_counts[to] += DOUBLES, in_counts[from] += DOUBLES;
    out_places[to] = in_places[from] = i * DOUBLES;
  }
}

static void make_graph(void) {
  int *from = integers(peers), *to = integers(peers), *weights = integers(peers);
  for (int i = 0; i < MESSAGES; i++)
    from[group(i)] = source(i), to[group(i)] = target(i), weights[group(i)] = 1;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, peers, from, weights, peers, to, weights,
                                 MPI_INFO_NULL, 0, &graph);
  free(from);
  free(to);
  free(weights);
}

/* A request or a window on a new buffer must be new too. */
static void renew_requests(int again) {
  for (int i = 0; i < MESSAGES && TRANSPORT == PERSISTENT; i++) {
    if (again && i >= NEW_REQUESTS && i / SHARE >= NEW_BUFFERS) break;
    if (again) MPI_Request_free(&receives[i]), MPI_Request_free(&sends[i]);
    MPI_Recv_init(incoming(i), count, type, source(i), tag(i), MPI_COMM_WORLD, &receives[i]);
    MPI_Send_init(outgoing(i), count, type, target(i), tag(i), MPI_COMM_WORLD, &sends[i]);
  }
  if (TRANSPORT == NEIGHBOR && (!again || NEW_REQUESTS > 0)) {
    if (again) MPI_Comm_free(&graph);
    make_graph();
  }
  if (TRANSPORT == RMA && (!again || NEW_REQUESTS + NEW_BUFFERS > 0)) {
    if (again) MPI_Win_free(&window);
    MPI_Win_create(buffers[0], (MPI_Aint)(SHARE * span * sizeof(double)), sizeof(double),
                   MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  }
}

static void start(void) {
  if (TRANSPORT == PERSISTENT) {
    for (int i = 0; i < MESSAGES; i++) MPI_Start(&receives[i]);
    for (int i = 0; i < MESSAGES; i++) MPI_Start(&sends[i]);
  } else if (TRANSPORT == ISEND) {
    for (int i = 0; i < MESSAGES; i++)
      MPI_Irecv(incoming(i), count, type, source(i), tag(i), MPI_COMM_WORLD, &receives[i]);
    for (int i = 0; i < MESSAGES; i++)
      MPI_Isend(outgoing(i), count, type, target(i), tag(i), MPI_COMM_WORLD, &sends[i]);
  } else if (TRANSPORT == NEIGHBOR) {
    MPI_Ineighbor_alltoallv(outgoing(0), out_counts, out_places, type, incoming(0), in_counts,
                            in_places, type, graph, &receives[0]);
  } else if (TRANSPORT == RMA) {
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    for (int i = 0, in_epoch = 0; i < MESSAGES; i++, in_epoch++) {
      if (in_epoch > 0 && in_epoch == FENCE_EVERY) MPI_Win_fence(0, window), in_epoch = 0;
      MPI_Get(incoming(i), count, type, source(i), (MPI_Aint)i * DOUBLES, count, type, window);
    }
  }
}

static void poll_receives(void) {
  for (int pending = POLL; pending;) {
    pending = 0;
    for (int i = 0, done = 0; i < MESSAGES; i++, pending += !done) {
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
      MPI_Test(&receives[i], &done, MPI_STATUS_IGNORE);
    }
  }
}

static void complete(void) {
  if (TWO_SIDED) {
    poll_receives();
    for (int i = 0; i < MESSAGES && !POLL; i++) MPI_Wait(&receives[i], MPI_STATUS_IGNORE);
    for (int i = 0; i < MESSAGES; i++) MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
  } else if (TRANSPORT == ALLTOALLV) {
    MPI_Alltoallv(outgoing(0), out_counts, out_places, type, incoming(0), in_counts, in_places,
                  type, MPI_COMM_WORLD);
  } else if (TRANSPORT == NEIGHBOR) {
    MPI_Wait(&receives[0], MPI_STATUS_IGNORE);
  } else {
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  }
}

static double together(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime();
}

/* Records the time since `since`, and returns the time now. */
static double lap(int timer, double since) {
  const double now = MPI_Wtime();
  samples[timer][sample_counts[timer]++] = now - since;
  return now;
}

static void time_exchange(int start_timer, int wait_timer) {
  double clock = together();
  start();
  clock = lap(start_timer, clock);
  complete();
  lap(wait_timer, clock);
}

static void time_collectives(void) {
  int *counts = integers(ranks), *places = integers(ranks), *flags = integers(2 * FLAGS * ranks);
  int own[2 * FLAGS] = {0}, length = FLAGS;
  for (int i = 0; i < ranks; i++) places[i] = i * FLAGS;
  double clock = together(), least[4] = {0};
  MPI_Allgather(&length, 1, MPI_INT, counts, 1, MPI_INT, MPI_COMM_WORLD);
  MPI_Allgatherv(own, FLAGS, MPI_2INT, flags, counts, places, MPI_2INT, MPI_COMM_WORLD);
  lap(ALLGATHER, clock);
  clock = together();
  MPI_Allreduce(MPI_IN_PLACE, least, 4, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
  lap(ALLREDUCE, clock);
  free(counts);
  free(places);
  free(flags);
}

/* Former buffers are kept to the end, so that a new one has an address that MPI has not seen. */
static void run_round(int again) {
  const int renewed = again && NEW_BUFFERS < ALLOCATIONS ? NEW_BUFFERS : ALLOCATIONS;
  time_collectives();
  double clock = together();
  for (int i = 0; i < renewed; i++) {
    if (again) former[former_count++] = buffers[i];
    buffers[i] = allocate(2 * span * SHARE * sizeof(double), rank % 256);
  }
  lap(ALLOCATE, clock);
  clock = together();
  renew_requests(again);
  lap(REQUESTS, clock);
  time_exchange(FIRST_START, FIRST_WAIT);
  for (int i = 0; i < MESSAGES; i++)
    require(first_byte(incoming(i)) == source(i) % 256, "a message did not arrive");
  for (int i = 0; i < EXCHANGES; i++) time_exchange(START, WAIT);
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_times(void) {
  static const char *const names[TIMERS] = {"allgather",   "allreduce",  "allocate", "requests",
                                            "first_start", "first_wait", "start",    "wait"};
  if (rank == 0)
    printf("# %d ranks; each sends %d messages of %zu bytes to %d peer(s); medians of %d rounds\n"
           "# %-10s %14s %14s %8s\n",
           ranks, MESSAGES, DOUBLES * sizeof(double), peers, ROUNDS, "call", "fastest_us",
           "slowest_us", "on_rank");
  for (int timer = 0; timer < TIMERS; timer++) {
    qsort(samples[timer], (size_t)sample_counts[timer], sizeof(double), ascending);
    struct {
      double micro;
      int rank;
    } own = {1e6 * samples[timer][sample_counts[timer] / 2], rank}, least, most;
    MPI_Reduce(&own, &least, 1, MPI_DOUBLE_INT, MPI_MINLOC, 0, MPI_COMM_WORLD);
    MPI_Reduce(&own, &most, 1, MPI_DOUBLE_INT, MPI_MAXLOC, 0, MPI_COMM_WORLD);
    if (rank == 0)
      printf("%-12s %14.1f %14.1f %8d%s\n", names[timer], least.micro, most.micro, most.rank,
             GUILTY >> timer & 1 ? "  <-- this" : "");
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  choose_device();
  peers = PEERS < MESSAGES ? PEERS : MESSAGES;
  if (peers >= ranks) peers = ranks > 1 ? ranks - 1 : 1;
  type = MPI_DOUBLE;
  if (RUN) make_indexed_type(RUN);
  if (TRANSPORT == ALLTOALLV || TRANSPORT == NEIGHBOR) lay_out_collective();

  run_round(0); /* a warm-up */
  memset(sample_counts, 0, sizeof sample_counts);
  for (int round = 0; round < ROUNDS; round++) run_round(1);
  print_times();

  for (int i = 0; i < MESSAGES && TRANSPORT == PERSISTENT; i++)
    MPI_Request_free(&receives[i]), MPI_Request_free(&sends[i]);
  if (TRANSPORT == NEIGHBOR) MPI_Comm_free(&graph);
  if (TRANSPORT == RMA) MPI_Win_free(&window);
  if (RUN) MPI_Type_free(&type);
  for (int i = 0; i < ALLOCATIONS; i++) release(buffers[i]);
  for (int i = 0; i < former_count; i++) release(former[i]);
  MPI_Finalize();
  return 0;
}
