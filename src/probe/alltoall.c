/* The communicator is all that MPI 3 lets a collective call keep from one use to the next. */
#include "probe/study.h"

typedef struct {
  MPI_Comm comm;
  int counts[]; /* of MPI_Alltoallv, in both directions; then its displacements */
} State;

static void close_comm(Transport *transport) {
  if (transport->state) MPI_Comm_free(&((State *)transport->state)->comm);
  free(transport->state);
}

static void connect_comm(Transport *transport) {
  const int ranks = transport->comm->ranks, count = transport->sends->items->wire.count;
  close_comm(transport);
  State *state = transport->state = alloc_array(sizeof(State) + 2 * sizeof(int) * ranks, 1);
  MPI_Comm_dup(transport->mpi, &state->comm);
  for (int peer = 0; peer < ranks; peer++) {
    state->counts[peer] = count;
    state->counts[ranks + peer] = (int)((unsigned)peer * (unsigned)count);
  }
}

static void alltoall(Transport *transport) {
  const State *state = transport->state;
  const Wire *out = &transport->sends->items->wire, *in = &transport->receives->items->wire;
  MPI_Alltoall(out->data, out->count, out->type, in->data, in->count, in->type, state->comm);
}

static void alltoallv(Transport *transport) {
  const State *state = transport->state;
  const Wire *out = &transport->sends->items->wire, *in = &transport->receives->items->wire;
  const int *places = state->counts + transport->comm->ranks;
  MPI_Alltoallv(out->data, state->counts, places, out->type, in->data, state->counts, places,
                in->type, state->comm);
}

#define CALLS                                                                                      \
  .connect = connect_comm, .post = transport_skip, .start = transport_skip,                        \
  .finish = transport_skip, .close = close_comm
const TransportOps alltoall_transport = {CALLS, .receive = alltoall},
                   dense_alltoallv_transport = {CALLS, .receive = alltoallv};
