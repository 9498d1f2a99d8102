/* A distributed graph of the ranks that exchange messages, and MPI_Ineighbor_alltoallv on it. */
#include "comm/transport/collective.h"

#include <string.h>

typedef struct {
  int *ranks;
  int count;
} Peers;

typedef struct {
  MPI_Comm graph;
  Peers sources, destinations;
  Collective calls;
  MPI_Request requests[2]; /* by whether their messages are staged */
} Graph;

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

static void make_graph(const Transport *transport, Graph *state) {
  const Peers *in = &state->sources, *out = &state->destinations;
  /* Equal weights, as compilers take MPI_UNWEIGHTED for an array that is too short. */
  const int most = GREATER(in->count, out->count);
  int *weights = NEW(int, most);
  for (int i = 0; i < most; i++) weights[i] = 1;
  if (state->graph != MPI_COMM_NULL) MPI_Comm_free(&state->graph);
  COLLECTIVE(transport->comm->perf, MPI_Dist_graph_create_adjacent(
                                        transport->mpi, in->count, in->ranks, weights, out->count,
                                        out->ranks, weights, MPI_INFO_NULL, 0, &state->graph));
  free(weights);
}

static void connect_graph(Transport *transport) {
  Graph *state = transport->state;
  if (!state) {
    transport->state = state = NEW(Graph, 1);
    state->graph = MPI_COMM_NULL;
  }
  bool same = update_peers(&state->sources, transport->receives);
  same &= update_peers(&state->destinations, transport->sends);
  if (transport_must_renew(transport, same)) make_graph(transport, state);
  collective_describe(&state->calls, transport, false);
}

static void start(Transport *transport) {
  Graph *state = transport->state;
  for (int staged = 0; staged < 2; staged++) {
    if (!transport_may_carry(transport, staged)) continue;
    const CallSide *out = &state->calls.sends[staged], *in = &state->calls.receives[staged];
    perf_count(transport->comm->perf, COUNT_COLLECTIVES, 1);
    MPI_Ineighbor_alltoallv(out->data, out->counts, out->displacements, MPI_DOUBLE, in->data,
                            in->counts, in->displacements, MPI_DOUBLE, state->graph,
                            &state->requests[staged]);
    perf_hold_requests(transport->comm->perf, 1);
  }
}

static void receive(Transport *transport) {
  Graph *state = transport->state;
  for (int staged = 0; staged < 2; staged++) {
    if (!transport_may_carry(transport, staged)) continue;
    transport_await_all(transport);
    if (transport->comm->config.completion == COMPLETION_POLL)
      for (int done = 0; !done;) MPI_Test(&state->requests[staged], &done, MPI_STATUS_IGNORE);
    else
      MPI_Wait(&state->requests[staged], MPI_STATUS_IGNORE);
    perf_hold_requests(transport->comm->perf, -1);
  }
}

static void close_graph(Transport *transport) {
  Graph *state = transport->state;
  if (!state) return;
  MPI_Comm_free(&state->graph);
  collective_free(&state->calls);
  free(state->sources.ranks);
  free(state->destinations.ranks);
  free(state);
}

const TransportOps neighbor_transport = {.one_buffer = true,
                                         .int_displacements = true,
                                         .connect = connect_graph,
                                         .post = transport_fence,
                                         .start = start,
                                         .receive = receive,
                                         .finish = transport_fence,
                                         .close = close_graph};
