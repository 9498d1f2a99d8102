#include "comm/transport/two_sided.h"

static void announce(const Transport *transport, const Message *message, size_t pending) {
  perf_await(transport->comm->perf, message->peer, message->tag, (int)pending);
}

/* Parthenon probes before each test, to make the library progress. */
static void poll_receives(const Transport *transport, MPI_Request *requests) {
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
      MPI_Test(&requests[pending[i]], &flag, MPI_STATUS_IGNORE);
      if (!flag) pending[count++] = pending[i];
    }
  }
  free(pending);
}

/* One at a time, so that the watchdog can name the message that never completes. */
static void wait_for(const Transport *transport, const MessageList *messages, size_t i,
                     MPI_Request *requests) {
  announce(transport, &messages->items[i], messages->count - i);
  MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

void two_sided_complete_receives(const Transport *transport, MPI_Request *requests) {
  if (transport->comm->config.completion == COMPLETION_POLL) {
    poll_receives(transport, requests);
    return;
  }
  for (size_t i = 0; i < transport->receives->count; i++)
    wait_for(transport, transport->receives, i, requests);
}

void two_sided_complete_sends(const Transport *transport, MPI_Request *requests) {
  for (size_t i = 0; i < transport->sends->count; i++) {
    transport_fence(transport);
    wait_for(transport, transport->sends, i, requests);
  }
}
