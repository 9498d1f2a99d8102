/* A PMPI wrapper, for LD_PRELOAD. Each rank lists its calls in calls.RANK, one to a line: name,
 * request, bytes and buffer. It sleeps for DELAY_US microseconds in each call to DELAY_CALL. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *calls; /* MPI's signatures leave nowhere else to keep it */

static void note(const char *name, const MPI_Request *request, long bytes, const void *buffer) {
  if (!calls) return;
  fprintf(calls, "%s %d %ld %p\n", name, request ? (int)MPI_Request_c2f(*request) : -1, bytes,
          buffer);
  const char *slow = getenv("DELAY_CALL"), *delay = getenv("DELAY_US");
  if (slow && delay && strcmp(slow, name) == 0) usleep((unsigned)strtoul(delay, NULL, 10));
}

static long bytes_of(int count, MPI_Datatype type) {
  int size = 0;
  PMPI_Type_size(type, &size);
  return (long)count * size;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  const int status = PMPI_Init_thread(argc, argv, required, provided);
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  char path[32];
  snprintf(path, sizeof path, "calls.%d", rank);
  calls = fopen(path, "w");
  return status;
}

int MPI_Finalize(void) {
  if (calls) fclose(calls);
  calls = NULL;
  return PMPI_Finalize();
}

#define WRAP_MESSAGE(name, Buffer)                                                                 \
  int name(Buffer buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,          \
           MPI_Request *request) {                                                                 \
    const int status = P##name(buffer, count, type, peer, tag, comm, request);                     \
    note(#name, request, bytes_of(count, type), buffer);                                           \
    return status;                                                                                 \
  }

#define WRAP(name, request, parameters, arguments)                                                 \
  int name parameters {                                                                            \
    note(#name, request, 0, NULL);                                                                 \
    return P##name arguments;                                                                      \
  }

/* The one that shares the refinement flags gets a name of its own. */
int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  note(op == MPI_BOR ? "MPI_Allreduce_flags" : "MPI_Allreduce", NULL, 0, NULL);
  return PMPI_Allreduce(in, out, count, type, op, comm);
}

// clang-format off
WRAP_MESSAGE(MPI_Send_init, const void *)
WRAP_MESSAGE(MPI_Isend, const void *)
WRAP_MESSAGE(MPI_Recv_init, void *)
WRAP_MESSAGE(MPI_Irecv, void *)
WRAP(MPI_Start, request, (MPI_Request *request), (request))
WRAP(MPI_Startall, NULL, (int count, MPI_Request requests[]), (count, requests))
WRAP(MPI_Request_free, request, (MPI_Request *request), (request))
WRAP(MPI_Wait, request, (MPI_Request *request, MPI_Status *status), (request, status))
WRAP(MPI_Test, request, (MPI_Request *request, int *flag, MPI_Status *status),
     (request, flag, status))
WRAP(MPI_Iprobe, NULL, (int peer, int tag, MPI_Comm comm, int *flag, MPI_Status *status),
     (peer, tag, comm, flag, status))
WRAP(MPI_Barrier, NULL, (MPI_Comm comm), (comm))
WRAP(MPI_Allgather, NULL,
     (const void *in, int count, MPI_Datatype in_type, void *out, int out_count,
      MPI_Datatype out_type, MPI_Comm comm),
     (in, count, in_type, out, out_count, out_type, comm))
WRAP(MPI_Win_fence, NULL, (int assertion, MPI_Win window), (assertion, window))
WRAP(MPI_Win_create, NULL,
     (void *data, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *window),
     (data, bytes, unit, info, comm, window))
WRAP(MPI_Win_free, NULL, (MPI_Win *window), (window))
WRAP(MPI_Allgatherv, NULL,
     (const void *in, int count, MPI_Datatype in_type, void *out, const int counts[],
      const int offsets[], MPI_Datatype out_type, MPI_Comm comm),
     (in, count, in_type, out, counts, offsets, out_type, comm))
// clang-format on
