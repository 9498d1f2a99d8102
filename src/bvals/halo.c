#include "bvals/halo.h"

#include "bvals/link.h"

#include <assert.h>

void halo_init(Halo *halo, FillSource source) {
  ExchangeSetup setup = source.exchange;
  setup.block_cells = ghost_cells_bound(&source.field->shape, source.domain->max_level > 0);
  *halo = (Halo){.source = source};
  for (Need need = 0; need < NEEDS; need++)
    if (need_served_by(&source.readers, &source.comm->config, need) == need)
      halo->exchanges[need] = exchange_create(source.comm, setup);
}

void halo_free(Halo *halo) {
  Device *device = halo->source.comm->device;
  for (Need need = 0; need < NEEDS; need++) exchange_destroy(halo->exchanges[need]);
  for (int part = 0; part < FILL_PARTS; part++) {
    for (int reach = 0; reach < REACHES; reach++) {
      rows_free(&halo->fills[reach][part], device);
      rowlist_free(&halo->lists[reach][part], device);
    }
    rowlist_free(&halo->edited_lists[part], device);
  }
  worklist_free(&halo->edited, device);
  table_free(&halo->beside, device);
}

static bool fills_everything(const Halo *halo) {
  return halo->source.comm->config.refill == REFILL_ALL;
}

static void plan_piece(Halo *halo, Need need, int b, const Neighbor *neighbor, bool sending) {
  const Field *field = halo->source.field;
  const Topology *topology = halo->source.topology;
  const Crossing crossing = need_crossing(&halo->source.readers, need, &field->shape,
                                          topology->blocks[b].coarser, neighbor, sending);
  if (crossing.nvar == 0) return;
  const Link *link = &crossing.link;
  const int gid = placement_gid(&topology->placement, b);
  const Neighbor self = neighbor_reversed(neighbor, gid);
  Piece piece = {.peer = placement_owner(&topology->placement, neighbor->gid),
                 .block = b,
                 .order =
                     sending ? boundary_order(neighbor->gid, &self) : boundary_order(gid, neighbor),
                 .view = sending ? field_fine_view(field, &field->blocks[b], link->from)
                                 : fill_target(field, &field->blocks[b], neighbor, link->to),
                 .size = {link->size[0], link->size[1], link->size[2]},
                 .nvar = crossing.nvar,
                 .restrict_ndim = sending ? link->restrict_ndim : 0,
                 .whole_cells = whole_buffer_cells(&field->shape.fine, neighbor->offset)};
  piece.view.data += (ptrdiff_t)crossing.first_var * piece.view.var_stride;
  exchange_add(halo->exchanges[need], sending, piece, crossing.first_var);
}

/* For the faces of block `b`, or for its edges and corners. */
static void plan_messages(Halo *halo, Need need, int b, bool faces) {
  const Topology *topology = halo->source.topology;
  for (int n = 0; n < topology->blocks[b].neighbor_count; n++) {
    const Neighbor *neighbor = &topology_neighbors(topology, b)[n];
    if ((direction_order(neighbor->offset) == 1) != faces ||
        comm_is_direct(halo->source.comm, placement_owner(&topology->placement, neighbor->gid)))
      continue;
    plan_piece(halo, need, b, neighbor, false);
    plan_piece(halo, need, b, neighbor, true);
  }
}

/* The box is twice as long along the first `doubled` directions. */
static void count_writes(int *writes, const BlockRef *block, BoxView view, const int size[3],
                         int doubled) {
  writes += view.data - block->data;
  for (int k = 0; k < size[2] << (doubled > 2); k++)
    for (int j = 0; j < size[1] << (doubled > 1); j++)
      for (int i = 0; i < size[0] << (doubled > 0); i++)
        writes[i + j * view.y_stride + k * view.z_stride]++;
}

/* For assertions: whether each ghost of a block is written once, by the full fill or a message, or
 * else is only ever read in place. */
__attribute__((unused)) static bool covers_each_ghost(const Halo *halo, int b) {
  static const FillPart parts[] = {FILL_COPIES, FILL_PROLONG, FILL_WALLS, FILL_BESIDE};
  const Field *field = halo->source.field;
  const Topology *topology = halo->source.topology;
  const Layout *layout = &field->shape.fine;
  const BlockRef *block = &field->blocks[b];
  const bool copied = need_every_ghost(&halo->source.readers, &halo->source.comm->config);
  int *writes = NEW(int, layout->var_stride);
  for (const FillPart *part = parts; part < parts + COUNT_OF(parts); part++) {
    const RowTable *table = &halo->fills[REACH_ALL][*part];
    const Row row = rows_get(table, block->slot);
    for (int i = 0; i < row.count; i++) {
      const BoxOp *op = (const BoxOp *)table->items.host + row.first + i;
      if (op->to.in_register)
        count_writes(writes, block, op->to, op->size, op->kind == BOX_PROLONG ? op->ndim : 0);
    }
  }
  for (int n = 0; n < topology->blocks[b].neighbor_count; n++) {
    const Neighbor *from = &topology_neighbors(topology, b)[n];
    const Link link = ghost_link(&field->shape, from);
    const bool direct =
        comm_is_direct(halo->source.comm, placement_owner(&topology->placement, from->gid));
    if (direct ? from->level_step == 0 && !copied : from->level_step >= 0)
      count_writes(writes, block, field_fine_view(field, block, link.to), link.size, 0);
  }
  int wrong = 0;
  for (int n = 0; n < layout_all_cells(layout); n++)
    wrong += writes[n] != (n >= layout_interior_cells(layout));
  free(writes);
  return wrong == 0;
}

void halo_plan(Halo *halo) {
  const Topology *topology = halo->source.topology;
  for (Need need = 0; need < NEEDS; need++) {
    if (!halo->exchanges[need]) continue;
    exchange_clear(halo->exchanges[need]);
    for (size_t i = 0; i < topology->border.count; i++) {
      /* A CPU runs a table backwards, so faces are packed first and load the edges' lines. */
      plan_messages(halo, need, topology->border.items[i], false);
      plan_messages(halo, need, topology->border.items[i], true);
    }
  }
  worklist_clear(&halo->edited);
  for (size_t i = 0; i < topology->edited.count; i++) {
    const BlockRef *block = &halo->source.field->blocks[topology->edited.items[i]];
    *TABLE_EDIT(&halo->beside, block->slot, Beside) = fill_beside(&halo->source, block->local);
    blockset_add(&halo->edited, block);
  }
  const Beside *beside = (const Beside *)halo->beside.host;
  fill_plan(halo->fills[REACH_ALL], &halo->source, beside, REACH_ALL);
  if (!fills_everything(halo))
    fill_plan(halo->fills[REACH_FACES], &halo->source, beside, REACH_FACES);
  for (size_t i = 0; i < topology->edited.count; i++)
    assert(covers_each_ghost(halo, topology->edited.items[i]));
}

Status halo_allocate(Halo *halo, BlockHistory blocks, Error *error) {
  const Field *field = halo->source.field;
  Device *device = field->device;
  TRY(table_upload(&halo->beside, (size_t)field->slot_count * sizeof(Beside), device, error));
  for (int part = 0; part < FILL_PARTS; part++) {
    for (int reach = 0; reach < REACHES; reach++)
      TRY(rowlist_make(&halo->lists[reach][part], &halo->fills[reach][part], &field->all, device,
                       error));
    TRY(rowlist_make(&halo->edited_lists[part], &halo->fills[REACH_FACES][part], &halo->edited,
                     device, error));
  }
  for (Need need = 0; need < NEEDS; need++)
    if (halo->exchanges[need]) TRY(exchange_allocate(halo->exchanges[need], blocks, 0, error));
  return STATUS_OK;
}

void halo_connect(Halo *halo) {
  for (Need need = 0; need < NEEDS; need++)
    if (halo->exchanges[need]) exchange_connect(halo->exchanges[need]);
}

void halo_share_frozen(Halo *halo) {
  const Field *field = halo->source.field;
  for (int other = 0; other < field->shape.registers; other++)
    if (other != field->current)
      box_run_rows(field->launcher, &halo->lists[REACH_ALL][FILL_FROZEN], field->shape.fine.nvar,
                   field_register_offset(field, field->current),
                   field_register_offset(field, other), NULL);
}

static const struct {
  Need need;
  Reach reach;
} scopes[] = {[HALO_FACES] = {NEED_STAGE, REACH_FACES},
              [HALO_TAGGING] = {NEED_TAGGING, REACH_ALL},
              [HALO_EDITED] = {NEED_STAGE, REACH_FACES},
              [HALO_ALL] = {NEED_ALL, REACH_ALL},
              [HALO_RENEW] = {NEED_ALL, REACH_ALL}};

Exchange *halo_begin(Halo *halo, HaloScope scope, ExchangePhases phases) {
  const Field *field = halo->source.field;
  const GhostReaders *readers = &halo->source.readers;
  assert(scope != HALO_ALL || need_every_ghost(readers, &halo->source.comm->config));
  if (scope == HALO_RENEW && !readers->frozen) scope = HALO_TAGGING;
  if (scope == HALO_TAGGING && readers->tagged_count == 0) scope = HALO_FACES;
  if (scope != HALO_RENEW && fills_everything(halo)) scope = HALO_ALL;
  const Need need = need_served_by(readers, &halo->source.comm->config, scopes[scope].need);
  assert(need != NEEDS);
  halo->scope = scope;
  halo->phases = phases;
  halo->in_flight = halo->exchanges[need];
  exchange_begin(halo->in_flight, field_register_offset(field, field->current), phases);
  return halo->in_flight;
}

void halo_end(Halo *halo) {
  const HaloScope scope = halo->scope;
  const RowList *parts =
      scope == HALO_EDITED ? halo->edited_lists : halo->lists[scopes[scope].reach];
  const Field *field = halo->source.field;
  const Beside *beside = halo_beside(halo);
  Perf *perf = halo->source.comm->perf;
  perf_enter(perf, halo->phases.local_copy);
  if (scope == HALO_ALL || scope == HALO_RENEW)
    field_run_rows(field, &parts[FILL_BESIDE], field->current, beside);
  field_run_rows(field, &parts[FILL_COPIES], field->current, beside);
  exchange_end(halo->in_flight);
  perf_enter(perf, halo->phases.prolong);
  if (scope == HALO_RENEW || !halo->source.readers.frozen) {
    field_run_rows(field, &parts[FILL_BORDERS], field->current, beside);
    field_run_rows(field, &parts[FILL_PROLONG], field->current, beside);
  }
  if (scope == HALO_RENEW) halo_share_frozen(halo);
  perf_enter(perf, halo->phases.local_copy);
  field_run_rows(field, &parts[FILL_WALLS], field->current, beside);
}
