/* MPI_Alltoallv over all ranks: the blocking call, which is the one that libraries tune. It is made
 * once the same-rank copies are queued, so that a GPU runs them meanwhile. */
#include "comm/transport/collective.h"

static void connect_calls(Transport *transport) {
  if (!transport->state) transport->state = NEW(Collective, 1);
  collective_describe(transport->state, transport, true);
}

static void receive(Transport *transport) {
  const Collective *calls = transport->state;
  for (int staged = 0; staged < 2; staged++) {
    if (!transport_may_carry(transport, staged)) continue;
    const CallSide *out = &calls->sends[staged], *in = &calls->receives[staged];
    transport_await_all(transport);
    perf_count(transport->comm->perf, COUNT_COLLECTIVES, 1);
    MPI_Alltoallv(out->data, out->counts, out->displacements, MPI_DOUBLE, in->data, in->counts,
                  in->displacements, MPI_DOUBLE, transport->mpi);
  }
}

static void close_calls(Transport *transport) {
  if (transport->state) collective_free(transport->state);
  free(transport->state);
}

const TransportOps alltoallv_transport = {.one_buffer = true,
                                          .int_displacements = true,
                                          .connect = connect_calls,
                                          .post = transport_fence,
                                          .start = transport_skip,
                                          .receive = receive,
                                          .finish = transport_fence,
                                          .close = close_calls};
