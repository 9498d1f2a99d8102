/* MPI_Send_init and MPI_Recv_init when the messages change, and MPI_Start for each exchange. */
#include "comm/transport/transport.h"

/* What a request was made for. */
typedef struct {
  int peer, tag;
  int64_t buffer;
  const void *data;
  MPI_Datatype type;
  int count;
} Signature;

typedef struct {
  Signature *signatures;
  MPI_Request *requests;
  size_t count;
} Requests;

typedef struct {
  Requests receives, sends;
} Persistent;

static bool comes_before(const Signature *a, const Signature *b) {
  return a->peer < b->peer || (a->peer == b->peer && a->tag < b->tag);
}

static bool same_signature(const Signature *a, const Signature *b) {
  return a->peer == b->peer && a->tag == b->tag && a->buffer == b->buffer && a->data == b->data &&
         a->type == b->type && a->count == b->count;
}

static void free_side(const Transport *transport, Requests *side) {
  for (size_t i = 0; i < side->count; i++) {
    if (side->requests[i] == MPI_REQUEST_NULL) continue;
    MPI_Request_free(&side->requests[i]);
    gauge_add(&transport->comm->perf->requests, -1);
  }
  free(side->signatures);
  free(side->requests);
}

static void take_over_requests(Requests *side, Requests *old) {
  for (size_t i = 0, j = 0; i < side->count; i++) {
    while (j < old->count && comes_before(&old->signatures[j], &side->signatures[i])) j++;
    if (j == old->count || !same_signature(&old->signatures[j], &side->signatures[i])) continue;
    side->requests[i] = old->requests[j];
    old->requests[j] = MPI_REQUEST_NULL;
  }
}

static void connect_side(const Transport *transport, const MessageList *messages, bool sending,
                         Requests *old) {
  Requests side = {NEW(Signature, messages->count), NEW(MPI_Request, messages->count),
                   messages->count};
  for (size_t i = 0; i < side.count; i++) {
    const Message *message = &messages->items[i];
    side.signatures[i] = (Signature){
        message->peer,      message->tag,       message->buffer ? message->buffer->id : -1,
        message->wire.data, message->wire.type, sending ? message->wire.count : message->wire.room};
    side.requests[i] = MPI_REQUEST_NULL;
  }
  if (transport->comm->config.requests == REQUESTS_REUSE) take_over_requests(&side, old);
  free_side(transport, old);
  for (size_t i = 0; i < side.count; i++) {
    if (side.requests[i] != MPI_REQUEST_NULL) continue;
    const Message *message = &messages->items[i];
    const int count = side.signatures[i].count;
    if (sending)
      MPI_Send_init(message->wire.data, count, message->wire.type, message->peer, message->tag,
                    transport->mpi, &side.requests[i]);
    else
      MPI_Recv_init(message->wire.data, count, message->wire.type, message->peer, message->tag,
                    transport->mpi, &side.requests[i]);
    perf_count(transport->comm->perf, COUNT_REQUESTS_CREATED, 1);
    gauge_add(&transport->comm->perf->requests, 1);
  }
  *old = side;
}

static void connect_requests(Transport *transport) {
  if (!transport->state) transport->state = NEW(Persistent, 1);
  Persistent *state = transport->state;
  connect_side(transport, transport->receives, false, &state->receives);
  connect_side(transport, transport->sends, true, &state->sends);
}

static void post(Transport *transport) {
  const Requests *side = &((Persistent *)transport->state)->receives;
  for (size_t i = 0; i < side->count; i++) {
    transport_fence(transport);
    MPI_Start(&side->requests[transport_nth(transport, false, i)]);
  }
}

static void start(Transport *transport) {
  const Requests *side = &((Persistent *)transport->state)->sends;
  for (size_t i = 0; i < side->count; i++)
    MPI_Start(&side->requests[transport_nth(transport, true, i)]);
}

static void receive(Transport *transport) {
  transport_complete_receives(transport, ((Persistent *)transport->state)->receives.requests);
}

static void finish(Transport *transport) {
  transport_complete_sends(transport, ((Persistent *)transport->state)->sends.requests);
}

static void close_requests(Transport *transport) {
  Persistent *state = transport->state;
  if (!state) return;
  free_side(transport, &state->receives);
  free_side(transport, &state->sends);
  free(state);
}

const TransportOps persistent_transport = {.tagged = true,
                                           .connect = connect_requests,
                                           .post = post,
                                           .start = start,
                                           .receive = receive,
                                           .finish = finish,
                                           .close = close_requests};
