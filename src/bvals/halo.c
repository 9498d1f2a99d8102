#include "bvals/halo.h"

#include "bvals/link.h"

#include <assert.h>

const HaloPhases halo_step_phases = {
    {STEP_PACK, STEP_START, STEP_WAIT, STEP_UNPACK}, STEP_LOCAL_COPY, STEP_PROLONG};

void halo_init(Halo *halo, FillSource source) {
  const BlockShape *shape = &source.field->shape;
  const ExchangeSetup setup = {.nvar = shape->fine.nvar,
                               .pack_size = source.field->launcher.pack_size,
                               .block_cells =
                                   ghost_cells_bound(shape, source.domain->max_level > 0)};
  *halo = (Halo){.source = source, .exchange = exchange_create(source.comm, setup)};
}

void halo_free(Halo *halo) {
  Device *device = halo->source.comm->device;
  exchange_destroy(halo->exchange);
  for (int reach = 0; reach < REACHES; reach++) {
    fill_free(&halo->fills[reach], device);
    fused_fill_free(&halo->fused[reach]);
  }
  worklist_free(&halo->stale, device);
  for (int scope = 0; scope < LISTED_SCOPES; scope++)
    for (int part = 0; part < FILL_PARTS; part++) rowlist_free(&halo->lists[scope][part], device);
}

static bool fills_everything(const Halo *halo) {
  return halo->source.comm->config.refill == REFILL_ALL;
}

/* Whether a fill of the faces can do without what passes between two blocks. An edge is read only
 * to prolongate a face beside it, which takes a coarser block there; by 2:1 balance, the reader is
 * then no coarser than the edge's source. Both blocks touch that face, and so agree. */
static bool is_optional(const Surroundings *around, const Neighbor *neighbor, bool sending) {
  const int order = direction_order(neighbor->offset);
  if (order != 2) return order > 2;
  if (neighbor->level_step != 0) return sending == (neighbor->level_step < 0);
  for (int d = 0; d < 3; d++) {
    int8_t face[3] = {0, 0, 0};
    face[d] = neighbor->offset[d];
    if (around->coarser >> direction_index(face) & 1) return false;
  }
  return true;
}

static void plan_pieces(Halo *halo, int b, const Neighbor *neighbor, int peer) {
  const Field *field = halo->source.field;
  const BlockRef *block = &field->blocks[b];
  const Surroundings *around = &halo->source.topology->blocks[b];
  const bool trimmed = !fills_everything(halo);
  const int gid = placement_gid(&halo->source.topology->placement, b);
  const Neighbor self = neighbor_reversed(neighbor, gid);
  const Link in = ghost_link(&field->shape, neighbor), out = ghost_link(&field->shape, &self);
  exchange_add_receive(halo->exchange,
                       &(Piece){.peer = peer,
                                .block = b,
                                .order = boundary_order(gid, neighbor),
                                .view = fill_target(field, block, neighbor, in.to),
                                .size = {in.size[0], in.size[1], in.size[2]},
                                .optional = trimmed && is_optional(around, neighbor, false)});
  exchange_add_send(halo->exchange,
                    &(Piece){.peer = peer,
                             .block = b,
                             .order = boundary_order(neighbor->gid, &self),
                             .view = field_fine_view(field, block, out.from),
                             .size = {out.size[0], out.size[1], out.size[2]},
                             .restrict_ndim = out.restrict_ndim,
                             .optional = trimmed && is_optional(around, neighbor, true)});
}

/* For the faces of block `b`, or for its edges and corners. */
static void plan_messages(Halo *halo, int b, bool faces) {
  const Topology *topology = halo->source.topology;
  const Comm *comm = halo->source.comm;
  for (int n = 0; n < topology->blocks[b].neighbor_count; n++) {
    const Neighbor *neighbor = &topology_neighbors(topology, b)[n];
    if ((direction_order(neighbor->offset) == 1) != faces) continue;
    const int peer = placement_owner(&topology->placement, neighbor->gid);
    if (!comm_is_direct(comm, peer)) plan_pieces(halo, b, neighbor, peer);
  }
}

static void count_writes(const Layout *layout, int *writes, const int size[3], int ratio) {
  for (int k = 0; k < size[2] * (layout->ndim > 2 ? ratio : 1); k++)
    for (int j = 0; j < size[1] * (layout->ndim > 1 ? ratio : 1); j++)
      for (int i = 0; i < size[0] * ratio; i++) writes[layout_offset(layout, i, j, k)]++;
}

/* For assertions: whether the full fill and the messages write each ghost of a block once. */
__attribute__((unused)) static bool covers_each_ghost(const Halo *halo, int b) {
  const Field *field = halo->source.field;
  const Topology *topology = halo->source.topology;
  const Layout *layout = &field->shape.fine;
  int *all = NEW(int, layout->var_stride), *writes = all + layout_ghosts_before(layout);
  for (int part = 0; part <= FILL_WALLS; part++) {
    const RowTable *table = &halo->fills[REACH_ALL].parts[part];
    const Row row = rows_get(table, field->blocks[b].slot);
    for (int i = 0; i < row.count && part != FILL_RIMS && part != FILL_PUSHES; i++) {
      const BoxOp *op = (const BoxOp *)table->items.host + row.first + i;
      if (op->to.in_register)
        count_writes(layout, writes + (op->to.data - field->blocks[b].data), op->size,
                     op->kind == BOX_PROLONG ? 2 : 1);
    }
  }
  for (int n = 0; n < topology->blocks[b].neighbor_count; n++) {
    const Neighbor *from = &topology_neighbors(topology, b)[n];
    const Link link = ghost_link(&field->shape, from);
    const bool pushed = from->level_step > 0 && fill_pushes(&halo->source);
    if (pushed ||
        (from->level_step >= 0 &&
         !comm_is_direct(halo->source.comm, placement_owner(&topology->placement, from->gid))))
      count_writes(layout, writes + layout_offset(layout, link.to[0], link.to[1], link.to[2]),
                   link.size, 1);
  }
  count_writes(layout, writes, layout->cells, 1);
  int wrong = 0;
  for (int n = 0; n < layout_all_cells(layout); n++) wrong += all[n] != 1;
  free(all);
  return wrong == 0;
}

void halo_plan(Halo *halo) {
  const Topology *topology = halo->source.topology;
  exchange_clear(halo->exchange);
  for (size_t i = 0; i < topology->border.count; i++) {
    /* A CPU runs a table backwards. Faces then stream in the cache lines that the edges share. */
    plan_messages(halo, topology->border.items[i], false);
    plan_messages(halo, topology->border.items[i], true);
  }
  fill_plan(&halo->fills[REACH_ALL], &halo->source, REACH_ALL);
  for (size_t i = 0; i < topology->edited.count; i++)
    assert(covers_each_ghost(halo, topology->edited.items[i]));
  if (fills_everything(halo)) return;
  fill_plan(&halo->fills[REACH_FACES], &halo->source, REACH_FACES);
  for (Reach reach = 0; reach < REACHES && fused_fill_suits(&halo->source); reach++)
    fused_fill_plan(&halo->fused[reach], &halo->source, halo->fills, reach);
  worklist_clear(&halo->stale);
  /* A block may now need ghosts that it has been reading from a neighbour. */
  const BlockList *stale = halo_beside(halo) ? &topology->edited : &topology->stale;
  for (size_t i = 0; i < stale->count; i++)
    blockset_add(&halo->stale, &halo->source.field->blocks[stale->items[i]]);
}

Status halo_allocate(Halo *halo, BlockHistory blocks, Error *error) {
  Device *device = halo->source.comm->device;
  for (int reach = 0; reach < REACHES; reach++)
    TRY(fill_upload(&halo->fills[reach], device, error));
  for (int scope = 0; scope < LISTED_SCOPES; scope++) {
    const Fill *fill = &halo->fills[scope == HALO_ALL ? REACH_ALL : REACH_FACES];
    const BlockSet *set = scope == HALO_STALE ? &halo->stale : &halo->source.field->all;
    for (int part = 0; part < FILL_PARTS; part++)
      TRY(rowlist_make(&halo->lists[scope][part], &fill->parts[part], set, device, error));
  }
  return exchange_allocate(halo->exchange, blocks, 0, error);
}

void halo_fill_beside(Halo *halo) {
  const Field *field = halo->source.field;
  field_run_rows(field, &halo->lists[HALO_ALL][FILL_BESIDE], field->current);
}

void halo_fill_block_beside(Halo *halo, const BlockRef *block) {
  const Field *field = halo->source.field;
  if (halo_beside(halo))
    box_run_here(&halo->fills[REACH_ALL].parts[FILL_BESIDE], block->slot, field->shape.fine.nvar,
                 field_register_offset(field, field->current));
}

void halo_share_frozen(Halo *halo, int register_index) {
  const Field *field = halo->source.field;
  for (int other = 0; other < field->shape.registers; other++)
    if (other != register_index)
      box_run_rows(field->launcher, &halo->lists[HALO_ALL][FILL_FROZEN], field->shape.fine.nvar,
                   field_register_offset(field, register_index),
                   field_register_offset(field, other));
}

void halo_begin(Halo *halo, int register_index, HaloScope scope, const HaloPhases *phases) {
  exchange_begin(halo->exchange, field_register_offset(halo->source.field, register_index),
                 scope == HALO_FACES || scope == HALO_STALE ? LOAD_REQUIRED : LOAD_ALL,
                 phases->exchange);
}

static void copy_for_tagging(const Halo *halo, int register_index) {
  const Field *field = halo->source.field;
  const RowList *parts = halo->lists[HALO_FACES];
  const ptrdiff_t first = field_register_offset(field, register_index) +
                          (ptrdiff_t)halo->source.first_tagged * field->shape.fine.var_stride;
  field_run_rows(field, &parts[FILL_COPIES], register_index);
  box_run_rows(field->launcher, &parts[FILL_EDGES], halo->source.tagged_count, first, first);
}

void halo_end(Halo *halo, int register_index, HaloScope scope, const HaloPhases *phases) {
  const bool renews = scope == HALO_RENEW;
  const RowList *parts =
      halo->lists[scope > HALO_STALE || fills_everything(halo) ? HALO_ALL : scope];
  const Field *field = halo->source.field;
  Perf *perf = halo->source.comm->perf;
  perf_enter(perf, phases->local_copy);
  field_run_rows(field, &parts[renews || scope == HALO_ALL ? FILL_BESIDE : FILL_RIMS],
                 register_index);
  field_run_rows(field, &parts[FILL_PUSHES], register_index);
  if (scope == HALO_TAGGING && halo->source.frozen && !fills_everything(halo))
    copy_for_tagging(halo, register_index);
  else
    field_run_rows(field, &parts[FILL_COPIES], register_index);
  exchange_end(halo->exchange);
  perf_enter(perf, phases->prolong);
  if (renews || !halo->source.frozen) {
    field_run_rows(field, &parts[FILL_BORDERS], register_index);
    field_run_rows(field, &parts[FILL_PROLONG], register_index);
  }
  if (renews) halo_share_frozen(halo, register_index);
  perf_enter(perf, phases->local_copy);
  field_run_rows(field, &parts[FILL_WALLS], register_index);
}

void halo_settle(Halo *halo) {
  if (!halo->unsettled) return;
  halo->unsettled = false;
  exchange_end(halo->exchange);
  perf_enter(halo->source.comm->perf, STEP_PROLONG); /* so that it counts as entered */
}

static FusedFill *fused_for(Halo *halo, HaloScope scope) {
  return &halo->fused[scope == HALO_FACES ? REACH_FACES : REACH_ALL];
}

Hook halo_push_fused(Halo *halo, int register_index, HaloScope scope) {
  return fused_fill_suits(&halo->source) ? fused_fill_push(fused_for(halo, scope), register_index)
                                         : NO_HOOK;
}

Hook halo_end_fused(Halo *halo, int register_index, HaloScope scope) {
  if (!fused_fill_suits(&halo->source)) {
    halo_end(halo, register_index, scope, &halo_step_phases);
    return NO_HOOK;
  }
  Perf *perf = halo->source.comm->perf;
  perf_enter(perf, STEP_LOCAL_COPY);
  const Hook rest = fused_fill_start(fused_for(halo, scope), register_index);
  /* An inner block needs no message: a refined mesh's blocks are twice as wide as their ghosts, so
   * its prolongation reads only blocks that touch it. */
  halo->unsettled = true;
  if (!halo->source.comm->config.overlap) halo_settle(halo);
  return rest;
}
