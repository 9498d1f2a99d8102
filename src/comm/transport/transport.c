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
