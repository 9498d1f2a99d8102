/* A request for each message. `isend` makes them in each exchange; `persistent` makes them when the
 * messages change, and only starts them in an exchange. */
#include "comm/transport/transport.h"

/* Copies of the messages that the requests were made for. `isend` has no state. */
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

static void close_requests(Transport *transport) {
  Persistent *state = transport->state;
  if (!state) return;
  free_requests(transport, &state->receives);
  free_requests(transport, &state->sends);
  free(state);
}

/* The message to start `n`th. Parthenon shuffles them, so that the library must search its queues;
 * a prime multiplier for each side does the same. */
static Message *nth(const Transport *transport, bool sending, size_t n) {
  const MessageList *list = sending ? transport->sends : transport->receives;
  const size_t shuffled = n * (sending ? 2654435761U : 2246822519U) % list->count;
  return &list->items[transport->shuffled ? shuffled : n];
}

static bool is_persistent(const Transport *transport) { return transport->state; }

static void start_request(const Transport *transport, Message *message, bool sending) {
  const Wire *wire = &message->wire;
  if (is_persistent(transport))
    MPI_Start(&message->request);
  else if (sending)
    MPI_Isend(wire->data, wire->count, wire->type, message->peer, message->tag, transport->mpi,
              &message->request);
  else
    MPI_Irecv(wire->data, wire->count, wire->type, message->peer, message->tag, transport->mpi,
              &message->request);
  if (!is_persistent(transport)) perf_hold_requests(transport->comm->perf, 1);
}

static void post(Transport *transport) {
  for (size_t n = 0; n < transport->receives->count; n++) {
    transport_fence(transport);
    start_request(transport, nth(transport, false, n), false);
  }
}

static void start(Transport *transport) {
  for (size_t n = 0; n < transport->sends->count; n++)
    start_request(transport, nth(transport, true, n), true);
}

static void announce(const Transport *transport, const Message *message, size_t pending) {
  perf_await(transport->comm->perf, message->peer, message->tag, (int)pending);
}

/* Parthenon probes before each test, to make the library progress. */
static void poll_receives(const Transport *transport) {
  const MessageList *receives = transport->receives;
  size_t *pending = NEW(size_t, receives->count);
  for (size_t i = 0; i < receives->count; i++) pending[i] = i;
  for (size_t count = receives->count, announced = 0; count > 0;) {
    if (count != announced) announce(transport, &receives->items[pending[0]], count);
    announced = count;
    count = 0;
    for (size_t i = 0; i < announced; i++) {
      int flag = 0;
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, transport->mpi, &flag, MPI_STATUS_IGNORE);
      MPI_Test(&receives->items[pending[i]].request, &flag, MPI_STATUS_IGNORE);
      if (!flag) pending[count++] = pending[i];
    }
  }
  free(pending);
}

/* One at a time, so that the watchdog can name the message that never completes. */
static void wait_for(const Transport *transport, const MessageList *messages, size_t i) {
  announce(transport, &messages->items[i], messages->count - i);
  MPI_Wait(&messages->items[i].request, MPI_STATUS_IGNORE);
}

static void receive(Transport *transport) {
  const MessageList *receives = transport->receives;
  if (transport->comm->config.completion == COMPLETION_POLL)
    poll_receives(transport);
  else
    for (size_t i = 0; i < receives->count; i++) wait_for(transport, receives, i);
  if (!is_persistent(transport))
    perf_hold_requests(transport->comm->perf, -(int64_t)receives->count);
}

static void finish(Transport *transport) {
  const MessageList *sends = transport->sends;
  for (size_t i = 0; i < sends->count; i++) {
    transport_fence(transport);
    wait_for(transport, sends, i);
  }
  if (!is_persistent(transport)) perf_hold_requests(transport->comm->perf, -(int64_t)sends->count);
}

#define EXCHANGE                                                                                   \
  .two_sided = true, .post = post, .start = start, .receive = receive, .finish = finish
const TransportOps persistent_transport = {EXCHANGE, .connect = connect_requests,
                                           .close = close_requests};
const TransportOps isend_transport = {EXCHANGE, .connect = transport_skip, .close = transport_skip};
