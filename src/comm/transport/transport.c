#include "comm/transport/transport.h"

const TransportOps *transport_ops(const Comm *comm, bool one_off) {
  static const TransportOps *const transports[] = {
      [TRANSPORT_PERSISTENT] = &persistent_transport,
      [TRANSPORT_ISEND] = &isend_transport,
      [TRANSPORT_ALLTOALLV] = &alltoallv_transport,
      [TRANSPORT_NEIGHBOR] = &neighbor_transport,
      [TRANSPORT_RMA] = &rma_transport,
  };
  const bool lone_window = comm_lacks_window(&comm->config, comm->ranks);
  return transports[one_off || lone_window ? TRANSPORT_ISEND : comm->config.transport];
}

void transport_fence(Transport *transport) {
  if (transport->comm->config.fences == FENCES_ALWAYS) device_sync(transport->comm->device);
}

bool transport_may_carry(const Transport *transport, bool staged) {
  const CommConfig *config = &transport->comm->config;
  return config->memory == COMM_MEMORY_HOST ? staged : !staged || config->stage_below > 0;
}

void transport_await_all(const Transport *transport) {
  const MessageList *receives = transport->receives;
  for (size_t i = 0; i < receives->count; i++) {
    const Message *message = &receives->items[i];
    if (message->peer == transport->comm->rank) continue;
    perf_await(transport->comm->perf, message->peer, AWAIT_ANY, (int)receives->count);
    return;
  }
  perf_await_others(transport->comm->perf);
}

void transport_send_ints(const Comm *comm, const int64_t *values, size_t count, int peer,
                         MPI_Comm mpi, MPI_Request *request) {
  MPI_Isend(values, (int)count, MPI_INT64_T, peer, 0, mpi, request);
  perf_count(comm->perf, COUNT_MESSAGES_SENT, 1);
  perf_count(comm->perf, COUNT_BYTES_SENT, (int64_t)(count * sizeof *values));
}

bool transport_must_renew(const Transport *transport, bool fits) {
  if (transport->comm->config.requests == REQUESTS_RECREATE) return true;
  int renew = !fits;
  COLLECTIVE(transport->comm->perf,
             MPI_Allreduce(MPI_IN_PLACE, &renew, 1, MPI_INT, MPI_LOR, transport->mpi));
  return renew;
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

void transport_complete_receives(Transport *transport) {
  if (transport->comm->config.completion == COMPLETION_POLL)
    poll_receives(transport);
  else
    for (size_t i = 0; i < transport->receives->count; i++)
      wait_for(transport, transport->receives, i);
}

void transport_complete_sends(Transport *transport) {
  for (size_t i = 0; i < transport->sends->count; i++) {
    transport_fence(transport);
    wait_for(transport, transport->sends, i);
  }
}
