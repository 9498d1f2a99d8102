/* MPI_Irecv and MPI_Isend for each exchange. */
#include "comm/transport/transport.h"

static void post(Transport *transport) {
  for (size_t n = 0; n < transport->receives->count; n++) {
    Message *message = transport_nth(transport, false, n);
    transport_fence(transport);
    MPI_Irecv(message->wire.data, message->wire.count, message->wire.type, message->peer,
              message->tag, transport->mpi, &message->request);
  }
  perf_hold_requests(transport->comm->perf, (int64_t)transport->receives->count);
}

static void start(Transport *transport) {
  for (size_t n = 0; n < transport->sends->count; n++) {
    Message *message = transport_nth(transport, true, n);
    MPI_Isend(message->wire.data, message->wire.count, message->wire.type, message->peer,
              message->tag, transport->mpi, &message->request);
  }
  perf_hold_requests(transport->comm->perf, (int64_t)transport->sends->count);
}

static void receive(Transport *transport) {
  transport_complete_receives(transport);
  perf_hold_requests(transport->comm->perf, -(int64_t)transport->receives->count);
}

static void finish(Transport *transport) {
  transport_complete_sends(transport);
  perf_hold_requests(transport->comm->perf, -(int64_t)transport->sends->count);
}

const TransportOps isend_transport = {.two_sided = true,
                                      .connect = transport_skip,
                                      .post = post,
                                      .start = start,
                                      .receive = receive,
                                      .finish = finish,
                                      .close = transport_skip};
