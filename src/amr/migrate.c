#include "amr/migrate.h"

#include <string.h>

void migration_init(Migration *migration, const Comm *comm, Field *field, ExchangeSetup setup) {
  setup.one_off = true;
  *migration = (Migration){.comm = comm, .field = field, .exchange = exchange_create(comm, setup)};
}

void migration_free(Migration *migration) {
  exchange_destroy(migration->exchange);
  worklist_free(&migration->local, migration->comm->device);
  worklist_free(&migration->splits, migration->comm->device);
  for (int side = 0; side < 2; side++)
    worklist_free(&migration->counts[side], migration->comm->device);
  free(migration->successors);
  free(migration->sources);
  free(migration->previous);
  free(migration->heir);
}

static Counterpart *match(const LocalMesh *own, const LocalMesh *other, Counterpart *matches) {
  free(matches);
  matches = NEW(Counterpart, own->placement.count);
  for (int b = 0, near = 0; b < own->placement.count && other->mesh->count > 0; b++) {
    const BlockKey key = mesh_leaf(own->mesh, placement_gid(&own->placement, b));
    near = mesh_find(other->mesh, key, near + 1);
    const int step = mesh_level(other->mesh, near) - own->blocks[b].level;
    const int count = step > 0 ? 1 << own->mesh->domain->ndim : 1;
    matches[b] = (Counterpart){near, count, step, 0};
    for (int gid = near; gid < near + count; gid++)
      matches[b].local += placement_local(&other->placement, gid) >= 0;
  }
  return matches;
}

static void inherit(Migration *migration, int old, int heir) {
  migration->heir[old] = heir;
  migration->to.blocks[heir].data = migration->from.blocks[old].data;
  migration->to.blocks[heir].slot = migration->from.blocks[old].slot;
}

/* Blocks that stay keep their storage. In a pool, blocks that arrive take that of blocks that
 * leave, which are packed first: a rank whose blocks all move needs no second set of slots. */
static void pass_on_storage(Migration *migration) {
  const LocalMesh *from = &migration->from, *to = &migration->to;
  const bool pooled = migration->field->pool.policy == BLOCKS_POOLED;
  for (int old = 0; old < from->placement.count; old++) migration->heir[old] = -1;
  for (int b = 0, leaving = 0; b < to->placement.count; b++) {
    const Counterpart *source = &migration->sources[b];
    const bool stays = source->level_step == 0 && source->local;
    migration->previous[b] = stays ? placement_local(&from->placement, source->gid) : -1;
    if (stays) {
      inherit(migration, migration->previous[b], b);
      migration->amr[b] = migration->old_amr[migration->previous[b]];
    } else if (pooled && !source->local) {
      while (leaving < from->placement.count && migration->successors[leaving].local) leaving++;
      if (leaving < from->placement.count) inherit(migration, leaving++, b);
    }
  }
}

void migration_plan(Migration *migration, LocalMesh from, BlockAmr *old_amr, const Mesh *next,
                    Placement placement, bool with_ghosts) {
  const int count = placement.count;
  const LocalMesh to = {next, placement, NEW(BlockRef, count)};
  for (int b = 0; b < count; b++) {
    const Location at = mesh_location(next, placement_gid(&placement, b));
    to.blocks[b] =
        (BlockRef){.level = at.level, .local = b, .index = {at.index[0], at.index[1], at.index[2]}};
  }
  migration->from = from;
  migration->to = to;
  migration->old_amr = old_amr;
  migration->amr = NEW(BlockAmr, count);
  migration->with_ghosts = with_ghosts;
  migration->successors = match(&from, &to, migration->successors);
  migration->sources = match(&to, &from, migration->sources);
  migration->previous = alloc_resize(migration->previous, (size_t)count, sizeof(int));
  migration->heir = alloc_resize(migration->heir, (size_t)from.placement.count, sizeof(int));
  pass_on_storage(migration);
}

/* The cells that go from an old block to a new one. */
typedef struct {
  uint64_t order;
  int from[3], to[3], size[3];
  int level_step; /* +1 for a split, -1 for a merge */
} Transfer;

static Transfer describe(const Migration *migration, int old_gid, int new_gid, int level_step) {
  const Layout *layout = &migration->field->shape.fine;
  int child = 0;
  if (level_step > 0) child = mesh_child_index(migration->to.mesh, new_gid);
  if (level_step < 0) child = mesh_child_index(migration->from.mesh, old_gid);
  Transfer transfer = {.order = (uint64_t)new_gid << 3 | (uint64_t)child,
                       .size = {1, 1, 1},
                       .level_step = level_step};
  for (int d = 0; d < layout->ndim; d++) {
    transfer.size[d] = layout->cells[d] / (level_step == 0 ? 1 : 2);
    (level_step > 0 ? transfer.from : transfer.to)[d] = (child >> d & 1) * transfer.size[d];
  }
  return transfer;
}

/* What travels, in the old block's cells, cut so that each part has one view there. A split takes a
 * rim for its slopes. The sectors of a block with its ghosts follow one another, as one row. */
static int cut_transfer(const Migration *migration, const Transfer *transfer,
                        Region parts[SECTORS]) {
  const Layout *layout = &migration->field->shape.fine;
  parts[0] = (Region){.size = {layout_all_cells(layout), 1, 1}};
  if (migration->with_ghosts) return 1;
  for (int d = 0; d < 3; d++) {
    const int rim = transfer->level_step > 0 && d < layout->ndim;
    parts[0].at[d] = transfer->from[d] - rim;
    parts[0].size[d] = transfer->size[d] + 2 * rim;
  }
  return region_cut(parts[0], layout->cells, parts);
}

/* A part of a transfer, where it starts or where it lands: for a split, in the coarse copy. */
static BoxView part_view(const Migration *migration, const Transfer *transfer, const Region *part,
                         const BlockRef *block, bool sending) {
  const Field *field = migration->field;
  if (sending) return field_view(field, block, &migration->beside[block->slot], part->at);
  int at[3];
  for (int d = 0; d < 3; d++) at[d] = transfer->to[d] + part->at[d] - transfer->from[d];
  return transfer->level_step > 0 ? field_coarse_view(field, block, at)
                                  : field_fine_view(field, block, at);
}

static int restricted_directions(const Migration *migration, const Transfer *transfer) {
  return transfer->level_step < 0 ? migration->field->shape.fine.ndim : 0;
}

/* Parthenon sends a block's array, or its coarse one for a merge, ghosts included. */
static size_t whole_cells(const Layout *layout, const Transfer *transfer) {
  size_t cells = 1;
  for (int d = 0; d < 3; d++)
    cells *= (size_t)((transfer->level_step < 0 ? transfer->size : layout->cells)[d] +
                      2 * layout->ghosts[d]);
  return cells;
}

/* The parts share a message. A block that moves whole is followed by its derefinement `count`. */
static void plan_pieces(Migration *migration, const Transfer *transfer, const BlockRef *block,
                        int peer, bool sending, double *count) {
  const Layout *layout = &migration->field->shape.fine;
  Region parts[SECTORS];
  const int part_count = cut_transfer(migration, transfer, parts);
  Piece piece = {.peer = peer,
                 .block = block->local,
                 .order = transfer->order,
                 .nvar = layout->nvar,
                 .restrict_ndim = restricted_directions(migration, transfer),
                 .whole_cells = whole_cells(layout, transfer)};
  for (; piece.part < part_count; piece.part++, piece.whole_cells = 0) {
    piece.view = part_view(migration, transfer, &parts[piece.part], block, sending);
    memcpy(piece.size, parts[piece.part].size, sizeof piece.size);
    exchange_add(migration->exchange, sending, piece, 0);
  }
  if (transfer->level_step != 0) return;
  piece.nvar = piece.size[0] = piece.size[1] = piece.size[2] = 1;
  piece.view = box_dense(count, piece.size);
  exchange_add(migration->exchange, sending, piece, layout->nvar - 1);
}

static void plan_local(Migration *migration, const Transfer *transfer, int b, int old_gid) {
  const BlockRef *old =
      &migration->from.blocks[placement_local(&migration->from.placement, old_gid)];
  Region parts[SECTORS];
  for (int n = cut_transfer(migration, transfer, parts); n-- > 0;)
    *WORKLIST_ADD(&migration->local, b, BoxOp) =
        box_transfer(part_view(migration, transfer, &parts[n], old, true),
                     part_view(migration, transfer, &parts[n], &migration->to.blocks[b], false),
                     parts[n].size, restricted_directions(migration, transfer));
}

static void plan_split(Migration *migration, const Transfer *transfer, int b) {
  const Field *field = migration->field;
  const BlockRef *block = &migration->to.blocks[b];
  const int corner[3] = {0};
  *WORKLIST_ADD(&migration->splits, b, BoxOp) =
      box_op(BOX_PROLONG, field_coarse_view(field, block, corner),
             field_fine_view(field, block, corner), transfer->size, field->shape.fine.ndim);
}

/* Room for a transfer, or for the one that would undo it: a split's is larger than a merge's. With
 * an eighth more for size classes, a return to the last mesh allocates nothing. */
static size_t round_trip_cells(const Migration *migration, const Transfer *transfer) {
  const Layout *layout = &migration->field->shape.fine;
  size_t cells = 1;
  for (int d = 0; d < layout->ndim; d++)
    cells *= (size_t)transfer->size[d] +
             2 * (size_t)(migration->with_ghosts ? layout->ghosts[d] : transfer->level_step != 0);
  return cells + cells / 8 + 2;
}

/* Plans what this rank's old blocks send, or what its new ones take, and adds to `pool_cells`. */
static Status plan_side(Migration *migration, bool sending, size_t *pool_cells, Error *error) {
  const Comm *comm = migration->comm;
  const LocalMesh *own = sending ? &migration->from : &migration->to;
  const LocalMesh *other = sending ? &migration->to : &migration->from;
  const Counterpart *matches = sending ? migration->successors : migration->sources;
  const BlockAmr *amr = sending ? migration->old_amr : migration->amr;
  /* The counts of the blocks that change rank but not level go first: their pieces point there. */
  WorkList *counts = &migration->counts[sending];
  worklist_clear(counts);
  for (int b = 0; b < own->placement.count; b++)
    if (matches[b].count > 0 && matches[b].level_step == 0 && !matches[b].local)
      *WORKLIST_ADD(counts, b, double) = amr[b].derefine_count;
  TRY(worklist_upload(counts, comm->device, error));
  double *count = counts->copy.data;

  for (int b = 0; b < own->placement.count; b++)
    for (int gid = matches[b].gid; gid < matches[b].gid + matches[b].count; gid++) {
      const int peer = placement_owner(&other->placement, gid), step = matches[b].level_step;
      if (peer == comm->rank && step == 0) continue;
      /* Parthenon sends splits and merges even within a rank. */
      const bool sent = peer != comm->rank || comm->config.sizes == SIZES_WHOLE;
      const int own_gid = placement_gid(&own->placement, b);
      const Transfer transfer = sending ? describe(migration, own_gid, gid, step)
                                        : describe(migration, gid, own_gid, -step);
      if (!sending && transfer.level_step > 0) plan_split(migration, &transfer, b);
      if (!sending && !sent) plan_local(migration, &transfer, b, gid);
      if (!sent) continue;
      plan_pieces(migration, &transfer, &own->blocks[b], peer, sending, step == 0 ? count++ : NULL);
      *pool_cells += round_trip_cells(migration, &transfer);
    }
  return STATUS_OK;
}

Status migration_allocate(Migration *migration, const Beside *beside, Error *error) {
  Field *field = migration->field;
  migration->beside = beside;
  TRY(field_provide(field, migration->to.blocks, migration->to.placement.count, error));
  exchange_clear(migration->exchange);
  worklist_clear(&migration->local);
  worklist_clear(&migration->splits);
  size_t pool_cells = 0;
  TRY(plan_side(migration, false, &pool_cells, error));
  TRY(plan_side(migration, true, &pool_cells, error));
  TRY(worklist_upload(&migration->local, field->device, error));
  TRY(worklist_upload(&migration->splits, field->device, error));
  return exchange_allocate(migration->exchange, (BlockHistory){0}, pool_cells, error);
}

void migration_exchange(Migration *migration) {
  const Field *field = migration->field;
  const ptrdiff_t offset = field_register_offset(field, field->current);
  for (int old = 0; old < migration->from.placement.count; old++) {
    const Counterpart *next = &migration->successors[old];
    perf_count(migration->comm->perf, COUNT_BLOCKS_MIGRATED, next->local < next->count);
  }
  /* First, as a split may read a neighbour whose storage an arrival takes. */
  perf_enter(migration->comm->perf, REBUILD_INTERPOLATE);
  box_run(field->launcher, &migration->local, field->shape.fine.nvar, offset, offset);
  perf_enter(migration->comm->perf, REBUILD_MIGRATE);
  exchange_connect(migration->exchange);
  exchange_begin(migration->exchange, offset, exchange_phases_all(REBUILD_MIGRATE));
  exchange_end(migration->exchange);
  const WorkList *arrived = &migration->counts[false];
  device_download(field->device, arrived->host, arrived->copy.data,
                  arrived->count * sizeof(double));
  perf_enter(migration->comm->perf, REBUILD_INTERPOLATE);
  box_run(field->launcher, &migration->splits, field->shape.fine.nvar, offset, offset);
}

void migration_take_counts(const Migration *migration) {
  const WorkList *arrived = &migration->counts[false];
  for (size_t i = 0; i < arrived->count; i++)
    migration->amr[arrived->blocks[i]].derefine_count = (int)((const double *)arrived->host)[i];
}

static void drop(Migration *migration, LocalMesh *local, BlockAmr *amr) {
  for (int b = 0; b < local->placement.count; b++)
    field_release(migration->field, &local->blocks[b]);
  free(local->blocks);
  free(amr);
  exchange_release(migration->exchange);
}

void migration_finish(Migration *migration) {
  for (int old = 0; old < migration->from.placement.count; old++)
    if (migration->heir[old] >= 0) migration->from.blocks[old].data = NULL;
  drop(migration, &migration->from, migration->old_amr);
}

void migration_abandon(Migration *migration) {
  for (int old = 0; old < migration->from.placement.count; old++)
    if (migration->heir[old] >= 0) migration->to.blocks[migration->heir[old]].data = NULL;
  drop(migration, &migration->to, migration->amr);
}
