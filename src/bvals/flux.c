#include "bvals/flux.h"

size_t flux_cells_bound(const Layout *layout) {
  size_t cells = 0;
  for (int d = 0; d < layout->ndim; d++) cells += 2 * (size_t)layout_face_cells(layout, d);
  return cells;
}

void flux_init(FluxCorrection *flux, FillSource source, bool wanted) {
  const Layout *layout = &source.field->shape.fine;
  const ExchangeSetup setup = {.nvar = layout->nvar,
                               .pack_size = source.field->launcher.pack_size,
                               .block_cells = flux_cells_bound(layout)};
  const bool refined = wanted && source.domain->max_level > 0;
  *flux = (FluxCorrection){.source = source,
                           .exchange = refined ? exchange_create(source.comm, setup) : NULL};
}

void flux_free(FluxCorrection *flux) {
  Device *device = flux->source.comm->device;
  exchange_destroy(flux->exchange);
  device_free(device, &flux->storage);
  worklist_free(&flux->saved, device);
  worklist_free(&flux->restrictions, device);
  for (int d = 0; d < 3; d++) worklist_free(&flux->faces[d], device);
}

size_t flux_restricted_face(const Layout *layout, int normal, int size[3]) {
  const int axes[2] = {face_first_axis(normal), face_second_axis(normal)};
  for (int i = 0; i < 2; i++) size[i] = axes[i] < layout->ndim ? layout->cells[axes[i]] / 2 : 1;
  size[2] = 1;
  return box_cells(size);
}

static size_t face_values(const Layout *layout, int normal) {
  return (size_t)layout_face_cells(layout, normal) * (size_t)layout->nvar;
}

/* The face arrays that a face needs: the block's own fluxes, and the finer side's mean. */
static size_t face_doubles(const Layout *layout, const Surroundings *around, int face) {
  int8_t offset[3] = {0, 0, 0};
  offset[face / 2] = face % 2 ? 1 : -1;
  const int direction = direction_index(offset);
  const size_t arrays = 2 * (around->finer >> direction & 1) + (around->coarser >> direction & 1);
  return arrays * face_values(layout, face / 2);
}

static void add_coarse_face(FluxCorrection *flux, const BlockRef *block, double *fluxes, int face) {
  const Layout *layout = &flux->source.field->shape.fine;
  const int d = face / 2, upper = face % 2;
  const double width = domain_cell_width(flux->source.domain, block->level, d);
  *WORKLIST_ADD(&flux->faces[d], block->local, CoarseFace) = (CoarseFace){
      .cells = block->data + (ptrdiff_t)upper * (layout->cells[d] - 1) * layout->stride[d],
      .fluxes = fluxes,
      .weight = (upper ? -1 : 1) / width};
}

static Status assign_faces(FluxCorrection *flux, Error *error) {
  const Topology *topology = flux->source.topology;
  const Field *field = flux->source.field;
  const Layout *layout = &field->shape.fine;
  size_t total = 0;
  for (int b = 0; b < topology->placement.count; b++)
    for (int face = 0; face < 6; face++) total += face_doubles(layout, &topology->blocks[b], face);
  TRY(device_reserve(field->device, total * sizeof(double), "fluxes", &flux->storage, error));

  double *next = flux->storage.data;
  worklist_clear(&flux->saved);
  for (int d = 0; d < 3; d++) worklist_clear(&flux->faces[d]);
  for (int b = 0; b < topology->placement.count; b++) {
    SavedFaces item = {{NULL}};
    for (int face = 0; face < 6; face++) {
      const size_t doubles = face_doubles(layout, &topology->blocks[b], face);
      if (doubles == 0) continue;
      item.faces[face] = next;
      next += doubles;
      if (doubles > face_values(layout, face / 2))
        add_coarse_face(flux, &field->blocks[b], item.faces[face], face);
    }
    *WORKLIST_ADD(&flux->saved, b, SavedFaces) = item;
  }
  return STATUS_OK;
}

/* The saved fluxes of local block `b` on its face towards `offset`. */
static BoxView saved_fluxes(const FluxCorrection *flux, int b, const int8_t offset[3]) {
  const Layout *layout = &flux->source.field->shape.fine;
  const int d = face_normal(offset);
  const int size[3] = {layout->cells[face_first_axis(d)], layout->cells[face_second_axis(d)], 1};
  const SavedFaces *blocks = (const SavedFaces *)flux->saved.host;
  return box_dense(blocks[b].faces[2 * d + (offset[d] > 0)], size);
}

/* Plans the fine fluxes that cross one face, from the side of local block `b`. */
static void plan_face(FluxCorrection *flux, int b, const Neighbor *neighbor) {
  const Comm *comm = flux->source.comm;
  const Topology *topology = flux->source.topology;
  const Layout *layout = &flux->source.field->shape.fine;
  const int gid = placement_gid(&topology->placement, b), d = face_normal(neighbor->offset);
  const Neighbor self = neighbor_reversed(neighbor, gid);
  Piece piece = {.peer = placement_owner(&topology->placement, neighbor->gid),
                 .block = b,
                 .view = saved_fluxes(flux, b, neighbor->offset),
                 .restrict_ndim = layout->ndim - 1};
  flux_restricted_face(layout, d, piece.size);
  const bool direct = comm_is_direct(comm, piece.peer);
  if (neighbor->level_step < 0) {
    piece.order = boundary_order(neighbor->gid, &self);
    if (!direct) exchange_add_send(flux->exchange, &piece);
    return;
  }
  const int column = (neighbor->child >> face_first_axis(d) & 1) * piece.size[0];
  const int row = (neighbor->child >> face_second_axis(d) & 1) * piece.size[1];
  piece.view.data += face_values(layout, d) + (size_t)(column + row * piece.view.y_stride);
  piece.order = boundary_order(gid, neighbor);
  if (direct)
    *WORKLIST_ADD(&flux->restrictions, b, BoxOp) = box_transfer(
        saved_fluxes(flux, placement_local(&topology->placement, neighbor->gid), self.offset),
        piece.view, piece.size, piece.restrict_ndim);
  else
    exchange_add_receive(flux->exchange, &piece);
}

Status flux_allocate(FluxCorrection *flux, BlockHistory blocks, Error *error) {
  const Topology *topology = flux->source.topology;
  Device *device = flux->source.comm->device;
  TRY(assign_faces(flux, error));
  TRY(worklist_upload(&flux->saved, device, error));
  if (!flux->exchange) return STATUS_OK;

  exchange_clear(flux->exchange);
  worklist_clear(&flux->restrictions);
  for (int b = 0; b < topology->placement.count; b++)
    for (int n = 0; n < topology->blocks[b].neighbor_count; n++) {
      const Neighbor *neighbor = &topology_neighbors(topology, b)[n];
      if (neighbor->level_step != 0 && direction_order(neighbor->offset) == 1)
        plan_face(flux, b, neighbor);
    }
  TRY(worklist_upload(&flux->restrictions, device, error));
  for (int d = 0; d < 3; d++) TRY(worklist_upload(&flux->faces[d], device, error));
  return exchange_allocate(flux->exchange, blocks, 0, error);
}

void flux_correct(FluxCorrection *flux, int register_index, double dt) {
  if (!flux->exchange) return;
  const Field *field = flux->source.field;
  exchange_begin(flux->exchange, 0, LOAD_ALL, exchange_phases_all(STEP_FLUX_CORRECTION));
  field_run_boxes(field, &flux->restrictions, 0);
  exchange_end(flux->exchange);
  /* One direction at a time: a cell at an edge then has one writer, and one order of sums. */
  for (int d = 0; d < field->shape.fine.ndim; d++)
    flux_correct_faces(field->launcher, &flux->faces[d], &field->shape.fine, d,
                       field_register_offset(field, register_index), dt);
}
