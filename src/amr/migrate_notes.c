/* The derefinement counters of blocks that change rank. They live on the host, so they travel
 * apart from the cells, in one message for each peer. */
#include "amr/migrate.h"

/* The blocks on one side of the move that change rank but not level, in gid order. */
typedef struct {
  int *blocks, *peers, *values;
  int count;
  ARRAY(MPI_Request) requests;
} Movers;

static Movers find_movers(const Holding *own, const Counterpart *matches, const Holding *other) {
  Movers movers = {.blocks = NEW(int, own->placement.count),
                   .peers = NEW(int, own->placement.count),
                   .values = NEW(int, own->placement.count)};
  for (int b = 0; b < own->placement.count; b++) {
    if (matches[b].count == 0 || matches[b].level_step != 0 || matches[b].any_local) continue;
    movers.blocks[movers.count] = b;
    movers.peers[movers.count] = placement_owner(&other->placement, matches[b].gid);
    movers.values[movers.count++] = own->notes[b].calm_cycles;
  }
  return movers;
}

static void start_messages(const Comm *comm, Movers *movers, bool sending) {
  for (int first = 0, end = 0; first < movers->count; first = end) {
    const int peer = movers->peers[first];
    while (end < movers->count && movers->peers[end] == peer) end++;
    ARRAY_PUSH(&movers->requests, MPI_REQUEST_NULL);
    MPI_Request *request = &movers->requests.items[movers->requests.count - 1];
    if (sending) {
      MPI_Isend(&movers->values[first], end - first, MPI_INT, peer, 0, comm->mpi, request);
      perf_count(comm->perf, COUNT_MESSAGES_SENT, 1);
      perf_count(comm->perf, COUNT_BYTES_SENT, (end - first) * (int64_t)sizeof(int));
    } else {
      MPI_Irecv(&movers->values[first], end - first, MPI_INT, peer, 0, comm->mpi, request);
    }
    gauge_add(&comm->perf->requests, 1);
  }
}

static void complete_messages(const Comm *comm, Movers *movers) {
  const int *peer = movers->peers;
  for (size_t i = 0; i < movers->requests.count; i++) {
    const int awaited = *peer;
    perf_await(comm->perf, awaited, 0, (int)(movers->requests.count - i));
    MPI_Wait(&movers->requests.items[i], MPI_STATUS_IGNORE);
    gauge_add(&comm->perf->requests, -1);
    while (peer < movers->peers + movers->count && *peer == awaited) peer++;
  }
}

static void free_movers(Movers *movers) {
  free(movers->blocks);
  free(movers->peers);
  free(movers->values);
  free(movers->requests.items);
}

void migration_move_notes(const Migration *migration) {
  Movers arriving = find_movers(&migration->to, migration->sources, &migration->from);
  Movers leaving = find_movers(&migration->from, migration->successors, &migration->to);
  start_messages(migration->comm, &arriving, false);
  start_messages(migration->comm, &leaving, true);
  complete_messages(migration->comm, &arriving);
  complete_messages(migration->comm, &leaving);
  for (int i = 0; i < arriving.count; i++)
    migration->to.notes[arriving.blocks[i]].calm_cycles = arriving.values[i];
  free_movers(&arriving);
  free_movers(&leaving);
}
