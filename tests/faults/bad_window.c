/* Preloaded into stoa, it makes the window call named by BAD_CALL fail from its use number BAD_FROM
 * on, by the error handler as the library would. MPI_Get fails on rank 1 alone. */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool fails(const char *call) {
  static long uses;
  const char *bad = getenv("BAD_CALL"), *from = getenv("BAD_FROM");
  return bad && from && strcmp(bad, call) == 0 && ++uses >= strtol(from, NULL, 10);
}

static int fail_on(MPI_Win window) {
  PMPI_Win_call_errhandler(window, MPI_ERR_WIN);
  return MPI_ERR_WIN;
}

int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win *window) {
  if (!fails("MPI_Win_create")) return PMPI_Win_create(base, size, unit, info, comm, window);
  PMPI_Comm_call_errhandler(comm, MPI_ERR_WIN);
  return MPI_ERR_WIN;
}

int MPI_Win_fence(int assertion, MPI_Win window) {
  const int code = PMPI_Win_fence(assertion, window);
  return fails("MPI_Win_fence") ? fail_on(window) : code;
}

int MPI_Get(void *data, int count, MPI_Datatype type, int peer, MPI_Aint place, int peer_count,
            MPI_Datatype peer_type, MPI_Win window) {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1 && fails("MPI_Get")) return fail_on(window);
  return PMPI_Get(data, count, type, peer, place, peer_count, peer_type, window);
}
