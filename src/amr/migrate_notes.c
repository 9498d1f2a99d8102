/* The derefinement counters of blocks that change rank. They live on the host, so they travel
 * apart from the cells, in one message for each peer. */
#include "amr/migrate.h"

typedef struct {
  int peer, local;
} Mover;

static int compare_movers(const void *a, const void *b) {
  const Mover *first = a, *second = b;
  return first->peer != second->peer ? first->peer - second->peer : first->local - second->local;
}

/* The blocks on one side of the move that change rank but not level, by peer and then gid. */
typedef struct {
  Mover *blocks;
  int *values;
  int count;
  ARRAY(MPI_Request) requests;
} Movers;

static Movers find_movers(const LocalMesh *own, const Counterpart *matches,
                          const LocalMesh *other) {
  Movers movers = {.blocks = NEW(Mover, own->placement.count),
                   .values = NEW(int, own->placement.count)};
  for (int b = 0; b < own->placement.count; b++) {
    if (matches[b].count == 0 || matches[b].level_step != 0 || matches[b].any_local) continue;
    movers.blocks[movers.count++] = (Mover){placement_owner(&other->placement, matches[b].gid), b};
  }
  if (!placement_is_runs(&other->placement))
    qsort(movers.blocks, (size_t)movers.count, sizeof *movers.blocks, compare_movers);
  for (int i = 0; i < movers.count; i++)
    movers.values[i] = own->amr[movers.blocks[i].local].derefine_count;
  return movers;
}

static void start_messages(const Comm *comm, Movers *movers, bool sending) {
  for (int first = 0, end = 0; first < movers->count; first = end) {
    const int peer = movers->blocks[first].peer;
    while (end < movers->count && movers->blocks[end].peer == peer) end++;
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
  const Mover *next = movers->blocks;
  for (size_t i = 0; i < movers->requests.count; i++) {
    const int awaited = next->peer;
    perf_await(comm->perf, awaited, 0, (int)(movers->requests.count - i));
    MPI_Wait(&movers->requests.items[i], MPI_STATUS_IGNORE);
    gauge_add(&comm->perf->requests, -1);
    while (next < movers->blocks + movers->count && next->peer == awaited) next++;
  }
}

static void free_movers(Movers *movers) {
  free(movers->blocks);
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
    migration->to.amr[arriving.blocks[i].local].derefine_count = arriving.values[i];
  free_movers(&arriving);
  free_movers(&leaving);
}
