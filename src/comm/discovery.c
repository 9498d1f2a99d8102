#include "comm/discovery.h"

/* The doubles that travel to or from each rank. The caller frees them. */
static int64_t *doubles_by_peer(const MessageList *messages, int ranks) {
  int64_t *doubles = NEW(int64_t, ranks);
  for (size_t i = 0; i < messages->count; i++)
    doubles[messages->items[i].peer] += (int64_t)messages->items[i].count;
  return doubles;
}

void discover_partners(const Transport *transport, MPI_Comm mpi) {
  const Comm *comm = transport->comm;
  int64_t *outgoing = doubles_by_peer(transport->sends, comm->ranks);
  int *senders = NEW(int, comm->ranks); /* to each rank */
  for (int rank = 0; rank < comm->ranks; rank++) senders[rank] = outgoing[rank] > 0;
  COLLECTIVE(comm->perf, MPI_Allreduce(MPI_IN_PLACE, senders, comm->ranks, MPI_INT, MPI_SUM, mpi));

  MPI_Request *requests = NEW(MPI_Request, transport->sends->count);
  int sent = 0;
  for (int rank = 0; rank < comm->ranks; rank++)
    if (outgoing[rank] > 0)
      transport_send_ints(comm, &outgoing[rank], 1, rank, mpi, &requests[sent++]);
  perf_hold_requests(comm->perf, sent);
  int64_t *found = NEW(int64_t, comm->ranks);
  for (int i = 0; i < senders[comm->rank]; i++) {
    int64_t doubles = 0;
    MPI_Status status;
    perf_await_others(comm->perf);
    MPI_Recv(&doubles, 1, MPI_INT64_T, MPI_ANY_SOURCE, 0, mpi, &status);
    found[status.MPI_SOURCE] = doubles;
  }
  for (int i = 0; i < sent; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  perf_hold_requests(comm->perf, -sent);

  int64_t *planned = doubles_by_peer(transport->receives, comm->ranks);
  for (int rank = 0; rank < comm->ranks; rank++)
    if (found[rank] != planned[rank])
      error_set(comm->error, STATUS_FAILED,
                "discovery: rank %d offers rank %d %lld doubles, but the mesh calls for %lld", rank,
                comm->rank, (long long)found[rank], (long long)planned[rank]);
  free(planned);
  free(found);
  free(requests);
  free(senders);
  free(outgoing);
}
