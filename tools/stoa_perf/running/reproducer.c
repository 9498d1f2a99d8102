/* Replays an MPI program's traffic, without the program: the tables below say who sent what to
 * whom.
 *
 *   mpicc -O2 reproducer.c -o reproducer && mpirun -n RANKS ./reproducer
 *
 * The calls are spread evenly over rounds. In a round each rank posts its receives, sends, waits,
 * and then makes its collective calls. For device memory add -DUSE_CUDA -lcudart, or -DUSE_HIP
 * -D__HIP_PLATFORM_AMD__ -lamdhip64. -D also overrides each setting below. */
#define _DEFAULT_SOURCE
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined USE_CUDA
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#elif defined USE_HIP
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#endif

// clang-format off
#define CALLS(X) X(Isend) X(Issend) X(Send) X(Ssend) X(Start) X(Get) X(Put) \
  X(Barrier) X(Bcast) X(Reduce) X(Allreduce) X(Scan) X(Exscan) X(Reduce_scatter_block) \
  X(Reduce_scatter) X(Gather) X(Gatherv) X(Scatter) X(Scatterv) X(Allgather) X(Allgatherv) \
  X(Alltoall) X(Alltoallv) X(Neighbor_alltoallv) X(Irecv) X(Wait) X(Test) X(Send_init) X(Recv_init) \
  X(Type_commit) X(Comm_dup) X(Dist_graph_create_adjacent) X(Win_create) X(Win_fence)
// clang-format on
#define AS_NUMBER(name) name,
#define AS_TEXT(name) "MPI_" #name,
enum { CALLS(AS_NUMBER) KINDS, SIZES = 33, EVERY = -1, END = -2, RUN = 16 };
static const char *const names[] = {CALLS(AS_TEXT)};

/* Messages of one size between two ranks. They take `buffers` in turn, and `rounds` from `first`.
 */
typedef struct {
  int from, to, call, bytes, gapped, buffers;
  long long count, first, rounds;
  long long fresh, renewed; /* of them: from a new address; the first of a persistent request */
  long long place;          /* in the target's window */
} Flow;
/* Collective calls of one kind. `group` starts a list in `members`, or is EVERY. */
typedef struct {
  int call, nonblocking, group, first_piece;
  long long count;
} Series;
/* What a rank gives to `count` calls of a series from number `first`: in all, or for one peer. */
typedef struct {
  int from, to, bytes;
  long long first, count;
} Piece;

/* TABLES */

typedef struct {
  char *data;
  MPI_Request request;
} Slot;
/* This rank's end of a flow. */
typedef struct {
  const Flow *flow;
  int sending;
  long long begin, end; /* this round's messages */
  Slot *slots;
  MPI_Datatype type;
} Side;

static int rank;
static volatile int calling;
static double seconds[KINDS][SIZES][2], calls[KINDS][SIZES][2]; /* by log2(bytes), and first use */
static char *known, *gathered;                                  /* buffers that MPI has seen */
static MPI_Win window;

static void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "reproducer: rank %d: %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

static void *zeroed(size_t count, size_t size) {
  void *array = calloc(count + 1, size);
  require(array != NULL, "out of memory");
  return array;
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

static char *allocate(size_t bytes) {
  void *data = NULL;
  require(!GPU(Malloc)(&data, bytes + 1), "out of device memory");
  require(!GPU(Memset)(data, rank % 128, bytes) && !GPU(DeviceSynchronize)(), "cannot fill");
  return data;
}

static void release(char *data, size_t bytes) {
  require(!GPU(Free)(data), "cannot free"), (void)bytes;
}
#else
static void choose_device(void) {}

/* At ever higher addresses, so that MPI has seen none of them. */
static char *allocate(size_t bytes) {
  static size_t next = (size_t)1 << 44;
  char *data =
      mmap((void *)next, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(data != MAP_FAILED, "out of memory");
  next += (bytes / (size_t)getpagesize() + 1) * (size_t)getpagesize();
  return memset(data, rank % 128, bytes);
}

static void release(char *data, size_t bytes) { munmap(data, bytes + 1); }
#endif

static void tally(int call, size_t bytes, int first_use, double since) {
  int size = 0;
  while (size + 1 < SIZES && (size_t)1 << size >> 1 < bytes) size++;
  seconds[call][size][first_use] += MPI_Wtime() - since;
  calls[call][size][first_use]++;
}

#define TIMED(call, bytes, first_use, ...)                                                         \
  do {                                                                                             \
    const double since = MPI_Wtime();                                                              \
    calling = call;                                                                                \
    __VA_ARGS__;                                                                                   \
    tally(call, bytes, first_use, since);                                                          \
  } while (0)

static void give_up(int signal) {
  char line[96];
  const int length =
      snprintf(line, sizeof line, "reproducer: rank %d hangs in %s\n", rank, names[calling]);
  _exit(write(STDERR_FILENO, line, (size_t)length) ? 1 : signal);
}

/* How many of `count` things, spread evenly over `steps`, come before `step`. */
static long long before(long long count, long long step, long long steps) {
  return count / steps * step + (count % steps * step + steps - 1) / steps;
}

static long long share(long long count, long long step, long long steps) {
  return before(count, step + 1, steps) - before(count, step, steps);
}

static size_t span(const Flow *flow) { return (size_t)flow->bytes << flow->gapped; }
static int one_sided(const Flow *flow) { return flow->call == Get || flow->call == Put; }

static void make_type(Side *side) {
  const int bytes = side->flow->bytes, runs = (bytes + RUN - 1) / RUN;
  int *lengths = zeroed((size_t)runs, sizeof(int)), *starts = zeroed((size_t)runs, sizeof(int));
  for (int i = 0; i < runs; i++)
    lengths[i] = i + 1 < runs ? RUN : bytes - i * RUN, starts[i] = 2 * i * RUN;
  if (side->type != MPI_BYTE) MPI_Type_free(&side->type);
  TIMED(Type_commit, bytes, 0, MPI_Type_indexed(runs, lengths, starts, MPI_BYTE, &side->type);
        MPI_Type_commit(&side->type));
  free(lengths);
  free(starts);
}

static void empty_slot(const Flow *flow, Slot *slot, int with_buffer) {
  if (slot->request != MPI_REQUEST_NULL) MPI_Request_free(&slot->request);
  if (with_buffer && slot->data && slot->data != known) release(slot->data, span(flow));
}

/* Message number `k` of a flow. Changes go first to each buffer once, and are then spread evenly.
 */
static void post(Side *side, long long k) {
  const Flow *flow = side->flow;
  const long long changes = REUSE ? 0 : flow->renewed > flow->fresh ? flow->renewed : flow->fresh;
  const long long early = changes < flow->buffers ? changes : flow->buffers;
  const int changed = k < early || share(changes - early, k - early, flow->count - early);
  const long long change =
      k < early ? k : early + before(changes - early, k - early, flow->count - early);
  const int fresh = changed && share(flow->fresh, change, changes);
  Slot *slot = &side->slots[k % flow->buffers];
  if (changed) empty_slot(flow, slot, fresh);
  if (fresh || !slot->data) slot->data = fresh || !side->sending ? allocate(span(flow)) : known;

  const int n = flow->gapped ? 1 : flow->bytes, peer = side->sending ? flow->to : flow->from;
  const int tag = (int)((flow - flows + k % flow->buffers) % 32768);
#define MESSAGE slot->data, n, side->type, peer, tag, MPI_COMM_WORLD
#define ACCESS                                                                                     \
  slot->data, n, side->type, peer, (MPI_Aint)(flow->place + k % flow->buffers * flow->bytes),      \
      flow->bytes, MPI_BYTE, window
#define CASE(name, ...)                                                                            \
  case name: TIMED(name, flow->bytes, changed, MPI_##name(__VA_ARGS__)); break
  if (flow->call == Start && slot->request == MPI_REQUEST_NULL)
    switch ((int)(side->sending ? Send_init : Recv_init)) {
      CASE(Send_init, MESSAGE, &slot->request);
      CASE(Recv_init, MESSAGE, &slot->request);
    }
  switch (side->sending || flow->call == Start || flow->call == Get ? flow->call : Irecv) {
    CASE(Start, &slot->request);
    CASE(Irecv, MESSAGE, &slot->request);
    CASE(Isend, MESSAGE, &slot->request);
    CASE(Issend, MESSAGE, &slot->request);
    CASE(Send, MESSAGE);
    CASE(Ssend, MESSAGE);
    CASE(Get, ACCESS);
    CASE(Put, ACCESS);
  }
}

static void complete(const Side *side, Slot *slot) {
  const Flow *flow = side->flow;
  int done = slot->request == MPI_REQUEST_NULL;
  if (!done && !POLL) TIMED(Wait, flow->bytes, 0, MPI_Wait(&slot->request, MPI_STATUS_IGNORE));
  if (!done && POLL)
    TIMED(
        Test, flow->bytes, 0, do {
          if (POLL > 1)
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
          MPI_Test(&slot->request, &done, MPI_STATUS_IGNORE);
        } while (!done));
  for (int i = 0; VERIFY && !side->sending && !flow->gapped && i < flow->bytes; i++) {
    require(slot->data[i] == flow->from % 128, "a message arrived with a wrong byte");
    slot->data[i] = -1;
  }
}

/* Sets the side's messages for the round, and gives it buffers in its first. */
static void begin_round(Side *side, long long round, long long *new_types) {
  const Flow *flow = side->flow;
  const long long step = round - flow->first;
  side->begin = side->end = 0;
  if (step < 0 || step >= flow->rounds) return;
  side->begin = before(flow->count, step, flow->rounds);
  side->end = before(flow->count, step + 1, flow->rounds);
  if (step == 0) side->slots = zeroed((size_t)flow->buffers, sizeof(Slot));
  for (int i = 0; step == 0 && i < flow->buffers; i++) side->slots[i].request = MPI_REQUEST_NULL;
  if (flow->gapped && ((*new_types)-- > 0 || step == 0)) make_type(side);
}

static void end_round(Side *side, long long round) {
  const Flow *flow = side->flow;
  for (long long k = side->begin; k < side->end; k++)
    complete(side, &side->slots[k % flow->buffers]);
  if (round + 1 != flow->first + flow->rounds) return;
  for (int i = 0; i < flow->buffers; i++) empty_slot(flow, &side->slots[i], 1);
  if (flow->gapped) MPI_Type_free(&side->type);
  free(side->slots);
}

static void renew_window(void) {
  static char *exposed;
  if (exposed) MPI_Win_free(&window), release(exposed, WINDOW_BYTES);
  exposed = allocate(WINDOW_BYTES);
  TIMED(Win_create, WINDOW_BYTES, 0,
        MPI_Win_create(exposed, WINDOW_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window));
}

/* Every rank makes as many fences, and spreads its one-sided calls between them. */
static void access_window(Side *sides, int count, long long round) {
  const long long wanted = share(FENCES, round, ROUNDS), epochs = wanted > 2 ? wanted - 1 : 1;
  int bytes = 0;
  for (long long i = share(WINDOWS, round, ROUNDS); i > 0; i--) renew_window();
  TIMED(Win_fence, 0, 0, MPI_Win_fence(MPI_MODE_NOPRECEDE, window));
  for (long long epoch = 0; epoch < epochs; epoch++) {
    for (Side *side = sides; side < sides + count; side++) {
      const long long n = one_sided(side->flow) ? side->end - side->begin : 0;
      for (long long k = before(n, epoch, epochs); k < before(n, epoch + 1, epochs); k++)
        post(side, side->begin + k), bytes = side->flow->bytes;
    }
    TIMED(Win_fence, bytes, 0, MPI_Win_fence(epoch + 1 < epochs ? 0 : MPI_MODE_NOSUCCEED, window));
  }
}

static void exchange(Side *sides, int count, long long round) {
  long long new_types = share(TYPES, round, ROUNDS);
  for (int i = 0; i < count; i++) begin_round(&sides[i], round, &new_types);
  for (int sending = 0; sending < 2; sending++)
    for (Side *side = sides; side < sides + count; side++)
      for (long long k = side->begin; side->sending == sending && k < side->end; k++)
        if (!one_sided(side->flow))
          post(side, REVERSED && sending ? side->begin + side->end - 1 - k : k);
  if (WINDOWS) access_window(sides, count, round);
  for (int i = 0; i < count; i++) end_round(&sides[i], round);
}

/* A rank's place in the series' group, or -1. */
static int place_in(const Series *s, int world_rank) {
  for (int i = 0; s->group != EVERY && members[s->group + i] != END; i++)
    if (members[s->group + i] == world_rank) return i;
  return s->group == EVERY ? world_rank : -1;
}

/* Counts and displacements, for each member of the group, and then for each neighbour. */
static int out[RANKS], out_at[RANKS], in[RANKS], in_at[RANKS];

/* Of call number `k`, or of any if that is EVERY. Returns this rank's own bytes. */
static int find_pieces(const Series *s, long long k, int size) {
  const int own = place_in(s, rank), to_each = s->call >= Alltoallv;
  memset(out, 0, sizeof out), memset(in, 0, sizeof in);
  for (const Piece *p = pieces + s->first_piece; p->from != END; p++) {
    if (k != EVERY && (k < p->first || k >= p->first + p->count)) continue;
    for (int i = 0; p->from == EVERY && i < size; i++) out[i] = in[i] = p->bytes;
    if (p->from == rank && to_each) out[place_in(s, p->to)] = p->bytes;
    if (p->from != EVERY && (p->to == rank || !to_each)) in[place_in(s, p->from)] = p->bytes;
  }
  for (int i = 1; i < size; i++)
    out_at[i] = out_at[i - 1] + out[i - 1], in_at[i] = in_at[i - 1] + in[i - 1];
  return in[own];
}

typedef struct {
  MPI_Comm comm, graph;
  int sources, destinations, from[RANKS], to[RANKS];
} Team;

static void make_graph(const Series *s, Team *team, int size) {
  static int weights[RANKS];
  find_pieces(s, EVERY, size);
  team->sources = team->destinations = 0;
  for (int i = 0; i < size; i++) {
    if (in[i]) team->from[team->sources++] = i;
    if (out[i]) team->to[team->destinations++] = i;
    weights[i] = 1;
  }
  if (team->graph != MPI_COMM_NULL) MPI_Comm_free(&team->graph);
  TIMED(Dist_graph_create_adjacent, 0, 0,
        MPI_Dist_graph_create_adjacent(team->comm, team->sources, team->from, weights,
                                       team->destinations, team->to, weights, MPI_INFO_NULL, 0,
                                       &team->graph));
}

static void call_collective(const Series *s, const Team *team, long long k, int size) {
  const int n = find_pieces(s, k, size), unit = n % 8 ? 1 : 8;
  const MPI_Comm comm = s->call == Neighbor_alltoallv ? team->graph : team->comm;
  const MPI_Op op = n % 8 ? MPI_BOR : MPI_MAX;
  MPI_Request request = MPI_REQUEST_NULL;
  const int fresh = FRESH_PIECES && k % 4 == 0;
  if (fresh) release(known, LARGEST), known = allocate(LARGEST);
  if (fresh) release(gathered, LARGEST), gathered = allocate(LARGEST);
  int most = n;
  for (int i = 0; s->call >= Alltoallv && i < size; i++) most = !i || out[i] > most ? out[i] : most;
  for (int i = 0; i < team->sources; i++)
    in[i] = in[team->from[i]], in_at[i] = in_at[team->from[i]];
  for (int i = 0; i < team->destinations; i++)
    out[i] = out[team->to[i]], out_at[i] = out_at[team->to[i]];
#define REDUCTION known, gathered, n / unit, n % 8 ? MPI_BYTE : MPI_DOUBLE, op
#define EVEN known, n, MPI_BYTE, gathered, n, MPI_BYTE
#define UNEVEN known, n, MPI_BYTE, gathered, in, in_at, MPI_BYTE
#define VARIED known, out, out_at, MPI_BYTE, gathered, in, in_at, MPI_BYTE
#define EITHER(name, other, ...)                                                                   \
  case name:                                                                                       \
    if (!s->nonblocking) TIMED(name, most, fresh, MPI_##name(__VA_ARGS__));                        \
    if (s->nonblocking)                                                                            \
      TIMED(name, most, fresh, MPI_##other(__VA_ARGS__, &request);                                 \
            MPI_Wait(&request, MPI_STATUS_IGNORE));                                                \
    break
  switch (s->call) {
    EITHER(Barrier, Ibarrier, comm);
    EITHER(Bcast, Ibcast, gathered, n, MPI_BYTE, 0, comm);
    EITHER(Reduce, Ireduce, REDUCTION, 0, comm);
    EITHER(Allreduce, Iallreduce, REDUCTION, comm);
    EITHER(Scan, Iscan, REDUCTION, comm);
    EITHER(Exscan, Iexscan, REDUCTION, comm);
    EITHER(Reduce_scatter_block, Ireduce_scatter_block, REDUCTION, comm);
    EITHER(Reduce_scatter, Ireduce_scatter, known, gathered, in, MPI_BYTE, MPI_BOR, comm);
    EITHER(Gather, Igather, EVEN, 0, comm);
    EITHER(Gatherv, Igatherv, UNEVEN, 0, comm);
    EITHER(Scatter, Iscatter, EVEN, 0, comm);
    EITHER(Scatterv, Iscatterv, known, in, in_at, MPI_BYTE, gathered, n, MPI_BYTE, 0, comm);
    EITHER(Allgather, Iallgather, EVEN, comm);
    EITHER(Allgatherv, Iallgatherv, UNEVEN, comm);
    EITHER(Alltoall, Ialltoall, EVEN, comm);
    EITHER(Alltoallv, Ialltoallv, VARIED, comm);
    EITHER(Neighbor_alltoallv, Ineighbor_alltoallv, VARIED, comm);
  }
  for (int i = 0; VERIFY && s->call >= Alltoall && i < size * n; i++)
    require(gathered[i] == i / n % 128, "a collective call gave a wrong byte");
}

static void call_collectives(Team *teams, long long round) {
  for (long long i = share(DUPS, round, ROUNDS); i > 0; i--) {
    MPI_Comm copy = MPI_COMM_NULL;
    TIMED(Comm_dup, 0, 0, MPI_Comm_dup(MPI_COMM_WORLD, &copy); MPI_Comm_free(&copy));
  }
  for (const Series *s = series; s->call != END; s++) {
    Team *team = &teams[s - series];
    int size = 0;
    if (team->comm == MPI_COMM_NULL) continue;
    MPI_Comm_size(team->comm, &size);
    if (s->call == Neighbor_alltoallv && (round == 0 || share(GRAPHS, round, ROUNDS)))
      make_graph(s, team, size);
    for (long long k = before(s->count, round, ROUNDS); k < before(s->count, round + 1, ROUNDS);
         k++)
      alarm(PATIENCE), call_collective(s, team, k, size);
  }
}

static void hold_requests(int count) {
  MPI_Request *requests = zeroed((size_t)count, sizeof *requests);
  for (int i = 0; i < count; i++) {
    if (rank == 0 && i % 65536 == 0) printf("# holding %d requests\n", i), fflush(stdout);
    TIMED(Send_init, 1, 0,
          MPI_Send_init(known, 1, MPI_BYTE, (rank + 1) % RANKS, 0, MPI_COMM_WORLD, &requests[i]));
  }
  for (int i = 0; i < count; i++) MPI_Request_free(&requests[i]);
  free(requests);
}

static double resident_mib(void) {
  double pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  if (file && fscanf(file, "%*f %lf", &pages) != 1) pages = 0;
  if (file) fclose(file);
  return pages * getpagesize() / (1 << 20);
}

/* Each line is of the rank that spent most on it. */
static void print_times(double resident[4]) {
  MPI_Allreduce(MPI_IN_PLACE, resident, 4, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (rank == 0)
    printf("# %-28s %12s %10s %12s %12s %6s\n", "call", "bytes_up_to", "calls", "each_us", "all_ms",
           "rank");
  for (int i = 0; i < KINDS * SIZES * 2; i++) {
    const int call = i / 2 / SIZES, size = i / 2 % SIZES;
    struct {
      double seconds;
      int rank;
    } most = {seconds[call][size][i % 2], rank};
    double count = calls[call][size][i % 2];
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    if (most.seconds > 0) MPI_Bcast(&count, 1, MPI_DOUBLE, most.rank, MPI_COMM_WORLD);
    if (rank == 0 && most.seconds > 0)
      printf("%s%-*s %12lld %10.0f %12.2f %12.3f %6d\n", names[call], 30 - (int)strlen(names[call]),
             i % 2 ? ",first_use" : "", 1LL << size >> 1, count, 1e6 * most.seconds / count,
             1e3 * most.seconds, most.rank);
  }
  if (rank == 0)
    printf("# resident MiB after each quarter of the %lld rounds: %.1f %.1f %.1f %.1f\n",
           (long long)ROUNDS, resident[0], resident[1], resident[2], resident[3]);
}

/* MPI_Pcontrol keeps all but the replay itself from a profiler, such as stoa-record. */
int main(int argc, char **argv) {
  static Side sides[2 * sizeof flows / sizeof *flows];
  static Team teams[sizeof series / sizeof *series];
  char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  double resident[4] = {0};
  int ranks = 0, count = 0;
  MPI_Init(&argc, &argv);
  MPI_Pcontrol(0);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Get_library_version(library, &(int){0});
  if (rank == 0) printf("# %d ranks; %.*s\n", ranks, (int)strcspn(library, "\n"), library);
  fflush(stdout);
  require(ranks == RANKS, "start it on as many ranks as RANKS says");
  signal(SIGALRM, give_up);
  choose_device();
  known = allocate(LARGEST), gathered = allocate(LARGEST);
  MPI_Sendrecv(known, 1, MPI_BYTE, rank, 0, gathered, 1, MPI_BYTE, rank, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  for (const Flow *flow = flows; flow->from != END; flow++) {
    if (flow->from == rank && flow->call != Get)
      sides[count++] = (Side){flow, 1, 0, 0, NULL, MPI_BYTE};
    if (flow->to == rank && flow->call != Put)
      sides[count++] = (Side){flow, 0, 0, 0, NULL, MPI_BYTE};
  }
  for (const Series *s = series; s->call != END; s++) {
    Team *team = &teams[s - series];
    team->comm = MPI_COMM_WORLD, team->graph = MPI_COMM_NULL;
    if (s->group != EVERY)
      MPI_Comm_split(MPI_COMM_WORLD, place_in(s, rank) < 0 ? MPI_UNDEFINED : 0, rank, &team->comm);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Pcontrol(1);
  hold_requests(HELD);
  for (long long round = 0; round < ROUNDS; round++) {
    alarm(PATIENCE);
    exchange(sides, count, round);
    call_collectives(teams, round);
    for (long long q = 4 * round / ROUNDS; q < 4 * (round + 1) / ROUNDS; q++)
      resident[q] = resident_mib();
  }
  MPI_Pcontrol(0);
  if (WINDOWS) MPI_Win_free(&window);
  alarm(0);
  print_times(resident);
  MPI_Finalize();
  return 0;
}
