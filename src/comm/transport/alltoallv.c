/* MPI_Alltoallv over all ranks: the blocking call, which is the one that libraries tune. It is made
 * once the same-rank copies are queued, so that a GPU runs them meanwhile. The state is a call for
 * the messages that are not staged, and one for those that are. */
#include "comm/transport/collective.h"

static void connect_calls(Transport *transport) {
  if (!transport->state) transport->state = NEW(CollectiveCall, 2);
  CollectiveCall *calls = transport->state;
  for (int staged = 0; staged < 2; staged++)
    if (transport_may_carry(transport, staged))
      collective_describe(&calls[staged], transport, staged, true);
}

static void start(Transport *transport) { (void)transport; }

static void receive(Transport *transport) {
  const CollectiveCall *calls = transport->state;
  for (int staged = 0; staged < 2; staged++) {
    if (!transport_may_carry(transport, staged)) continue;
    const Slots *out = &calls[staged].sends, *in = &calls[staged].receives;
    transport_await_all(transport);
    MPI_Alltoallv(out->data, out->counts, out->displacements, MPI_DOUBLE, in->data, in->counts,
                  in->displacements, MPI_DOUBLE, transport->mpi);
  }
}

static void close_calls(Transport *transport) {
  CollectiveCall *calls = transport->state;
  for (int staged = 0; calls && staged < 2; staged++) collective_free(&calls[staged]);
  free(calls);
}

const TransportOps alltoallv_transport = {.one_buffer = true,
                                          .int_displacements = true,
                                          .connect = connect_calls,
                                          .post = transport_fence_step,
                                          .start = start,
                                          .receive = receive,
                                          .finish = transport_fence_step,
                                          .close = close_calls};
