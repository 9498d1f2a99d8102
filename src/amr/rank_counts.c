/* What a link between two blocks carries depends only on its kind, so links are counted by kind. */
#include "amr/rank_counts.h"

#include "bvals/flux.h"

/* A single link's kind is its direction, its level step, and whether it is an edge beside a coarser
 * face. Amid uniform families, a kind is all the links from one family to one leaf in or round it.
 * Each kind comes twice: with another rank, and within a rank. */
enum { DIRECTIONS = 27, LINK_KINDS = DIRECTIONS * 3 * 2, FAMILY_KINDS = DIRECTIONS * 8 };
enum { OWN = LINK_KINDS + FAMILY_KINDS, KINDS = 2 * OWN };
/* What passes between two ranks: bits 2 e and 2 e + 1 stand for exchange e, out and in. */
enum { TOUCH = 1 << 2 * EXCHANGES, MIGRATION_OUT = 2 * TOUCH, MIGRATION_IN = 4 * TOUCH };

typedef struct {
  TwoWay exchanges[EXCHANGES];
  double count, flux_bytes, box_ops;
} Links;

typedef struct {
  const RankModel *model;
  const BalanceTask *task;
  Links kinds[KINDS];
  unsigned passes[KINDS];
  int family_kinds[64], family_kind_count; /* those that have any link */
  NeighborCache cache;
  int *owners; /* by gid: faster than asking the placement */

  /* Of the rank being counted. */
  Placement own;
  int64_t times[KINDS];
  ARRAY(int) kinds_met, peers_met;
  unsigned *passed; /* by peer */
} RankCounter;

static int link_kind(int direction, int level_step, bool beside_coarser) {
  return direction + DIRECTIONS * (level_step + 1 + 3 * beside_coarser);
}

/* The messages of a piece, unless they are per rank: see exchange_add(). */
static int piece_messages(const RankModel *model, int first_var, int nvar) {
  if (model->comm->messages != MESSAGES_PER_VARIABLE) return 1;
  int messages = 0;
  for (int v = 0, start = 0; v < model->variables.count; start += model->variables.components[v++])
    messages += start < first_var + nvar && start + model->variables.components[v] > first_var;
  return messages;
}

typedef struct {
  size_t cells, whole_cells;
  int first_var, nvar;
  bool restricted;
} PieceSize;

/* As place_pieces() in comm/side.c lays it out. */
static Traffic piece_traffic(const RankModel *model, PieceSize piece, int order, bool own,
                             bool sending) {
  const CommConfig *comm = model->comm;
  if (piece.nvar == 0 || (own && comm->self == SELF_COPY)) return (Traffic){0};
  const size_t cells =
      comm->sizes == SIZES_WHOLE ? GREATER(piece.cells, piece.whole_cells) : piece.cells;
  const double bytes = (double)cells * piece.nvar * sizeof(double);
  const bool by_mpi = !own || comm->self == SELF_MPI;
  const bool packed = by_mpi ? comm->packing != PACKING_DATATYPE || piece.restricted : sending;
  Traffic traffic = {
      by_mpi * piece_messages(model, piece.first_var, piece.nvar), by_mpi * bytes, 0, {0}};
  traffic.room[order - 1] = packed * bytes;
  return traffic;
}

static Links describe_link(const RankModel *model, Neighbor neighbor, bool beside_coarser,
                           bool own) {
  const Layout *layout = &model->shape.fine;
  const int step = (int)neighbor.level_step, order = direction_order(neighbor.offset);
  const size_t whole = whole_buffer_cells(layout, neighbor.offset);
  const bool direct = own && model->comm->self == SELF_COPY;
  /* A face is in the tables of both reaches, and a prolongation has an operation for each sector.
   */
  const int fills = (step < 0 ? 1 << (layout->ndim - order) : 1) + (order == 1);
  const int local =
      step == 0 ? need_every_ghost(&model->readers, model->comm) : fills + (step > 0 && order == 1);
  Links link = {.count = 1, .box_ops = direct ? local : (step < 0) * (fills + 4)};
  for (int need = 0; need < NEEDS; need++)
    for (int sending = 0; sending < 2 && model_has_exchange(model, need); sending++) {
      const Crossing crossing = need_crossing(&model->readers, need, &model->shape,
                                              beside_coarser ? ~0U : 0, &neighbor, sending);
      const PieceSize piece = {box_cells(crossing.link.size), whole, crossing.first_var,
                               crossing.nvar, sending && step < 0};
      *(sending ? &link.exchanges[need].out : &link.exchanges[need].in) =
          piece_traffic(model, piece, order, own, sending);
      if (!direct && piece.nvar > 0)
        link.box_ops += piece_messages(model, piece.first_var, piece.nvar);
    }
  if (step == 0 || order != 1 || !model->corrects_fluxes) return link;
  int size[3];
  const size_t face = flux_restricted_face(layout, face_normal(neighbor.offset), size);
  const PieceSize piece = {face, 3 * whole, 0, layout->nvar, layout->ndim > 1};
  TwoWay *fluxes = &link.exchanges[FLUX_EXCHANGE];
  *(step < 0 ? &fluxes->out : &fluxes->in) = piece_traffic(model, piece, order, own, step < 0);
  /* The fine side saves a whole face; the coarse side two faces, a part for each neighbour. */
  link.flux_bytes =
      (double)(step < 0 ? face << (layout->ndim - 1) : 2 * face) * layout->nvar * sizeof(double);
  return link;
}

static void add_traffic(Traffic *sum, const Traffic *traffic, double times) {
  sum->pieces += times * traffic->pieces;
  sum->bytes += times * traffic->bytes;
  for (int order = 0; order < 3; order++) sum->room[order] += times * traffic->room[order];
}

static void add_links(Links *sum, const Links *links, double times) {
  for (int e = 0; e < EXCHANGES; e++) {
    add_traffic(&sum->exchanges[e].out, &links->exchanges[e].out, times);
    add_traffic(&sum->exchanges[e].in, &links->exchanges[e].in, times);
  }
  sum->count += times * links->count;
  sum->flux_bytes += times * links->flux_bytes;
  sum->box_ops += times * links->box_ops;
}

/* The kind of the leaf that lies at `offset` from a family's `child`. */
static int family_kind(int child, const int8_t offset[3]) {
  int8_t family[3];
  int leaf = 0;
  for (int d = 0; d < 3; d++) {
    const int at = (child >> d & 1) + offset[d];
    family[d] = (int8_t)((at > 1) - (at < 0));
    leaf |= (at & 1) << d;
  }
  return LINK_KINDS + 8 * direction_index(family) + leaf;
}

static void describe_kinds(RankCounter *counter) {
  const int ndim = counter->model->shape.fine.ndim;
  for (int own = 0; own < KINDS; own += OWN)
    for (int kind = 0; kind < LINK_KINDS; kind++) {
      Neighbor neighbor = {.level_step = (int8_t)(kind / DIRECTIONS % 3 - 1)};
      direction_offset(kind % DIRECTIONS, neighbor.offset);
      if (!direction_exists(neighbor.offset, ndim)) continue;
      const Links *link = &counter->kinds[own + kind];
      counter->kinds[own + kind] =
          describe_link(counter->model, neighbor, kind >= 3 * DIRECTIONS, own);
      for (int child = 0; child < 1 << ndim && kind == link_kind(kind % DIRECTIONS, 0, false);
           child++)
        add_links(&counter->kinds[own + family_kind(child, neighbor.offset)], link, 1);
    }
  for (int kind = 0; kind < KINDS; kind++) {
    const Links *links = &counter->kinds[kind];
    counter->passes[kind] = kind < OWN ? TOUCH : 0;
    for (int e = 0; e < EXCHANGES; e++)
      counter->passes[kind] |= (unsigned)((links->exchanges[e].out.pieces > 0) |
                                          (links->exchanges[e].in.pieces > 0) << 1)
                               << 2 * e;
    if (kind >= OWN + LINK_KINDS && links->count > 0)
      counter->family_kinds[counter->family_kind_count++] = kind - OWN;
  }
}

static inline void meet_peer(RankCounter *counter, int peer, unsigned passes) {
  if ((passes & ~counter->passed[peer]) == 0) return;
  if (!counter->passed[peer]) ARRAY_PUSH(&counter->peers_met, peer);
  counter->passed[peer] |= passes;
}

static inline void meet(RankCounter *counter, int kind, int gid) {
  const int peer = counter->owners[gid];
  kind += peer == counter->own.rank ? OWN : 0;
  if (counter->times[kind]++ == 0) ARRAY_PUSH(&counter->kinds_met, kind);
  meet_peer(counter, peer, counter->passes[kind]);
}

static void meet_neighbors(RankCounter *counter, int gid) {
  Neighbor neighbors[MAX_NEIGHBORS];
  const int count = mesh_neighbors_cached(counter->task->mesh, gid, &counter->cache, neighbors);
  unsigned coarser_faces = 0; /* bit 3 d + offset + 1 */
  for (const Neighbor *neighbor = neighbors; neighbor < neighbors + count; neighbor++) {
    if (neighbor->level_step >= 0 || direction_order(neighbor->offset) != 1) continue;
    const int d = face_normal(neighbor->offset);
    coarser_faces |= 1U << (3 * d + neighbor->offset[d] + 1);
  }
  for (const Neighbor *neighbor = neighbors; neighbor < neighbors + count; neighbor++) {
    const int8_t *offset = neighbor->offset;
    bool beside_coarser = false;
    for (int d = 0; d < 3 && coarser_faces; d++)
      beside_coarser |= coarser_faces >> (3 * d + offset[d] + 1) & 1;
    meet(counter, link_kind(direction_index(offset), neighbor->level_step, beside_coarser),
         neighbor->gid);
  }
}

static void meet_all(RankCounter *counter) {
  const Placement *own = &counter->own;
  const int family = 1 << counter->model->shape.fine.ndim;
  for (int b = 0, firsts[DIRECTIONS]; b < own->count;) {
    const int gid = placement_gid(own, b);
    if (b + family > own->count || placement_run(own, b, family) < family ||
        !mesh_uniform_families(counter->task->mesh, gid, &counter->cache, firsts)) {
      meet_neighbors(counter, gid);
      b++;
      continue;
    }
    for (int i = 0; i < counter->family_kind_count; i++) {
      const int kind = counter->family_kinds[i], place = kind - LINK_KINDS;
      meet(counter, kind, firsts[place / 8] + place % 8);
    }
    b += family;
  }
}

/* As amr/migrate.c sends `count` blocks or parts. `step` is +1 for a split, and -1 for a merge. */
static void add_moves(const RankModel *model, int count, int step, Traffic *traffic,
                      double *pool_bytes) {
  const Layout *layout = &model->shape.fine;
  double used = 1, whole = 1, round_trip = 1;
  for (int d = 0; d < layout->ndim; d++) {
    const int cells = layout->cells[d], part = step == 0 ? cells : cells / 2;
    used *= part + 2 * (step > 0);
    whole *= (step < 0 ? part : cells) + 2 * layout->ghosts[d];
    round_trip *= part + 2 * (step != 0);
  }
  const double cell_bytes = (double)count * layout->nvar * sizeof(double);
  traffic->pieces += count * piece_messages(model, 0, layout->nvar);
  traffic->bytes += (model->comm->sizes == SIZES_WHOLE ? whole : used) * cell_bytes;
  *pool_bytes += (round_trip * 9 / 8 + 2) * cell_bytes;
}

/* Matches the rank's blocks on the old mesh, or the new, with the other mesh. Returns how many have
 * nothing of theirs on this rank there. */
static int count_moves(RankCounter *counter, bool sending, RankCounts *counts) {
  const BalanceTask *task = counter->task;
  const Mesh *mesh = sending ? task->old_mesh : task->mesh,
             *other = sending ? task->mesh : task->old_mesh;
  const Placement old = placement_of(task->old_placement, counter->own.rank);
  const Placement *own = sending ? &old : &counter->own, *there = sending ? &counter->own : &old;
  const bool sends_to_self = counter->model->comm->sizes == SIZES_WHOLE;
  int wholly_remote = 0, sent[3] = {0};
  for (int b = 0, next = 0; b < own->count; b++) {
    const int gid = placement_gid(own, b), first = mesh_find(other, mesh_leaf(mesh, gid), next);
    const int step = mesh_level(other, first) - mesh_level(mesh, gid);
    next = first + (step > 0 ? 1 << mesh->domain->ndim : 1);
    int remote = 0;
    for (int part = first; part < next; part++) {
      const int peer = placement_owner(there, part);
      remote += peer != own->rank;
      if (peer == own->rank && !(sends_to_self && step != 0)) continue;
      sent[1 + (sending ? step : -step)]++;
      meet_peer(counter, peer, sending ? MIGRATION_OUT : MIGRATION_IN);
    }
    if (step < 0 && !sending) counts->box_ops += 1 + (1 << mesh->domain->ndim); /* a split */
    wholly_remote += remote == next - first;
    counts->blocks_migrated += sending && remote > 0;
    counts->blocks_kept += sending && step == 0 && remote == 0;
  }
  for (int step = -1; step <= 1; step++)
    add_moves(counter->model, sent[1 + step], step,
              sending ? &counts->migration.out : &counts->migration.in,
              &counts->migration_pool_bytes);
  return wholly_remote;
}

static RankCounts count_rank(RankCounter *counter, Placement own) {
  counter->own = own;
  meet_all(counter);
  Links sum = {0};
  while (counter->kinds_met.count > 0) {
    const int kind = counter->kinds_met.items[--counter->kinds_met.count];
    add_links(&sum, &counter->kinds[kind], (double)counter->times[kind]);
    counter->times[kind] = 0;
  }
  RankCounts counts = {
      .blocks = counter->own.count, .flux_bytes = sum.flux_bytes, .box_ops = sum.box_ops};
  for (int e = 0; e < EXCHANGES; e++) counts.exchanges[e] = sum.exchanges[e];
  if (counter->task->old_mesh) {
    const int leaving = count_moves(counter, true, &counts);
    const int arriving = count_moves(counter, false, &counts);
    counts.slots_passed_on = LESSER(leaving, arriving);
  }
  while (counter->peers_met.count > 0) {
    unsigned *passed = &counter->passed[counter->peers_met.items[--counter->peers_met.count]];
    for (int e = 0; e < EXCHANGES; e++) {
      counts.exchanges[e].out.peers += *passed >> 2 * e & 1;
      counts.exchanges[e].in.peers += *passed >> 2 * e >> 1 & 1;
    }
    counts.other_peers += (*passed & TOUCH) != 0;
    counts.migration.out.peers += (*passed & MIGRATION_OUT) != 0;
    counts.migration.in.peers += (*passed & MIGRATION_IN) != 0;
    *passed = 0;
  }
  return counts;
}

void rank_counts(const RankModel *model, const BalanceTask *task, const Placement *placement,
                 RankCounts *counts) {
  RankCounter *counter = NEW(RankCounter, 1);
  counter->model = model;
  counter->task = task;
  counter->passed = NEW(unsigned, task->ranks);
  counter->owners = NEW(int, task->mesh->count);
  for (int rank = 0; rank < task->ranks; rank++) {
    const Placement own = placement_of(placement, rank);
    for (int b = 0; b < own.count; b++) counter->owners[placement_gid(&own, b)] = rank;
  }
  describe_kinds(counter);
  for (int rank = 0; rank < task->ranks; rank++)
    counts[rank] = count_rank(counter, placement_of(placement, rank));
  free(counter->kinds_met.items);
  free(counter->peers_met.items);
  free(counter->passed);
  free(counter->owners);
  free(counter);
}
