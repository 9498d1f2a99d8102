/* A PMPI wrapper that makes MPI slow in one way. Each variable gives a delay in microseconds:
 *
 *   PLANT_FIRST_START   in the first MPI_Start of each new persistent send
 *   PLANT_SEND_INIT     in each MPI_Send_init
 *   PLANT_SEND          in each send and get
 *   PLANT_WAIT          in the completion of each message
 *   PLANT_ALLREDUCE, PLANT_ALLGATHER, PLANT_ALLTOALLV, PLANT_FENCE, PLANT_BARRIER  in each such
 * call
 *
 * With PLANT_RANK, only that rank is slow.
 *
 * The delays are real, unless PLANT_OWN_CLOCK is set. Then each rank's clock runs as if it had a
 * core to itself, whatever else the machine does: it counts CPU time outside MPI, the delays, and
 * the wait until a message was sent or the last rank came to a collective call. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for syscall
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The time at which a message left follows it, with STAMP_TAG added to its tag. */
enum { SLOTS = 1 << 16, STAMP_TAG = 1 << 20, READINGS = 1000 };

typedef struct {
  uintptr_t key; /* the request */
  bool sending, started;
  int peer, tag;
  MPI_Comm comm;
} Slot;

static _Thread_local bool own_clock; /* the watchdog's thread keeps the real one */
static struct {
  int rank;
  bool in_mpi;
  int64_t now, cpu; /* nanoseconds: the rank's own clock, and the CPU time when it was last set */
  int64_t reading;  /* what it costs to read the CPU time, which is not the program's */
  Slot slots[SLOTS];
} plant;

static int64_t nanoseconds(clockid_t clock) {
  struct timespec time = {0};
  syscall(SYS_clock_gettime, clock, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void tick(void) {
  if (!own_clock) return;
  const int64_t cpu = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  if (!plant.in_mpi && cpu - plant.cpu > plant.reading)
    plant.now += cpu - plant.cpu - plant.reading;
  plant.cpu = cpu;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time) {
  if (!own_clock || plant.in_mpi || clock != CLOCK_MONOTONIC)
    return (int)syscall(SYS_clock_gettime, clock, time);
  tick();
  *time = (struct timespec){plant.now / 1000000000, plant.now % 1000000000};
  return 0;
}

static void enter(void) {
  tick();
  plant.in_mpi = true;
}

static int leave(int result) {
  tick();
  plant.in_mpi = false;
  return result;
}

static void delay(const char *variable) {
  const char *wanted = getenv(variable), *only = getenv("PLANT_RANK");
  if (!wanted || (only && strtol(only, NULL, 10) != plant.rank)) return;
  const long micro = strtol(wanted, NULL, 10);
  if (own_clock)
    plant.now += 1000 * micro;
  else
    nanosleep(&(struct timespec){micro / 1000000, micro % 1000000 * 1000}, NULL);
}

/* A freed handle that is used again takes over its old slot. */
static Slot *slot_of(uintptr_t key) {
  size_t i = (size_t)((uint64_t)key * 0x9e3779b97f4a7c15U >> 48);
  while (plant.slots[i].key && plant.slots[i].key != key) i = (i + 1) % SLOTS;
  plant.slots[i].key = key;
  return &plant.slots[i];
}

static void remember(MPI_Request request, Slot made) {
  made.key = (uintptr_t)request;
  *slot_of(made.key) = made;
}

static void depart(int peer, int tag, MPI_Comm comm) {
  delay("PLANT_SEND");
  if (own_clock) PMPI_Send(&plant.now, 1, MPI_INT64_T, peer, tag + STAMP_TAG, comm);
}

static void arrive(const Slot *message) {
  int64_t sent = 0;
  if (own_clock && !message->sending)
    PMPI_Recv(&sent, 1, MPI_INT64_T, message->peer, message->tag + STAMP_TAG, message->comm,
              MPI_STATUS_IGNORE);
  if (sent > plant.now) plant.now = sent;
  delay("PLANT_WAIT");
}

static void meet(const char *variable, MPI_Comm comm) {
  delay(variable);
  if (own_clock) PMPI_Allreduce(MPI_IN_PLACE, &plant.now, 1, MPI_INT64_T, MPI_MAX, comm);
}

static int begin(int result) {
  PMPI_Comm_rank(MPI_COMM_WORLD, &plant.rank);
  plant.now = nanoseconds(CLOCK_MONOTONIC);
  plant.cpu = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 1; i < READINGS; i++) nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  plant.reading = (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - plant.cpu) / READINGS;
  own_clock = getenv("PLANT_OWN_CLOCK");
  return result;
}

int MPI_Init(int *argc, char ***argv) { return begin(PMPI_Init(argc, argv)); }

int MPI_Init_thread(int *argc, char ***argv, int wanted, int *provided) {
  return begin(PMPI_Init_thread(argc, argv, wanted, provided));
}

int MPI_Finalize(void) {
  own_clock = false;
  return PMPI_Finalize();
}

double MPI_Wtime(void) {
  tick();
  return own_clock ? 1e-9 * (double)plant.now : PMPI_Wtime();
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter lists and statements
#define WRAP(call, parameters, arguments, before, after)                                           \
  int MPI_##call parameters {                                                                      \
    enter();                                                                                       \
    before;                                                                                        \
    const int result = PMPI_##call arguments;                                                      \
    after;                                                                                         \
    return leave(result);                                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WRAP(Isend, (const void *d, int n, MPI_Datatype t, int p, int tag, MPI_Comm c, MPI_Request *r),
     (d, n, t, p, tag, c, r), depart(p, tag, c), remember(*r, (Slot){.sending = true}))
WRAP(Irecv, (void *d, int n, MPI_Datatype t, int p, int tag, MPI_Comm c, MPI_Request *r),
     (d, n, t, p, tag, c, r), , remember(*r, (Slot){.peer = p, .tag = tag, .comm = c}))
WRAP(Send_init, (const void *d, int n, MPI_Datatype t, int p, int tag, MPI_Comm c, MPI_Request *r),
     (d, n, t, p, tag, c, r), delay("PLANT_SEND_INIT"),
     remember(*r, (Slot){.sending = true, .peer = p, .tag = tag, .comm = c}))
WRAP(Recv_init, (void *d, int n, MPI_Datatype t, int p, int tag, MPI_Comm c, MPI_Request *r),
     (d, n, t, p, tag, c, r), , remember(*r, (Slot){.peer = p, .tag = tag, .comm = c}))
WRAP(Wait, (MPI_Request *r, MPI_Status *s), (r, s), const Slot *made = slot_of((uintptr_t)*r),
     arrive(made))
WRAP(Get, (void *d, int n, MPI_Datatype t, int p, MPI_Aint at, int m, MPI_Datatype u, MPI_Win w),
     (d, n, t, p, at, m, u, w), delay("PLANT_SEND"), )
WRAP(Win_create, (void *d, MPI_Aint n, int unit, MPI_Info i, MPI_Comm c, MPI_Win *w),
     (d, n, unit, i, c, w), meet("PLANT_FENCE", c), )
WRAP(Win_free, (MPI_Win *w), (w), meet("PLANT_FENCE", MPI_COMM_WORLD), )
WRAP(Win_fence, (int a, MPI_Win w), (a, w), meet("PLANT_FENCE", MPI_COMM_WORLD), )
WRAP(Barrier, (MPI_Comm c), (c), meet("PLANT_BARRIER", c), )
WRAP(Allreduce, (const void *d, void *e, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c),
     (d, e, n, t, o, c), meet("PLANT_ALLREDUCE", c), )
WRAP(Allgather, (const void *d, int n, MPI_Datatype t, void *e, int m, MPI_Datatype u, MPI_Comm c),
     (d, n, t, e, m, u, c), meet("PLANT_ALLGATHER", c), )
WRAP(Allgatherv, (const void *d, int n, MPI_Datatype t, void *e, const int m[], const int at[],
                  MPI_Datatype u, MPI_Comm c),
     (d, n, t, e, m, at, u, c), meet("PLANT_ALLGATHER", c), )
WRAP(Alltoallv, (const void *d, const int n[], const int at[], MPI_Datatype t, void *e,
                 const int m[], const int to[], MPI_Datatype u, MPI_Comm c),
     (d, n, at, t, e, m, to, u, c), meet("PLANT_ALLTOALLV", c), )
WRAP(Iprobe, (int p, int tag, MPI_Comm c, int *found, MPI_Status *s), (p, tag, c, found, s), , )
// clang-format on

int MPI_Start(MPI_Request *request) {
  enter();
  Slot *made = slot_of((uintptr_t)*request);
  if (made->sending && !made->started) delay("PLANT_FIRST_START");
  if (made->sending) depart(made->peer, made->tag, made->comm);
  made->started = true;
  return leave(PMPI_Start(request));
}

/* It waits, so that no time goes on polling for a rank that is off its core. */
int MPI_Test(MPI_Request *request, int *done, MPI_Status *status) {
  *done = true;
  return MPI_Wait(request, status);
}
