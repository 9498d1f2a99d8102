/* MPI_Send_init and MPI_Recv_init when the messages change, and MPI_Start for each exchange. */
#include "comm/transport/transport.h"

/* Copies of the messages that the requests were made for. */
typedef struct {
  MessageList receives, sends;
} Persistent;

/* A receive offers all its room, so that it outlasts a change of the message's size. */
static int request_count(const Message *message, bool sending) {
  return sending ? message->wire.count : message->wire.room;
}

static bool comes_before(const Message *a, const Message *b) {
  return a->peer < b->peer || (a->peer == b->peer && a->tag < b->tag);
}

/* The former buffers still exist, so equal addresses lie in the same allocation. */
static bool is_same_request(const Message *a, const Message *b, bool sending) {
  return a->peer == b->peer && a->tag == b->tag && a->wire.data == b->wire.data &&
         a->wire.type == b->wire.type && request_count(a, sending) == request_count(b, sending);
}

static void free_requests(const Transport *transport, MessageList *made) {
  for (size_t i = 0; i < made->count; i++) {
    if (made->items[i].request == MPI_REQUEST_NULL) continue;
    MPI_Request_free(&made->items[i].request);
    perf_hold_requests(transport->comm->perf, -1);
  }
  free(made->items);
  *made = (MessageList){0};
}

static void make_request(const Transport *transport, Message *message, bool sending) {
  const int count = request_count(message, sending);
  if (sending)
    MPI_Send_init(message->wire.data, count, message->wire.type, message->peer, message->tag,
                  transport->mpi, &message->request);
  else
    MPI_Recv_init(message->wire.data, count, message->wire.type, message->peer, message->tag,
                  transport->mpi, &message->request);
  perf_count(transport->comm->perf, COUNT_REQUESTS_CREATED, 1);
  perf_hold_requests(transport->comm->perf, 1);
}

static void connect_side(const Transport *transport, const MessageList *messages, bool sending,
                         MessageList *made) {
  const size_t reusable = transport->comm->config.requests == REQUESTS_REUSE ? made->count : 0;
  for (size_t i = 0, old = 0; i < messages->count; i++) {
    Message *message = &messages->items[i];
    message->request = MPI_REQUEST_NULL;
    while (old < reusable && comes_before(&made->items[old], message)) old++;
    if (old == reusable || !is_same_request(&made->items[old], message, sending)) continue;
    message->request = made->items[old].request;
    made->items[old].request = MPI_REQUEST_NULL;
  }
  free_requests(transport, made);
  for (size_t i = 0; i < messages->count; i++) {
    Message *message = &messages->items[i];
    if (message->request == MPI_REQUEST_NULL) make_request(transport, message, sending);
    ARRAY_PUSH(made, *message);
  }
}

static void connect_requests(Transport *transport) {
  if (!transport->state) transport->state = NEW(Persistent, 1);
  Persistent *state = transport->state;
  connect_side(transport, transport->receives, false, &state->receives);
  connect_side(transport, transport->sends, true, &state->sends);
}

static void post(Transport *transport) {
  for (size_t n = 0; n < transport->receives->count; n++) {
    transport_fence(transport);
    MPI_Start(&transport_nth(transport, false, n)->request);
  }
}

static void start(Transport *transport) {
  for (size_t n = 0; n < transport->sends->count; n++)
    MPI_Start(&transport_nth(transport, true, n)->request);
}

static void close_requests(Transport *transport) {
  Persistent *state = transport->state;
  if (!state) return;
  free_requests(transport, &state->receives);
  free_requests(transport, &state->sends);
  free(state);
}

const TransportOps persistent_transport = {.two_sided = true,
                                           .connect = connect_requests,
                                           .post = post,
                                           .start = start,
                                           .receive = transport_complete_receives,
                                           .finish = transport_complete_sends,
                                           .close = close_requests};
