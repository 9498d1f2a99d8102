#include "bvals/flux.h"

#include <string.h>

size_t flux_cells_bound(const Layout *layout) {
  size_t cells = 0;
  for (int d = 0; d < layout->ndim; d++) cells += 2 * (size_t)layout_face_cells(layout, d);
  return cells;
}

void flux_init(FluxCorrection *flux, FillSource source, bool wanted) {
  const Layout *layout = &source.field->shape.fine;
  ExchangeSetup setup = source.exchange;
  setup.block_cells = flux_cells_bound(layout);
  const bool refined = wanted && source.domain->max_level > 0;
  *flux = (FluxCorrection){.source = source,
                           .exchange = refined ? exchange_create(source.comm, setup) : NULL};
  for (int d = 0; d < 3; d++) {
    const size_t values = (size_t)layout_face_cells(layout, d) * (size_t)layout->nvar;
    flux->pools[d] = (BlockPool){.device = source.comm->device,
                                 .policy = BLOCKS_POOLED,
                                 .slot_bytes = values * sizeof(double),
                                 .noun = "flux array"};
  }
}

void flux_free(FluxCorrection *flux) {
  Device *device = flux->source.comm->device;
  exchange_destroy(flux->exchange);
  free(flux->arrays.items);
  table_free(&flux->saved, device);
  for (int d = 0; d < 3; d++) pool_free(&flux->pools[d]);
  for (int t = 0; t < FLUX_TABLES; t++) {
    rows_free(&flux->tables[t], device);
    for (int zone = 0; zone < ZONES; zone++) rowlist_free(&flux->lists[zone][t], device);
  }
}

size_t flux_restricted_face(const Layout *layout, int normal, int size[3]) {
  const int axes[2] = {face_first_axis(normal), face_second_axis(normal)};
  for (int i = 0; i < 2; i++) size[i] = axes[i] < layout->ndim ? layout->cells[axes[i]] / 2 : 1;
  size[2] = 1;
  return box_cells(size);
}

static int face_towards(const int8_t offset[3]) {
  const int d = face_normal(offset);
  return 2 * d + (offset[d] > 0);
}

static FaceArrays *arrays_of(const FluxCorrection *flux, int b) {
  return &flux->arrays.items[flux->source.field->blocks[b].slot];
}

typedef ARRAY(double **) Wants;

static void give_back(BlockPool *pool, double **array) {
  if (*array) pool_give(pool, *array);
  *array = NULL;
}

static void review(BlockPool *pool, double **array, bool needed, Wants *wants) {
  if (!needed) give_back(pool, array);
  if (needed && !*array) ARRAY_PUSH(wants, array);
}

/* An array that is still needed stays: the row of the block across its face may point to it. */
static Status assign_arrays(FluxCorrection *flux, int d, Error *error) {
  const Topology *topology = flux->source.topology;
  BlockPool *pool = &flux->pools[d];
  Wants wants = {0};
  for (int face = 2 * d; face < 2 * d + 2; face++)
    for (size_t i = topology->vacated.count; i-- > 0;) {
      give_back(pool, &flux->arrays.items[topology->vacated.items[i]].own[face]);
      give_back(pool, &flux->arrays.items[topology->vacated.items[i]].mean[face]);
    }
  for (size_t i = 0; i < topology->edited.count; i++) {
    const Surroundings *around = &topology->blocks[topology->edited.items[i]];
    FaceArrays *arrays = arrays_of(flux, topology->edited.items[i]);
    for (int side = 0; side < 2; side++) {
      int8_t offset[3] = {0, 0, 0};
      offset[d] = side ? 1 : -1;
      const uint32_t bit = 1U << direction_index(offset);
      review(pool, &arrays->own[2 * d + side], (around->finer | around->coarser) & bit, &wants);
      review(pool, &arrays->mean[2 * d + side], around->finer & bit, &wants);
    }
  }
  Status status = STATUS_OK;
  for (size_t i = 0; i < wants.count && status == STATUS_OK; i++)
    status = pool_take(pool, wants.count - i, wants.items[i], error);
  free(wants.items);
  return status;
}

static BoxView face_view(const Layout *layout, double *array, int d) {
  const int size[3] = {layout->cells[face_first_axis(d)], layout->cells[face_second_axis(d)], 1};
  return box_dense(array, size);
}

/* The fine fluxes that cross a face at a level jump, from the side of local block `b`. */
static Piece face_piece(const FluxCorrection *flux, int b, const Neighbor *neighbor) {
  const Placement *placement = &flux->source.topology->placement;
  const Layout *layout = &flux->source.field->shape.fine;
  const int gid = placement_gid(placement, b), face = face_towards(neighbor->offset), d = face / 2;
  Piece piece = {.peer = placement_owner(placement, neighbor->gid),
                 .block = b,
                 .nvar = layout->nvar,
                 .restrict_ndim = layout->ndim - 1,
                 .whole_cells = 3 * whole_buffer_cells(layout, neighbor->offset)};
  flux_restricted_face(layout, d, piece.size);
  if (neighbor->level_step < 0) {
    const Neighbor self = neighbor_reversed(neighbor, gid);
    piece.order = boundary_order(neighbor->gid, &self);
    piece.view = face_view(layout, arrays_of(flux, b)->own[face], d);
    return piece;
  }
  const int column = (neighbor->child >> face_first_axis(d) & 1) * piece.size[0];
  const int row = (neighbor->child >> face_second_axis(d) & 1) * piece.size[1];
  piece.order = boundary_order(gid, neighbor);
  piece.view = face_view(layout, arrays_of(flux, b)->mean[face], d);
  piece.view.data += column + row * piece.view.y_stride;
  return piece;
}

static bool is_jump(const Neighbor *neighbor) {
  return neighbor->level_step != 0 && direction_order(neighbor->offset) == 1;
}

static void plan_messages(FluxCorrection *flux, int b) {
  const Topology *topology = flux->source.topology;
  for (int n = 0; n < topology->blocks[b].neighbor_count; n++) {
    const Neighbor *neighbor = &topology_neighbors(topology, b)[n];
    if (!is_jump(neighbor)) continue;
    const Piece piece = face_piece(flux, b, neighbor);
    if (comm_is_direct(flux->source.comm, piece.peer)) continue;
    exchange_add(flux->exchange, neighbor->level_step < 0, piece, 0);
  }
}

static void plan_restrictions(FluxCorrection *flux, int b) {
  const Topology *topology = flux->source.topology;
  const Field *field = flux->source.field;
  BoxOp ops[MAX_NEIGHBORS];
  int count = 0;
  for (int n = 0; topology->blocks[b].finer && n < topology->blocks[b].neighbor_count; n++) {
    const Neighbor *neighbor = &topology_neighbors(topology, b)[n];
    if (neighbor->level_step < 0 || !is_jump(neighbor)) continue;
    const Piece piece = face_piece(flux, b, neighbor);
    if (!comm_is_direct(flux->source.comm, piece.peer)) continue;
    const int facing = face_towards(neighbor->offset) ^ 1;
    const FaceArrays *fine = arrays_of(flux, placement_local(&topology->placement, neighbor->gid));
    ops[count++] = box_transfer(face_view(&field->shape.fine, fine->own[facing], facing / 2),
                                piece.view, piece.size, piece.restrict_ndim);
  }
  rows_put(&flux->tables[FLUX_RESTRICTIONS], field->blocks[b].slot, ops, count, sizeof *ops);
}

static void plan_corrections(FluxCorrection *flux, int b, int d) {
  const Layout *layout = &flux->source.field->shape.fine;
  const BlockRef *block = &flux->source.field->blocks[b];
  const FaceArrays *arrays = arrays_of(flux, b);
  CoarseFace faces[2];
  int count = 0;
  for (int upper = 0; upper < 2; upper++) {
    if (!arrays->mean[2 * d + upper]) continue;
    faces[count++] = (CoarseFace){
        .cells = block->data + (ptrdiff_t)upper * (layout->cells[d] - 1) * layout->stride[d],
        .own = arrays->own[2 * d + upper],
        .mean = arrays->mean[2 * d + upper],
        .weight = (upper ? -1 : 1) / domain_cell_width(flux->source.domain, block->level, d)};
  }
  rows_put(&flux->tables[d], block->slot, faces, count, sizeof *faces);
}

static void edit_rows(FluxCorrection *flux) {
  const Topology *topology = flux->source.topology;
  for (size_t i = topology->vacated.count; i-- > 0;)
    for (int t = 0; t < FLUX_TABLES; t++) rows_drop(&flux->tables[t], topology->vacated.items[i]);
  for (size_t i = 0; i < topology->edited.count; i++) {
    const int b = topology->edited.items[i];
    SavedFaces *saved = TABLE_EDIT(&flux->saved, flux->source.field->blocks[b].slot, SavedFaces);
    memcpy(saved->faces, arrays_of(flux, b)->own, sizeof saved->faces);
    if (!flux->exchange) continue;
    plan_restrictions(flux, b);
    for (int d = 0; d < 3; d++) plan_corrections(flux, b, d);
  }
}

Status flux_allocate(FluxCorrection *flux, const Overlap *overlap, BlockHistory blocks,
                     Error *error) {
  const Topology *topology = flux->source.topology;
  const Field *field = flux->source.field;
  while (flux->arrays.count < (size_t)field->slot_count) ARRAY_PUSH(&flux->arrays, (FaceArrays){0});
  for (int d = 0; d < 3 && flux->exchange; d++) TRY(assign_arrays(flux, d, error));
  edit_rows(flux);
  TRY(table_upload(&flux->saved, flux->arrays.count * sizeof(SavedFaces), field->device, error));
  if (!flux->exchange) return STATUS_OK;

  for (Zone zone = 0; zone < ZONES; zone++)
    for (int t = 0; t < FLUX_TABLES; t++)
      TRY(rowlist_make(&flux->lists[zone][t], &flux->tables[t], overlap_zone(overlap, field, zone),
                       field->device, error));
  exchange_clear(flux->exchange);
  for (size_t i = 0; i < topology->border.count; i++)
    plan_messages(flux, topology->border.items[i]);
  return exchange_allocate(flux->exchange, blocks, 0, error);
}

void flux_begin(FluxCorrection *flux) {
  if (flux->exchange) exchange_begin(flux->exchange, 0, exchange_phases_all(STEP_FLUX_CORRECTION));
}

void flux_correct(FluxCorrection *flux, Zone zone, int register_index, double dt) {
  if (!flux->exchange) return;
  const Field *field = flux->source.field;
  perf_enter(flux->source.comm->perf, STEP_FLUX_CORRECTION);
  field_run_rows(field, &flux->lists[zone][FLUX_RESTRICTIONS], 0, NULL);
  if (zone == ZONE_BORDER) exchange_end(flux->exchange);
  /* One direction at a time: a cell at an edge then has one writer, and one order of sums. */
  for (int d = 0; d < field->shape.fine.ndim; d++)
    flux_correct_faces(field->launcher, &flux->lists[zone][d], &field->shape.fine, d,
                       field_register_offset(field, register_index), dt);
}
