/* The communicator is all that MPI 3 lets a collective call keep from one use to the next. */
#include "probe/benchmark.h"

typedef struct {
  MPI_Comm comm;
  int *counts, *places; /* of MPI_Alltoallv, in both directions */
} State;

static void close_comm(Transport *transport) {
  State *state = transport->state;
  if (!state) return;
  MPI_Comm_free(&state->comm);
  free(state->counts);
  free(state->places);
  free(state);
}

static void connect_comm(Transport *transport) {
  close_comm(transport);
  State *state = transport->state = NEW(State, 1);
  MPI_Comm_dup(transport->mpi, &state->comm);
}

static void connect_with_counts(Transport *transport) {
  connect_comm(transport);
  State *state = transport->state;
  state->counts = NEW(int, transport->comm->ranks);
  state->places = NEW(int, transport->comm->ranks);
  for (int peer = 0; peer < transport->comm->ranks; peer++) {
    state->counts[peer] = transport->sends->items->wire.count;
    state->places[peer] = peer * state->counts[peer];
  }
}

static void idle(Transport *transport) { (void)transport; }

static void receive(Transport *transport) {
  const State *state = transport->state;
  const Wire *out = &transport->sends->items->wire, *in = &transport->receives->items->wire;
  if (state->counts)
    MPI_Alltoallv(out->data, state->counts, state->places, out->type, in->data, state->counts,
                  state->places, in->type, state->comm);
  else
    MPI_Alltoall(out->data, out->count, out->type, in->data, in->count, in->type, state->comm);
}

const TransportOps alltoall_transport = {.one_buffer = true,
                                         .connect = connect_comm,
                                         .post = idle,
                                         .start = idle,
                                         .receive = receive,
                                         .finish = idle,
                                         .close = close_comm};

const TransportOps dense_alltoallv_transport = {.one_buffer = true,
                                                .connect = connect_with_counts,
                                                .post = idle,
                                                .start = idle,
                                                .receive = receive,
                                                .finish = idle,
                                                .close = close_comm};
