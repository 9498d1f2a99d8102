#include "amr/census.h"

#include "base/clock.h"
#include "bvals/flux.h"
#include "bvals/link.h"

#include <math.h>

/* One rank's traffic of one kind: ghosts or fluxes. */
typedef struct {
  double pieces, peers, cells_sent, cells_received;
  int *last_sender; /* by peer: the last rank that sent to it */
} Traffic;

typedef struct {
  const BlockShape *shape;
  const CommConfig *config;
  Placement placement;
  Traffic ghosts, fluxes;
  double flux_cells;
  bool corrects_fluxes;
} Tally;

static void count_send(const Tally *tally, Traffic *traffic, int peer, size_t cells) {
  traffic->pieces++;
  traffic->cells_sent += (double)cells;
  traffic->peers += traffic->last_sender[peer] != tally->placement.rank + 1;
  traffic->last_sender[peer] = tally->placement.rank + 1;
}

static void count_neighbor(Tally *tally, const Neighbor *neighbor, bool own) {
  const Layout *layout = &tally->shape->fine;
  const bool jump = neighbor->level_step != 0 && direction_order(neighbor->offset) == 1;
  int size[3];
  const size_t face = jump ? flux_restricted_face(layout, face_normal(neighbor->offset), size) : 0;
  /* The fine side saves a whole face; the coarse side two faces, a part for each neighbour. */
  tally->flux_cells += (double)(neighbor->level_step < 0 ? face << (layout->ndim - 1) : 2 * face);
  if (own && tally->config->self == SELF_COPY) return;

  const int peer = placement_owner(&tally->placement, neighbor->gid);
  const Neighbor self = neighbor_reversed(neighbor, 0);
  const Link in = ghost_link(tally->shape, neighbor), out = ghost_link(tally->shape, &self);
  count_send(tally, &tally->ghosts, peer, box_cells(out.size));
  tally->ghosts.cells_received += (double)box_cells(in.size);
  if (!tally->corrects_fluxes) return;
  if (jump && neighbor->level_step < 0) count_send(tally, &tally->fluxes, peer, face);
  if (jump && neighbor->level_step > 0) tally->fluxes.cells_received += (double)face;
}

static void count_rank(const Mesh *mesh, Tally *tally, double figures[CENSUS_FIGURES]) {
  const int blocks = tally->placement.count;
  tally->ghosts = (Traffic){.last_sender = tally->ghosts.last_sender};
  tally->fluxes = (Traffic){.last_sender = tally->fluxes.last_sender};
  tally->flux_cells = 0;
  for (int b = 0; b < blocks; b++) {
    Neighbor neighbors[MAX_NEIGHBORS];
    const int count = mesh_neighbors(mesh, placement_gid(&tally->placement, b), neighbors);
    for (const Neighbor *neighbor = neighbors; neighbor < neighbors + count; neighbor++)
      count_neighbor(tally, neighbor, placement_local(&tally->placement, neighbor->gid) >= 0);
  }
  const Traffic *ghosts = &tally->ghosts, *fluxes = &tally->fluxes;
  const double cell_bytes = (double)tally->shape->fine.nvar * sizeof(double);
  const double sent = ghosts->cells_sent + fluxes->cells_sent;
  double buffer_cells = sent + ghosts->cells_received + fluxes->cells_received;
  if (tally->config->buffers == BUFFERS_PER_BLOCK) {
    const bool refined = mesh->domain->max_level > 0;
    buffer_cells = (double)blocks * (double)(ghost_cells_bound(tally->shape, refined) +
                                             (refined && tally->corrects_fluxes) *
                                                 flux_cells_bound(&tally->shape->fine));
  }
  figures[CENSUS_BLOCKS] = blocks;
  figures[CENSUS_PEERS] = ghosts->peers;
  figures[CENSUS_MESSAGES] = tally->config->messages == MESSAGES_PER_RANK
                                 ? ghosts->peers + fluxes->peers
                                 : ghosts->pieces + fluxes->pieces;
  figures[CENSUS_BYTES] = sent * cell_bytes;
  figures[CENSUS_MEMORY] = (double)blocks * (double)tally->shape->bytes +
                           (buffer_cells + tally->flux_cells) * cell_bytes +
                           (double)mesh->count * sizeof(BlockKey);
}

static void count_ranks(const CensusSetup *setup, const Mesh *mesh, const Placement *placement,
                        Census *census) {
  const int ranks = setup->ranks;
  Tally tally = {.shape = &setup->shape,
                 .corrects_fluxes = setup->corrects_fluxes,
                 .config = setup->comm,
                 .ghosts.last_sender = NEW(int, ranks),
                 .fluxes.last_sender = NEW(int, ranks)};
  Range *figures = census->figures;
  for (int f = 0; f < CENSUS_FIGURES; f++) figures[f] = (Range){INFINITY, 0, 0};
  for (int rank = 0; rank < ranks; rank++) {
    tally.placement = placement_of(placement, rank);
    double own[CENSUS_FIGURES];
    count_rank(mesh, &tally, own);
    for (int f = 0; f < CENSUS_FIGURES; f++)
      figures[f] = (Range){fmin(figures[f].min, own[f]), figures[f].mean + own[f],
                           fmax(figures[f].max, own[f])};
    const int others = (int)own[CENSUS_PEERS] - (tally.ghosts.last_sender[rank] == rank + 1);
    census->peers_max = GREATER(census->peers_max, others);
  }
  for (int f = 0; f < CENSUS_FIGURES; f++) figures[f].mean /= ranks;
  free(tally.ghosts.last_sender);
  free(tally.fluxes.last_sender);
}

/* The old blocks of which any part changes rank. */
static int count_migrated(const BalanceTask *task, const Placement *placement) {
  const Mesh *old = task->old_mesh;
  int migrated = 0;
  for (int gid = 0, first = 0; old && gid < old->count; gid++) {
    first = mesh_find(task->mesh, mesh_leaf(old, gid), first + 1);
    const bool split = mesh_level(task->mesh, first) > mesh_level(old, gid);
    const int owner = placement_owner(task->old_placement, gid);
    bool moves = false;
    for (int part = first; part < first + (split ? 1 << old->domain->ndim : 1); part++)
      moves |= placement_owner(placement, part) != owner;
    migrated += moves;
  }
  return migrated;
}

Census *census_take(const CensusSetup *setup, const ForecastMesh *meshes, size_t count) {
  const BalanceConfig *config = setup->balance;
  Census *all = NEW(Census, count);
  Placement old = {0};
  for (size_t i = 0; i < count; i++) {
    const Mesh *mesh = &meshes[i].mesh;
    const double started = wall_clock();
    double *costs = load_costs(&config->load, mesh);
    const double priced = wall_clock();
    const BalanceTask task = {.mesh = mesh,
                              .costs = costs,
                              .ranks = setup->ranks,
                              .tolerance = config->tolerance,
                              .old_mesh = i > 0 ? &meshes[i - 1].mesh : NULL,
                              .old_placement = &old};
    const Placement placement = balance_place(config->policy, &task);
    Census *census = &all[i];
    *census = (Census){.cycle = meshes[i].cycle, .blocks = mesh->count};
    census->wsec = wall_clock() - (config->policy == POLICY_EVEN ? priced : started);
    census->imbalance = balance_max_load(&task, &placement) / balance_mean_load(&task);
    census->blocks_migrated = count_migrated(&task, &placement);
    count_ranks(setup, mesh, &placement, census);
    free(costs);
    placement_free(&old);
    old = placement;
  }
  placement_free(&old);
  return all;
}
