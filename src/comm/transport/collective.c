/* One collective call for all the messages, one to a peer: MPI_Alltoallv over all ranks, or
 * MPI_Ineighbor_alltoallv on a distributed graph of the peers. */
#include "comm/transport/transport.h"

#include <string.h>

/* One direction of a call, in doubles. `displacements` lies in the allocation of `counts`. */
typedef struct {
  void *data;
  int *counts, *displacements;
} CallSide;

typedef struct {
  int *ranks;
  int count;
} Peers;

typedef struct {
  CallSide receives[2], sends[2]; /* by whether their messages are staged */
  /* For `neighbor` only. */
  MPI_Request requests[2];
  MPI_Comm graph;
  Peers sources, destinations;
} Calls;

/* With an entry for each rank, or on a graph for each message. */
static void describe(CallSide *side, const MessageList *messages, bool staged, const Comm *comm) {
  const bool by_rank = comm->config.transport == TRANSPORT_ALLTOALLV;
  const size_t count = by_rank ? (size_t)comm->ranks : messages->count;
  free(side->counts);
  *side = (CallSide){.counts = NEW(int, 2 * count)};
  side->displacements = side->counts + count;
  for (size_t i = 0; i < messages->count; i++) {
    const Message *message = &messages->items[i];
    if (message->staged != staged) continue;
    if (!side->data) side->data = message->wire.data;
    const size_t entry = by_rank ? (size_t)message->peer : i;
    side->counts[entry] = message->wire.count;
    side->displacements[entry] = (int)((double *)message->wire.data - (double *)side->data);
  }
  /* Libraries check that the two buffers are there and differ, even if nothing travels. */
  if (!side->data) side->data = side->counts;
}

static void connect_calls(Transport *transport) {
  Calls *calls = transport->state;
  if (!calls) {
    transport->state = calls = NEW(Calls, 1);
    calls->graph = MPI_COMM_NULL;
  }
  for (int staged = 0; staged < 2; staged++) {
    if (!transport_may_carry(transport, staged)) continue;
    describe(&calls->receives[staged], transport->receives, staged, transport->comm);
    describe(&calls->sends[staged], transport->sends, staged, transport->comm);
  }
}

static void close_calls(Transport *transport) {
  Calls *calls = transport->state;
  if (!calls) return;
  if (calls->graph != MPI_COMM_NULL) MPI_Comm_free(&calls->graph);
  for (int staged = 0; staged < 2; staged++) {
    free(calls->receives[staged].counts);
    free(calls->sends[staged].counts);
  }
  free(calls->sources.ranks);
  free(calls->destinations.ranks);
  free(calls);
}

/* The blocking call, which is the one that libraries tune. It is made once the same-rank copies are
 * queued, so that a GPU runs them meanwhile. */
static void call_all_ranks(Transport *transport) {
  const Calls *calls = transport->state;
  for (int staged = 0; staged < 2; staged++) {
    if (!transport_may_carry(transport, staged)) continue;
    const CallSide *out = &calls->sends[staged], *in = &calls->receives[staged];
    transport_await_all(transport);
    perf_count(transport->comm->perf, COUNT_COLLECTIVES, 1);
    MPI_Alltoallv(out->data, out->counts, out->displacements, MPI_DOUBLE, in->data, in->counts,
                  in->displacements, MPI_DOUBLE, transport->mpi);
  }
}

const TransportOps alltoallv_transport = {.int_displacements = true,
                                          .connect = connect_calls,
                                          .post = transport_fence,
                                          .start = transport_skip,
                                          .receive = call_all_ranks,
                                          .finish = transport_fence,
                                          .close = close_calls};

/* Returns whether they are as they were. */
static bool update_peers(Peers *peers, const MessageList *messages) {
  const Peers now = {NEW(int, messages->count), (int)messages->count};
  for (int i = 0; i < now.count; i++) now.ranks[i] = messages->items[i].peer;
  const bool same = peers->ranks && peers->count == now.count &&
                    memcmp(peers->ranks, now.ranks, messages->count * sizeof(int)) == 0;
  free(peers->ranks);
  *peers = now;
  return same;
}

static void connect_graph(Transport *transport) {
  connect_calls(transport);
  Calls *calls = transport->state;
  Peers *in = &calls->sources, *out = &calls->destinations;
  bool same = update_peers(in, transport->receives);
  same &= update_peers(out, transport->sends);
  if (!transport_must_renew(transport, same)) return;
  /* Equal weights, as compilers take MPI_UNWEIGHTED for an array that is too short. */
  const int most = GREATER(in->count, out->count);
  int *weights = NEW(int, most);
  for (int i = 0; i < most; i++) weights[i] = 1;
  if (calls->graph != MPI_COMM_NULL) MPI_Comm_free(&calls->graph);
  COLLECTIVE(transport->comm->perf, MPI_Dist_graph_create_adjacent(
                                        transport->mpi, in->count, in->ranks, weights, out->count,
                                        out->ranks, weights, MPI_INFO_NULL, 0, &calls->graph));
  free(weights);
}

static void start_on_graph(Transport *transport) {
  Calls *calls = transport->state;
  for (int staged = 0; staged < 2; staged++) {
    if (!transport_may_carry(transport, staged)) continue;
    const CallSide *out = &calls->sends[staged], *in = &calls->receives[staged];
    perf_count(transport->comm->perf, COUNT_COLLECTIVES, 1);
    MPI_Ineighbor_alltoallv(out->data, out->counts, out->displacements, MPI_DOUBLE, in->data,
                            in->counts, in->displacements, MPI_DOUBLE, calls->graph,
                            &calls->requests[staged]);
    perf_hold_requests(transport->comm->perf, 1);
  }
}

static void wait_on_graph(Transport *transport) {
  Calls *calls = transport->state;
  for (int staged = 0; staged < 2; staged++) {
    if (!transport_may_carry(transport, staged)) continue;
    transport_await_all(transport);
    if (transport->comm->config.completion == COMPLETION_POLL)
      for (int done = 0; !done;) MPI_Test(&calls->requests[staged], &done, MPI_STATUS_IGNORE);
    else
      MPI_Wait(&calls->requests[staged], MPI_STATUS_IGNORE);
    perf_hold_requests(transport->comm->perf, -1);
  }
}

const TransportOps neighbor_transport = {.int_displacements = true,
                                         .connect = connect_graph,
                                         .post = transport_fence,
                                         .start = start_on_graph,
                                         .receive = wait_on_graph,
                                         .finish = transport_fence,
                                         .close = close_calls};
