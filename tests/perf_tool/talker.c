/* An MPI program for three ranks whose traffic test_traffic.py knows. Its argument names the part
 * to run. It aborts if MPI delivers anything but what was sent. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { RANKS = 3, THREADS = 4, TURNS = 50 };
#define WORLD MPI_COMM_WORLD

static int rank, next, last;
static double out[4096], in[4096];

static void require(int holds) {
  if (!holds) MPI_Abort(WORLD, 9);
}

static void two_sided(void) {
  MPI_Request requests[4];
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(5, 1, 2, MPI_DOUBLE, &strided);
  MPI_Type_commit(&strided);
  MPI_Recv_init(in, 5, MPI_DOUBLE, last, 0, WORLD, &requests[0]);
  MPI_Send_init(out, 1, strided, next, 0, WORLD, &requests[1]);
  MPI_Type_free(&strided);
  for (int turn = 0; turn < 7; turn++) {
    MPI_Startall(2, requests);
    MPI_Irecv(in + 8, 3, MPI_DOUBLE, MPI_ANY_SOURCE, 1, WORLD, &requests[2]);
    MPI_Isend(out + 8 + turn % 4, 3, MPI_DOUBLE, last, 1, WORLD, &requests[3]);
    for (int i = 0; i < 4; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    require(in[4] == last && in[8] == next);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
  MPI_Send(out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  require(MPI_Send(out, 1, MPI_DOUBLE, RANKS, 0, WORLD) != MPI_SUCCESS);
}

/* Each communicator is freed before the next is made, so they may well have one handle. */
static void other_communicators(void) {
  MPI_Comm comm = MPI_COMM_NULL, inter = MPI_COMM_NULL;
  for (int reversed = 0; reversed < 2; reversed++) {
    MPI_Comm_split(WORLD, 0, reversed ? -rank : rank, &comm);
    if (rank == 1) MPI_Ssend(out, 11 + reversed, MPI_CHAR, 0, 0, comm);
    if (rank == 2 * reversed) MPI_Recv(in, 12, MPI_CHAR, 1, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
  }
  MPI_Comm_split(WORLD, rank == 0, 0, &comm);
  MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_DOUBLE, MPI_SUM, comm);
  MPI_Intercomm_create(comm, 0, WORLD, rank == 0, 5, &inter);
  if (rank == 0) MPI_Send(out, 13, MPI_CHAR, 1, 0, inter);
  if (rank == 2) MPI_Recv(in, 13, MPI_CHAR, 0, 0, inter, MPI_STATUS_IGNORE);
  MPI_Comm_free(&inter);
  MPI_Comm_free(&comm);
}

static void collectives(void) {
  const int counts[] = {1, 2, 3}, places[] = {0, 8, 16}, own[] = {rank + 1, rank + 1, rank + 1};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm ring = MPI_COMM_NULL;
  MPI_Bcast(in, 6, MPI_INT, 1, WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, WORLD);
  MPI_Gatherv(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, 0, WORLD);
  MPI_Scatter(out, 2, MPI_INT, in, 2, MPI_INT, 2, WORLD);
  MPI_Alltoallv(out, counts, places, MPI_SHORT, in, own, places, MPI_SHORT, WORLD);
  MPI_Iallreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  require(in[0] == 3);
  MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &ring);
  MPI_Neighbor_alltoallv(out, (int[]){17, 17}, (int[]){0, 17}, MPI_CHAR, in, (int[]){17, 17},
                         (int[]){0, 17}, MPI_CHAR, ring);
  MPI_Comm_free(&ring);
}

static void one_sided(void) {
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_create(out, sizeof out, sizeof *out, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Get(in, 100, MPI_DOUBLE, 1, 0, 100, MPI_DOUBLE, win);
  if (rank == 0) MPI_Put(out, 101, MPI_DOUBLE, 2, 0, 101, MPI_DOUBLE, win);
  MPI_Win_fence(0, win);
  require(rank != 0 || in[99] == 1);
  MPI_Win_free(&win);
}

static void *talk(void *tag) {
  for (int turn = 0, got = 0; turn < TURNS; turn++)
    MPI_Sendrecv(&rank, 1, MPI_INT, rank, *(int *)tag, &got, 1, MPI_INT, rank, *(int *)tag, WORLD,
                 MPI_STATUS_IGNORE);
  return NULL;
}

static void threads(void) {
  pthread_t all[THREADS];
  int tags[THREADS];
  for (int i = 0; i < THREADS; i++) tags[i] = i, pthread_create(&all[i], NULL, talk, &tags[i]);
  for (int i = 0; i < THREADS; i++) pthread_join(all[i], NULL);
}

/* Rank 1 waits for a message that never comes, and rank 0 is then killed. */
static void die(void) {
  if (rank == 1)
    MPI_Sendrecv(out, 1, MPI_CHAR, 0, 0, in, 1, MPI_CHAR, 0, 0, WORLD, &(MPI_Status){0});
  if (rank == 0) MPI_Recv(in, 1, MPI_CHAR, 1, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 0) raise(SIGKILL);
  pause();
}

/* Ever more sizes and addresses. */
static void wander(long count) {
  char *bytes = calloc((size_t)count + 65536, 2);
  for (long i = 0; i < count; i++)
    MPI_Sendrecv(bytes + 65536 + i, (int)(i % 40000), MPI_CHAR, 0, 0, bytes, 65536, MPI_CHAR, 0, 0,
                 MPI_COMM_SELF, MPI_STATUS_IGNORE);
  free(bytes);
}

/* Ever new requests, one at a time. Prints the kilobytes by which the process grew. */
static void renew(long count) {
  struct rusage before, after;
  getrusage(RUSAGE_SELF, &before);
  for (long i = 0; i < count; i++) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ssend_init(out, 1, MPI_DOUBLE, 0, 0, WORLD, &request);
    MPI_Request_free(&request);
  }
  getrusage(RUSAGE_SELF, &after);
  printf("%ld\n", after.ru_maxrss - before.ru_maxrss);
}

int main(int argc, char **argv) {
  const char *part = argc > 1 ? argv[1] : "";
  const int threaded = strcmp(part, "threads") == 0;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm_rank(WORLD, &rank);
  next = (rank + 1) % RANKS, last = (rank + RANKS - 1) % RANKS;
  for (size_t i = 0; i < sizeof out / sizeof *out; i++) out[i] = rank;
  require(chdir("/") == 0);
  if (threaded) {
    threads();
  } else if (strcmp(part, "wander") == 0) {
    wander(150000);
  } else if (strcmp(part, "renew") == 0) {
    renew(500000);
  } else {
    MPI_Pcontrol(0);
    MPI_Barrier(WORLD);
    MPI_Pcontrol(1);
    two_sided();
    if (strcmp(part, "die") == 0) die();
    other_communicators();
    collectives();
    one_sided();
    if (strcmp(part, "more") == 0) MPI_Barrier(WORLD);
    if (strcmp(part, "more") == 0) talk(&(int){0});
  }
  MPI_Finalize();
  return 0;
}
