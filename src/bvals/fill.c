/* A block's coarser neighbours lie among the seven blocks of its parent's level that touch the
 * parent's corner where it sits. They are named here by a mask of the directions stepped along.
 *
 * Prolongation needs the mesh around those cells as the coarser level sees it. A coarser neighbour
 * on this rank has that in its own cells and face ghosts. Otherwise it is put together in the
 * block's coarse copy, with the same sums, so both ways give the same bits. */
#include "bvals/fill.h"

#include "bvals/link.h"

#include <assert.h>
#include <limits.h>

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

/* Not in 1D, where a block has no room for the vectors that run past its one row. */
static bool is_read_in_place(const FillSource *source, const Neighbor *neighbor) {
  return neighbor->level_step == 0 && is_direct(source, neighbor) && source->domain->ndim > 1;
}

Beside fill_beside(const FillSource *source, int b) {
  const Layout *layout = &source->field->shape.fine;
  const int *cells = layout->cells;
  Beside beside;
  for (int direction = 0; direction < 27; direction++)
    beside.beyond[direction] = source->field->blocks[b].data;
  for (int n = 0; n < source->topology->blocks[b].neighbor_count; n++) {
    const Neighbor *neighbor = &topology_neighbors(source->topology, b)[n];
    const int8_t *offset = neighbor->offset;
    if (is_read_in_place(source, neighbor))
      beside.beyond[direction_index(offset)] =
          local_block(source, neighbor)->data -
          layout_offset(layout, offset[0] * cells[0], offset[1] * cells[1], offset[2] * cells[2]);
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
static BoxView beside_view(const Planner *planner, const int8_t offset[3], const int at[3]) {
  return box_view(&planner->shape->fine, planner->beside->beyond[direction_index(offset)], at,
                  true);
}

/* A finer neighbour prolongates from this block, and its slopes reach one layer into the ghosts.
 * That much of a face is copied, even though kernels read it in place. */
static void plan_rim(const Planner *planner, const int8_t face[3]) {
  const Layout *layout = &planner->shape->fine;
  int at[3] = {INT_MAX, INT_MAX, INT_MAX}, size[3] = {0, 0, 0};
  for (uint32_t finer = planner->around->finer; finer; finer &= finer - 1) {
    int8_t offset[3];
    direction_offset(__builtin_ctz(finer), offset);
    const bool opposite = offset[0] * face[0] + offset[1] * face[1] + offset[2] * face[2] < 0;
    for (int d = 0; d < 3 && !opposite && is_wanted(planner, offset); d++) {
      const int cells = layout->cells[d], depth = (layout->ghosts[d] + 1) / 2;
      at[d] = LESSER(at[d], offset[d] > 0 ? cells - depth : 0);
      size[d] = GREATER(size[d], offset[d] < 0 ? depth : cells);
    }
  }
  if (size[0] == 0) return;
  for (int d = 0; d < 3; d++) {
    size[d] = face[d] ? 1 : size[d] - at[d];
    if (face[d]) at[d] = face[d] < 0 ? -1 : layout->cells[d];
  }
  add(planner, FILL_COPIES,
      box_op(BOX_COPY, beside_view(planner, face, at),
             field_fine_view(planner->source->field, planner->block, at), size, 0));
}

/* Restricts the block's cells and ghosts into a box of its coarse copy, cut at the block's faces,
 * as a neighbour may hold the ghosts. */
static void plan_coarsening(const Planner *planner, const int box_at[3], const int box_size[3]) {
  for (int direction = 0; direction < 27; direction++) {
    int8_t offset[3];
    direction_offset(direction, offset);
    int at[3], size[3];
    for (int d = 0; d < 3; d++) {
      const int cuts[4] = {INT_MIN / 2, 0, planner->shape->coarse.cells[d], INT_MAX / 2};
      at[d] = GREATER(box_at[d], cuts[offset[d] + 1]);
      size[d] = LESSER(box_at[d] + box_size[d], cuts[offset[d] + 2]) - at[d];
    }
    if (size[0] <= 0 || size[1] <= 0 || size[2] <= 0) continue;
    const int fine_at[3] = {2 * at[0], 2 * at[1], 2 * at[2]};
    add(planner, FILL_BORDERS,
        box_transfer(beside_view(planner, offset, fine_at),
                     field_coarse_view(planner->source->field, planner->block, at), size,
                     planner->shape->fine.ndim));
  }
}

/* The slopes of a box of coarse cells need one more layer on every side. Along `d`, one of those
 * two layers came with the box; this plans the other, unless it is another coarser neighbour's. */
static void plan_border(const Planner *planner, int mask, int d, const int box_at[3],
                        const int box_size[3]) {
  if (planner->coarser >> (mask ^ 1 << d) & 1) return;
  const Field *field = planner->source->field;
  const bool inward = mask >> d & 1;
  const int side = inward ? -planner->outward[d] : planner->outward[d];
  int at[3] = {box_at[0], box_at[1], box_at[2]}, size[3] = {box_size[0], box_size[1], box_size[2]};
  at[d] += side < 0 ? -1 : size[d];
  size[d] = 1;
  const BoxView to = field_coarse_view(field, planner->block, at);
  if (!inward && is_wall(planner, d, side)) {
    at[d] -= side;
    BoxOp op = box_op(BOX_MIRROR, field_coarse_view(field, planner->block, at), to, size, 0);
    op.flips = (uint8_t)(is_reflecting(planner, d, side) * planner->source->flipped << d);
    add(planner, FILL_BORDERS, op);
  } else {
    plan_coarsening(planner, at, size);
  }
}

static void plan_prolongation(const Planner *planner, const Neighbor *neighbor) {
  const int8_t *offset = neighbor->offset;
  const Field *field = planner->source->field;
  const int ndim = planner->shape->fine.ndim;
  const GhostBox box = coarse_facing_box(planner->shape, neighbor, planner->reach == REACH_ALL);
  const BoxView to = field_fine_view(field, planner->block, box.at);
  if (planner->source->readers.frozen)
    add(planner, FILL_FROZEN, box_op(BOX_COPY, to, to, box.size, 0));
  int at[3], size[3];
  for (int d = 0; d < 3; d++) {
    at[d] = box.at[d] / 2;
    size[d] = (box.size[d] + 1) / 2;
  }
  BoxView from = field_coarse_view(field, planner->block, at);
  if (!is_direct(planner->source, neighbor)) {
    for (int d = 0; d < ndim; d++) plan_border(planner, offset_mask(offset), d, at, size);
  } else {
    Link link = ghost_link(planner->shape, neighbor);
    for (int d = 0; d < ndim; d++) link.from[d] += at[d] - link.to[d];
    from = field_fine_view(field, local_block(planner->source, neighbor), link.from);
  }
  add(planner, FILL_PROLONG, box_op(BOX_PROLONG, from, to, size, ndim));
}

/* Ghosts beyond two or three walls are mirrored across all of them in one operation, so that the
 * boundary conditions need no order among themselves. */
static void plan_wall(const Planner *planner, const int8_t offset[3]) {
  const Layout *layout = &planner->shape->fine;
  int from[3], to[3], size[3], step[3];
  unsigned flips = 0;
  bool beyond = false;
  int8_t inside[3] = {offset[0], offset[1], offset[2]};
  for (int d = 0; d < 3; d++) {
    const int side = (int)offset[d], cells = layout->cells[d], depth = layout->ghosts[d];
    size[d] = side == 0 ? cells : depth;
    from[d] = to[d] = (side > 0) * cells - (side < 0) * depth;
    step[d] = 1;
    if (!is_wall(planner, d, side)) continue;
    const bool reflecting = is_reflecting(planner, d, side);
    beyond = true;
    inside[d] = 0;
    flips |= reflecting * planner->source->flipped << d;
    step[d] = reflecting ? -1 : 0;
    from[d] = side > 0 ? cells - 1 : reflecting * (depth - 1);
  }
  if (!beyond) return;
  const Field *field = planner->source->field;
  BoxOp op = box_op(BOX_MIRROR, beside_view(planner, inside, from),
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
      if (reach == REACH_ALL) plan_copy(&planner, neighbor, FILL_BESIDE);
      if (direction_order(neighbor->offset) == 1 && !source->readers.frozen)
        plan_rim(&planner, neighbor->offset);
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
