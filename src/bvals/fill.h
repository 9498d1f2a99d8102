/* The part of a ghost fill that stays within a rank, as tables of box operations. Nothing here is
 * collective. */
#ifndef STOA_BVALS_FILL_H
#define STOA_BVALS_FILL_H

#include "bvals/topology.h"
#include "comm/comm.h"
#include "field/field.h"

typedef enum {
  REACH_FACES, /* all that a stage, or the split of a block, reads */
  REACH_ALL    /* edges and corners too */
} Reach;

/** Start it zeroed. The tables run in this order, with the messages unpacked after the first. */
typedef struct {
  WorkList copies;  /* from the interiors of blocks on this rank */
  WorkList borders; /* completes the coarse copy around the cells to be prolongated */
  WorkList prolong;
  WorkList walls;  /* boundary conditions that read other ghosts */
  WorkList frozen; /* apart from those: copies frozen ghosts from one register to another */
} Fill;

/** What a fill is planned from. Borrows everything. */
typedef struct {
  const Comm *comm;
  const Domain *domain;
  const Topology *topology;
  const Field *field;
  unsigned flipped; /* bit v: a reflecting wall across x negates v, one across y the next, ... */
  bool frozen;      /* see halo.h */
} FillSource;

/** Plans for the blocks that `wanted` marks, or for all if it is NULL. */
void fill_plan(Fill *fill, const FillSource *source, Reach reach, const bool *wanted);
Status fill_upload(Fill *fill, Device *device, Error *error);
void fill_free(Fill *fill, Device *device);

/** Where a link from `source` lands in `block`. */
static inline BoxView fill_target(const Field *field, const BlockRef *block, const Neighbor *source,
                                  const int at[3]) {
  return source->level_step < 0 ? field_coarse_view(field, block, at)
                                : field_fine_view(field, block, at);
}

#endif
