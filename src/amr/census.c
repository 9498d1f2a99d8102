#include "amr/census.h"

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

void census_take(const Mesh *mesh, const Placement *placement, const BlockShape *shape,
                 bool corrects_fluxes, const CommConfig *config, Range figures[CENSUS_FIGURES]) {
  const int ranks = placement->ranks;
  Tally tally = {.shape = shape,
                 .corrects_fluxes = corrects_fluxes,
                 .config = config,
                 .ghosts.last_sender = NEW(int, ranks),
                 .fluxes.last_sender = NEW(int, ranks)};
  for (int f = 0; f < CENSUS_FIGURES; f++) figures[f] = (Range){INFINITY, 0, 0};
  for (int rank = 0; rank < ranks; rank++) {
    tally.placement = placement_of(placement, rank);
    double own[CENSUS_FIGURES];
    count_rank(mesh, &tally, own);
    for (int f = 0; f < CENSUS_FIGURES; f++)
      figures[f] = (Range){fmin(figures[f].min, own[f]), figures[f].mean + own[f],
                           fmax(figures[f].max, own[f])};
  }
  for (int f = 0; f < CENSUS_FIGURES; f++) figures[f].mean /= ranks;
  free(tally.ghosts.last_sender);
  free(tally.fluxes.last_sender);
}
