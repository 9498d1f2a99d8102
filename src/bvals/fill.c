/* A block's coarser neighbours lie among the seven blocks of its parent's level that touch the
 * parent's corner where it sits. They are named here by a mask of the directions stepped along.
 *
 * Prolongation needs the mesh around those cells as the coarser level sees it. A coarser neighbour
 * on this rank has that in its own cells and beside them. Otherwise it is put together in the
 * block's coarse copy, with the same sums, so both ways give the same bits. */
#include "bvals/fill.h"

#include "bvals/link.h"

#include <assert.h>

_Static_assert((int)MAX_NEIGHBORS <= (int)LONGEST_ROW, "a row has a copy from each neighbour");

typedef struct {
  int count;
  BoxOp ops[LONGEST_ROW];
} Draft;

/* One block's planning. */
typedef struct {
  Draft *drafts; /* of its row in each part */
  const Beside *beside;
  const FillSource *source;
  const BlockShape *shape;
  const BlockRef *block;
  const Surroundings *around;
  Reach reach;
  int outward[3];   /* -1 or 1: the side on which the block lies in its parent */
  unsigned coarser; /* bit m: the block at mask m is a leaf */
  unsigned remote;  /* bit m: it is also to be prolongated from, and is reached by messages */
} Planner;

static int offset_mask(const int8_t offset[3]) {
  return (offset[0] != 0) | (offset[1] != 0) << 1 | (offset[2] != 0) << 2;
}

static bool is_wall(const Planner *planner, int d, int side) {
  return side != 0 && planner->around->walls >> (2 * d + (side > 0)) & 1;
}

static bool is_reflecting(const Planner *planner, int d, int side) {
  return planner->source->domain->boundary[d][side > 0] == BOUNDARY_REFLECTING;
}

static void add(const Planner *planner, FillPart part, BoxOp op) {
  Draft *draft = &planner->drafts[part];
  assert(draft->count < LONGEST_ROW);
  draft->ops[draft->count++] = op;
}

static bool is_wanted(const Planner *planner, const int8_t offset[3]) {
  return planner->reach == REACH_ALL || direction_order(offset) == 1;
}

/* Whether slopes in the coarse copy reach into the region at `offset`. */
static bool borders_copy(const Planner *planner, const int8_t offset[3]) {
  bool borders = false;
  for (int d = 0; d < 3; d++) {
    if (offset[d] != 0 && offset[d] != planner->outward[d]) return false;
    borders |= planner->remote >> (offset_mask(offset) ^ 1 << d) & 1;
  }
  return borders;
}

static bool is_direct(const FillSource *source, const Neighbor *neighbor) {
  return comm_is_direct(source->comm, placement_owner(&source->topology->placement, neighbor->gid));
}

static const BlockRef *local_block(const FillSource *source, const Neighbor *neighbor) {
  return &source->field->blocks[placement_local(&source->topology->placement, neighbor->gid)];
}

static bool is_read_in_place(const FillSource *source, const Neighbor *neighbor) {
  return neighbor->level_step == 0 && is_direct(source, neighbor);
}

Beside fill_beside(const FillSource *source, int b) {
  const BlockShape *shape = &source->field->shape;
  const int *cells = shape->fine.cells;
  Beside beside = shape->own;
  for (int n = 0; n < source->topology->blocks[b].neighbor_count; n++) {
    const Neighbor *neighbor = &topology_neighbors(source->topology, b)[n];
    const int8_t *offset = neighbor->offset;
    if (!is_read_in_place(source, neighbor)) continue;
    Sector sector = shape->own.sectors[INTERIOR];
    sector.origin =
        local_block(source, neighbor)->data - source->field->blocks[b].data -
        sector_offset(&sector, offset[0] * cells[0], offset[1] * cells[1], offset[2] * cells[2]);
    beside.sectors[direction_index(offset)] = sector;
  }
  return beside;
}

static void plan_copy(const Planner *planner, const Neighbor *neighbor, FillPart part) {
  const Field *field = planner->source->field;
  const Link link = ghost_link(planner->shape, neighbor);
  add(planner, part,
      box_transfer(field_fine_view(field, local_block(planner->source, neighbor), link.from),
                   fill_target(field, planner->block, neighbor, link.to), link.size,
                   link.restrict_ndim));
}

/* A view of ghosts: the block's own, or the cells of a neighbour that is read in place. */
static BoxView beside_view(const Planner *planner, const int at[3]) {
  return field_view(planner->source->field, planner->block, planner->beside, at);
}

/* Restricts the block's cells and ghosts into a region of its coarse copy. */
static void plan_coarsening(const Planner *planner, Region region) {
  Region parts[SECTORS];
  const int count = region_cut(region, planner->shape->coarse.cells, parts);
  for (const Region *part = parts; part < parts + count; part++) {
    const int fine_at[3] = {2 * part->at[0], 2 * part->at[1], 2 * part->at[2]};
    add(planner, FILL_BORDERS,
        box_transfer(beside_view(planner, fine_at),
                     field_coarse_view(planner->source->field, planner->block, part->at),
                     part->size, planner->shape->fine.ndim));
  }
}

/* The slopes of a box of coarse cells need one more layer on every side. Along `d`, one of those
 * two layers came with the box; this plans the other, unless it is another coarser neighbour's. */
static void plan_border(const Planner *planner, int mask, int d, Region box) {
  if (planner->coarser >> (mask ^ 1 << d) & 1) return;
  const Field *field = planner->source->field;
  const bool inward = mask >> d & 1;
  const int side = inward ? -planner->outward[d] : planner->outward[d];
  int *at = box.at, *size = box.size;
  at[d] += side < 0 ? -1 : size[d];
  size[d] = 1;
  const BoxView to = field_coarse_view(field, planner->block, at);
  if (!inward && is_wall(planner, d, side)) {
    at[d] -= side;
    BoxOp op = box_op(BOX_MIRROR, field_coarse_view(field, planner->block, at), to, size, 0);
    op.flips = (uint8_t)(is_reflecting(planner, d, side) * planner->source->flipped << d);
    add(planner, FILL_BORDERS, op);
  } else {
    plan_coarsening(planner, box);
  }
}

/* Has a prolongation take the cells at `at` in the coarse copy from the neighbour itself. */
static void read_from_neighbor(const Planner *planner, const Neighbor *neighbor, const int at[3],
                               BoxOp *op) {
  const BlockRef *block = local_block(planner->source, neighbor);
  const Link link = ghost_link(planner->shape, neighbor);
  for (int d = 0; d < 3; d++) op->at[d] = link.from[d] + at[d] - link.to[d];
  op->slot = block->slot;
  op->from = field_fine_view(planner->source->field, block, op->at);
  for (int d = 0; d < planner->shape->fine.ndim; d++) {
    const bool lower = op->at[d] == 0,
               upper = op->at[d] + op->size[d] == planner->shape->fine.cells[d];
    op->from.ends |= (lower | upper << 1) << 2 * d;
  }
}

static Region halved(Region region) {
  for (int d = 0; d < 3; d++) {
    region.at[d] /= 2;
    region.size[d] = (region.size[d] + 1) / 2;
  }
  return region;
}

static void plan_prolongation(const Planner *planner, const Neighbor *neighbor) {
  const Field *field = planner->source->field;
  const int ndim = planner->shape->fine.ndim;
  const bool direct = is_direct(planner->source, neighbor);
  const Region ghosts = coarse_facing_box(planner->shape, neighbor, planner->reach == REACH_ALL);
  for (int d = 0; d < ndim && !direct; d++)
    plan_border(planner, offset_mask(neighbor->offset), d, halved(ghosts));
  Region parts[SECTORS];
  for (int n = region_cut(ghosts, planner->shape->fine.cells, parts); n-- > 0;) {
    const BoxView to = field_fine_view(field, planner->block, parts[n].at);
    if (planner->source->readers.frozen)
      add(planner, FILL_FROZEN, box_op(BOX_COPY, to, to, parts[n].size, 0));
    const Region coarse = halved(parts[n]);
    BoxOp op = box_op(BOX_PROLONG, field_coarse_view(field, planner->block, coarse.at), to,
                      coarse.size, ndim);
    if (direct) read_from_neighbor(planner, neighbor, coarse.at, &op);
    add(planner, FILL_PROLONG, op);
  }
}

/* Ghosts beyond two or three walls are mirrored across all of them in one operation, so that the
 * boundary conditions need no order among themselves. */
static void plan_wall(const Planner *planner, const int8_t offset[3]) {
  const Layout *layout = &planner->shape->fine;
  int from[3], to[3], size[3], step[3];
  unsigned flips = 0;
  bool beyond = false;
  for (int d = 0; d < 3; d++) {
    const int side = (int)offset[d], cells = layout->cells[d], depth = layout->ghosts[d];
    size[d] = side == 0 ? cells : depth;
    from[d] = to[d] = (side > 0) * cells - (side < 0) * depth;
    step[d] = 1;
    if (!is_wall(planner, d, side)) continue;
    const bool reflecting = is_reflecting(planner, d, side);
    beyond = true;
    flips |= reflecting * planner->source->flipped << d;
    step[d] = reflecting ? -1 : 0;
    from[d] = side > 0 ? cells - 1 : reflecting * (depth - 1);
  }
  if (!beyond) return;
  const Field *field = planner->source->field;
  BoxOp op = box_op(BOX_MIRROR, beside_view(planner, from),
                    field_fine_view(field, planner->block, to), size, 0);
  op.from.x_stride = (int8_t)step[0];
  op.from.y_stride *= step[1];
  op.from.z_stride *= step[2];
  op.flips = (uint8_t)flips;
  add(planner, direction_order(offset) == 1 ? FILL_COPIES : FILL_WALLS, op);
}

static void plan_walls(const Planner *planner) {
  for (int direction = 0; direction < 27; direction++) {
    int8_t offset[3];
    direction_offset(direction, offset);
    if (direction_exists(offset, planner->shape->fine.ndim) && is_wanted(planner, offset))
      plan_wall(planner, offset);
  }
}

static void plan_block(Draft drafts[FILL_PARTS], const FillSource *source, const Beside *beside,
                       Reach reach, int b) {
  const Topology *topology = source->topology;
  const Surroundings *around = &topology->blocks[b];
  const Neighbor *neighbors = topology_neighbors(topology, b);
  Planner planner = {.drafts = drafts,
                     .beside = beside,
                     .source = source,
                     .shape = &source->field->shape,
                     .block = &source->field->blocks[b],
                     .around = around,
                     .reach = reach};
  for (int d = 0; d < 3; d++) planner.outward[d] = around->child >> d & 1 ? 1 : -1;
  for (int n = 0; around->coarser && n < around->neighbor_count; n++) {
    if (neighbors[n].level_step >= 0) continue;
    const unsigned bit = 1U << offset_mask(neighbors[n].offset);
    planner.coarser |= bit;
    if (is_wanted(&planner, neighbors[n].offset) && !is_direct(source, &neighbors[n]))
      planner.remote |= bit;
  }
  for (int n = 0; n < around->neighbor_count; n++) {
    const Neighbor *neighbor = &neighbors[n];
    const bool coarser = neighbor->level_step < 0, wanted = is_wanted(&planner, neighbor->offset);
    if (is_read_in_place(source, neighbor)) {
      if (reach == REACH_ALL && need_every_ghost(&source->readers, &source->comm->config))
        plan_copy(&planner, neighbor, FILL_BESIDE);
      continue;
    }
    const bool read =
        (wanted && !coarser) || (planner.remote && borders_copy(&planner, neighbor->offset));
    if (read && is_direct(source, neighbor)) plan_copy(&planner, neighbor, FILL_COPIES);
    if (wanted && coarser) plan_prolongation(&planner, neighbor);
  }
  if (around->walls) plan_walls(&planner);
}

void fill_plan(RowTable parts[FILL_PARTS], const FillSource *source, const Beside *beside,
               Reach reach) {
  const Topology *topology = source->topology;
  /* Backwards, so that new rows fill the holes in order. */
  for (size_t i = topology->vacated.count; i-- > 0;)
    for (int part = 0; part < FILL_PARTS; part++)
      rows_drop(&parts[part], topology->vacated.items[i]);
  Draft drafts[FILL_PARTS];
  for (size_t i = 0; i < topology->edited.count; i++) {
    const int b = topology->edited.items[i], slot = source->field->blocks[b].slot;
    for (int part = 0; part < FILL_PARTS; part++) drafts[part].count = 0;
    plan_block(drafts, source, &beside[slot], reach, b);
    for (int part = 0; part < FILL_PARTS; part++)
      rows_put(&parts[part], slot, drafts[part].ops, drafts[part].count, sizeof(BoxOp));
  }
}
