/* A PMPI wrapper with the faults of real libraries. SICK lists them, with commas between:
 *
 *   leak CALL BYTES      each such call keeps that much memory
 *   pool CALL BYTES      only its first 100 calls do
 *   refuse CALL N        it fails, through the error handler, from its Nth use on
 *   hang CALL N          it never returns from its Nth use
 *   limit any N          a request fails once N are alive
 *   limit abort N        the library aborts instead
 *   unique Ssend_init 1  no handle of its requests comes twice; they can only be freed */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long alive;

/* The fault's number, or 0. */
static long has(const char *fault, const char *call) {
  char words[64];
  const int length = snprintf(words, sizeof words, "%s %s ", fault, call);
  const char *all = getenv("SICK"), *found = all ? strstr(all, words) : NULL;
  return found ? strtol(found + length, NULL, 10) : 0;
}

/* Returns whether the call is to fail. */
static int falls_ill(const char *call, long uses, int requests) {
  static void *volatile kept;
  const size_t bytes = (size_t)(has("leak", call) + (uses <= 100 ? has("pool", call) : 0));
  if (bytes) kept = memset(malloc(bytes), 1, bytes);
  while (kept != &kept && uses == has("hang", call)) pause();
  if (requests && has("limit", "abort") && alive >= has("limit", "abort"))
    PMPI_Abort(MPI_COMM_WORLD, 9);
  if (requests && has("limit", "any") && alive >= has("limit", "any")) return 1;
  alive += requests;
  return has("refuse", call) && uses >= has("refuse", call);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter lists
#define SICK(call, requests, comm, parameters, arguments)                                          \
  int MPI_##call parameters {                                                                      \
    static long uses;                                                                              \
    if (!falls_ill(#call, ++uses, requests)) return PMPI_##call arguments;                         \
    PMPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);                                                \
    return MPI_ERR_OTHER;                                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
SICK(Isend, 1, c, (const void *d, int n, MPI_Datatype t, int p, int tag, MPI_Comm c, MPI_Request *r),
     (d, n, t, p, tag, c, r))
SICK(Irecv, 1, c, (void *d, int n, MPI_Datatype t, int p, int tag, MPI_Comm c, MPI_Request *r),
     (d, n, t, p, tag, c, r))
SICK(Send_init, 1, c,
     (const void *d, int n, MPI_Datatype t, int p, int tag, MPI_Comm c, MPI_Request *r),
     (d, n, t, p, tag, c, r))
SICK(Start, 0, MPI_COMM_WORLD, (MPI_Request *r), (r))
SICK(Allreduce, 0, c, (const void *d, void *e, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c),
     (d, e, n, t, o, c))
SICK(Alltoallv, 0, c, (const void *d, const int n[], const int at[], MPI_Datatype t, void *e,
                       const int m[], const int to[], MPI_Datatype u, MPI_Comm c),
     (d, n, at, t, e, m, to, u, c))
SICK(Win_create, 0, c, (void *d, MPI_Aint n, int unit, MPI_Info i, MPI_Comm c, MPI_Win *w),
     (d, n, unit, i, c, w))
// clang-format on

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
  const int was_alive = *request != MPI_REQUEST_NULL, result = PMPI_Wait(request, status);
  alive -= was_alive && *request == MPI_REQUEST_NULL;
  return result;
}

int MPI_Ssend_init(const void *d, int n, MPI_Datatype t, int p, int tag, MPI_Comm c,
                   MPI_Request *r) {
  static uintptr_t made;
  if (!has("unique", "Ssend_init")) return PMPI_Ssend_init(d, n, t, p, tag, c, r);
  *r = (MPI_Request)++made; // NOLINT(performance-no-int-to-ptr)
  return MPI_SUCCESS;
}

int MPI_Request_free(MPI_Request *request) {
  if (has("unique", "Ssend_init")) return MPI_SUCCESS;
  alive -= alive > 0;
  return PMPI_Request_free(request);
}
