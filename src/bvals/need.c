#include "bvals/need.h"

#include "bvals/topology.h"

Need need_served_by(const GhostReaders *readers, const CommConfig *config, Need need) {
  const bool tags = readers->tagged_count > 0;
  if (config->refill == REFILL_ALL) return NEED_ALL;
  if (need == NEED_TAGGING && !tags) return NEED_STAGE;
  /* Tagging reads prolongated edges and corners, whose slopes need all the other ghosts. */
  if (need == NEED_TAGGING && !readers->frozen) return NEED_ALL;
  if (need == NEED_ALL && !tags && !need_every_ghost(readers, config)) return NEEDS;
  return need;
}

/* Whether prolongation reads this edge: its slopes do if a face beside the edge has a coarser
 * neighbour. By 2:1 balance, the receiver is then no coarser than the sender. Both blocks touch
 * that neighbour, so both give the same answer. */
static bool prolongation_reads(uint32_t coarser, const Neighbor *neighbor, bool sending) {
  if (direction_order(neighbor->offset) != 2) return false;
  if (neighbor->level_step != 0) return sending != (neighbor->level_step < 0);
  for (int d = 0; d < 3; d++) {
    int8_t face[3] = {0, 0, 0};
    face[d] = neighbor->offset[d];
    if (coarser >> direction_index(face) & 1) return true;
  }
  return false;
}

/* Cuts a link down to the ghost layers nearest the receiver's interior. */
static void trim(Link *link, const Neighbor *source, int layers) {
  for (int d = 0; d < 3; d++) {
    const int cut = source->offset[d] != 0 ? GREATER(0, link->size[d] - layers) : 0;
    link->size[d] -= cut;
    if (source->offset[d] > 0) continue;
    link->to[d] += cut;
    link->from[d] += cut << source->level_step;
  }
}

Crossing need_crossing(const GhostReaders *readers, Need need, const BlockShape *shape,
                       uint32_t coarser, const Neighbor *neighbor, bool sending) {
  const Neighbor source = sending ? neighbor_reversed(neighbor, 0) : *neighbor;
  Crossing crossing = {ghost_link(shape, &source), 0, shape->fine.nvar};
  if (need == NEED_ALL) return crossing;
  const bool face = direction_order(source.offset) == 1;
  if (source.level_step < 0) {
    if (readers->frozen || !(face || prolongation_reads(coarser, neighbor, sending)))
      crossing.nvar = 0;
  } else if (face) {
    trim(&crossing.link, &source,
         GREATER(readers->stage_layers, need == NEED_TAGGING ? TAGGING_LAYERS : 0));
  } else if (need == NEED_TAGGING) {
    trim(&crossing.link, &source, TAGGING_LAYERS);
    crossing.first_var = readers->first_tagged;
    crossing.nvar = readers->tagged_count;
  } else if (readers->frozen || !prolongation_reads(coarser, neighbor, sending)) {
    crossing.nvar = 0;
  }
  return crossing;
}

size_t whole_buffer_cells(const Layout *layout, const int8_t offset[3]) {
  size_t cells = 1;
  for (int d = 0; d < 3; d++)
    cells *= 1 + (size_t)(offset[d] ? layout->ghosts[d] : layout->cells[d] + 2 * layout->ghosts[d]);
  return cells;
}
