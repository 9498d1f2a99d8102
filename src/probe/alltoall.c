/* The state is the communicator: all that MPI 3 lets a collective call keep from one use to the
 * next. */
#include "probe/benchmark.h"

static void close_comm(Transport *transport) {
  if (transport->state) MPI_Comm_free(transport->state);
  free(transport->state);
}

static void connect_comm(Transport *transport) {
  close_comm(transport);
  transport->state = NEW(MPI_Comm, 1);
  MPI_Comm_dup(transport->mpi, transport->state);
}

static void idle(Transport *transport) { (void)transport; }

static void receive(Transport *transport) {
  const Wire *out = &transport->sends->items->wire, *in = &transport->receives->items->wire;
  MPI_Alltoall(out->data, out->count, out->type, in->data, in->count, in->type,
               *(MPI_Comm *)transport->state);
}

const TransportOps alltoall_transport = {.one_buffer = true,
                                         .connect = connect_comm,
                                         .post = idle,
                                         .start = idle,
                                         .receive = receive,
                                         .finish = idle,
                                         .close = close_comm};
