/* Makes any MPI library GPU-aware: the linker's --wrap sends the calls that carry cells here,
 * and device memory goes on by its alias. meson.build lists the same calls. One that
 * is missing from both is reported as host code touching device memory. */
#include "device/backend.h"
#include "device/checked/guarded.h"

#include <mpi.h>

static void *aliased(const void *buffer) {
  if (!guarded_contains(buffer)) return (void *)buffer;
  if (!device_mpi_aware()) device_abort("device memory went to an MPI that is not GPU-aware");
  return (char *)buffer + guarded_alias();
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names
#define WRAP(name, parameters, arguments)                                                          \
  int __real_##name parameters;                                                                    \
  int __wrap_##name parameters;                                                                    \
  int __wrap_##name parameters { return __real_##name arguments; }

#define WRAP_REQUEST(name, Buffer)                                                                 \
  WRAP(name,                                                                                       \
       (Buffer data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,               \
        MPI_Request *request),                                                                     \
       (aliased(data), count, type, peer, tag, comm, request))

#define ALLTOALLV_PARAMETERS                                                                       \
  const void *out, const int *out_counts, const int *out_places, MPI_Datatype out_type, void *in,  \
      const int *in_counts, const int *in_places, MPI_Datatype in_type, MPI_Comm comm
#define ALLTOALLV_ARGUMENTS                                                                        \
  aliased(out), out_counts, out_places, out_type, aliased(in), in_counts, in_places, in_type, comm

WRAP_REQUEST(MPI_Isend, const void *)
WRAP_REQUEST(MPI_Irecv, void *)
WRAP_REQUEST(MPI_Send_init, const void *)
WRAP_REQUEST(MPI_Recv_init, void *)
WRAP(MPI_Get,
     (void *data, int count, MPI_Datatype type, int peer, MPI_Aint place, int peer_count,
      MPI_Datatype peer_type, MPI_Win window),
     (aliased(data), count, type, peer, place, peer_count, peer_type, window))
WRAP(MPI_Alltoall,
     (const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
      MPI_Datatype in_type, MPI_Comm comm),
     (aliased(out), out_count, out_type, aliased(in), in_count, in_type, comm))
WRAP(MPI_Alltoallv, (ALLTOALLV_PARAMETERS), (ALLTOALLV_ARGUMENTS))
WRAP(MPI_Ineighbor_alltoallv, (ALLTOALLV_PARAMETERS, MPI_Request *request),
     (ALLTOALLV_ARGUMENTS, request))
WRAP(MPI_Win_create,
     (void *data, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *window),
     (aliased(data), bytes, unit, info, comm, window))
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
