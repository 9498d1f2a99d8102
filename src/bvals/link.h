/* Which cells a block takes from one neighbour. Nothing here is collective. */
#ifndef STOA_BVALS_LINK_H
#define STOA_BVALS_LINK_H

#include "field/shape.h"
#include "mesh/neighbors.h"

/** A neighbour on the same level fills ghosts, and a finer one fills them by restriction. A coarser
 *  one fills the block's coarse copy, from which the ghosts are prolongated. */
typedef struct {
  int from[3]; /* in the neighbour's cells */
  int to[3];   /* in the block's cells, or in its coarse copy's */
  int size[3];
  int restrict_ndim;
} Link;

static inline Link ghost_link(const BlockShape *shape, const Neighbor *source) {
  const int step = (int)source->level_step;
  Link link = {.size = {1, 1, 1}, .restrict_ndim = step > 0 ? shape->fine.ndim : 0};
  for (int d = 0; d < shape->fine.ndim; d++) {
    const int cells = shape->fine.cells[d], half = cells / 2;
    const int depth = step < 0 ? shape->coarse.ghosts[d] : shape->fine.ghosts[d];
    const int upper = source->child >> d & 1;
    link.size[d] = depth;
    if (source->offset[d] < 0) {
      link.from[d] = cells - (step > 0 ? 2 * depth : depth);
      link.to[d] = -depth;
    } else if (source->offset[d] > 0) {
      link.to[d] = step < 0 ? half : cells;
    } else if (step == 0) {
      link.size[d] = cells;
    } else if (step > 0) {
      link.to[d] = upper * half;
      link.size[d] = half;
    } else { /* the coarser neighbour reaches on, past the block's sibling */
      link.from[d] = upper * (half - depth);
      link.to[d] = -upper * depth;
      link.size[d] = half + depth;
    }
  }
  return link;
}

/** The ghosts that lie in a coarser neighbour; with `edges`, also those that face it from beside
 *  the block's sibling. */
static inline Region coarse_facing_box(const BlockShape *shape, const Neighbor *coarser,
                                       bool edges) {
  Region box = {.size = {1, 1, 1}};
  for (int d = 0; d < shape->fine.ndim; d++) {
    const int cells = shape->fine.cells[d], depth = shape->fine.ghosts[d], past = edges * depth;
    if (coarser->offset[d] != 0)
      box.at[d] = coarser->offset[d] < 0 ? -depth : cells;
    else if (coarser->child >> d & 1)
      box.at[d] = -past;
    box.size[d] = coarser->offset[d] != 0 ? depth : cells + past;
  }
  return box;
}

/** The most cells that one block sends and receives in a ghost exchange, whatever surrounds it. */
size_t ghost_cells_bound(const BlockShape *shape, bool refined);

#endif
