/* Preloaded into stoa, it spoils one persistent send on rank 1: the one numbered SABOTAGE_SEND.
 * That send is delayed by SABOTAGE_MS milliseconds, or lost if there is no such variable.
 * With SABOTAGE_STOP, the whole rank stops there.
 * On every rank, it ends the run if a receive is started while one of the rank's sends is out. */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_SENDS = 1 << 14 };

static MPI_Request sends[MOST_SENDS];
static int send_count;
static long sends_started;
static bool sending;

static int find_send(MPI_Request request) {
  for (int i = 0; i < send_count; i++)
    if (sends[i] == request) return i;
  return -1;
}

int MPI_Send_init(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                  MPI_Request *request) {
  const int code = PMPI_Send_init(data, count, type, peer, tag, comm, request);
  if (send_count == MOST_SENDS) abort();
  sends[send_count++] = *request;
  return code;
}

int MPI_Request_free(MPI_Request *request) {
  const int i = find_send(*request);
  if (i >= 0) sends[i] = sends[--send_count];
  return PMPI_Request_free(request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
  if (find_send(*request) >= 0) sending = false;
  return PMPI_Wait(request, status);
}

int MPI_Start(MPI_Request *request) {
  if (find_send(*request) < 0) {
    if (!sending) return PMPI_Start(request);
    fputs("saboteur: a receive was started after a send\n", stderr);
    abort();
  }
  sending = true;
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char *victim = getenv("SABOTAGE_SEND"), *delay = getenv("SABOTAGE_MS");
  if (rank != 1 || !victim || ++sends_started != strtol(victim, NULL, 10))
    return PMPI_Start(request);
  if (getenv("SABOTAGE_STOP")) raise(SIGSTOP);
  if (!delay) return MPI_SUCCESS;
  const long ms = strtol(delay, NULL, 10);
  nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
  return PMPI_Start(request);
}
