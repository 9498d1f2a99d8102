/* MPI_Irecv and MPI_Isend for each exchange. The state is their requests, receives first. */
#include "comm/transport/transport.h"

static MPI_Request *send_requests(const Transport *transport) {
  return (MPI_Request *)transport->state + transport->receives->count;
}

static void connect_requests(Transport *transport) {
  free(transport->state);
  transport->state = NEW(MPI_Request, transport->receives->count + transport->sends->count);
}

static void post(Transport *transport) {
  MPI_Request *requests = transport->state;
  for (size_t n = 0; n < transport->receives->count; n++) {
    const size_t i = transport_nth(transport, false, n);
    const Message *message = &transport->receives->items[i];
    transport_fence(transport);
    MPI_Irecv(message->wire.data, message->wire.count, message->wire.type, message->peer,
              message->tag, transport->mpi, &requests[i]);
  }
  gauge_add(&transport->comm->perf->requests, (int64_t)transport->receives->count);
}

static void start(Transport *transport) {
  MPI_Request *requests = send_requests(transport);
  for (size_t n = 0; n < transport->sends->count; n++) {
    const size_t i = transport_nth(transport, true, n);
    const Message *message = &transport->sends->items[i];
    MPI_Isend(message->wire.data, message->wire.count, message->wire.type, message->peer,
              message->tag, transport->mpi, &requests[i]);
  }
  gauge_add(&transport->comm->perf->requests, (int64_t)transport->sends->count);
}

static void receive(Transport *transport) {
  transport_complete_receives(transport, transport->state);
  gauge_add(&transport->comm->perf->requests, -(int64_t)transport->receives->count);
}

static void finish(Transport *transport) {
  transport_complete_sends(transport, send_requests(transport));
  gauge_add(&transport->comm->perf->requests, -(int64_t)transport->sends->count);
}

static void close_requests(Transport *transport) { free(transport->state); }

const TransportOps isend_transport = {.tagged = true,
                                      .connect = connect_requests,
                                      .post = post,
                                      .start = start,
                                      .receive = receive,
                                      .finish = finish,
                                      .close = close_requests};
