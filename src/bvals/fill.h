/* The part of a ghost fill that stays within a rank, as tables of box operations. Nothing here is
 * collective. */
#ifndef STOA_BVALS_FILL_H
#define STOA_BVALS_FILL_H

#include "bvals/need.h"
#include "bvals/overlap.h"
#include "comm/comm.h"
#include "field/field.h"

typedef enum {
  REACH_FACES, /* all that a stage, or the split of a block, reads */
  REACH_ALL,   /* edges and corners too */
  REACHES
} Reach;

/** They run in this order, with the messages unpacked after FILL_COPIES. */
typedef enum {
  FILL_BESIDE,  /* the copies that kernels can do without: only in REACH_ALL, if need_every_ghost()
                 */
  FILL_COPIES,  /* the rest, from the interiors of blocks on this rank */
  FILL_BORDERS, /* completes the coarse copy around the cells to be prolongated */
  FILL_PROLONG,
  FILL_WALLS,  /* boundary conditions at edges and corners, most of which read other ghosts */
  FILL_FROZEN, /* apart from those: copies frozen ghosts from one register to another */
  FILL_PARTS
} FillPart;

/** What a fill is planned from. Borrows everything. */
typedef struct {
  const Comm *comm;
  const Domain *domain;
  const Topology *topology;
  const Field *field;
  unsigned flipped; /* bit v: a reflecting wall across x negates v, one across y the next, ... */
  GhostReaders readers;
  ExchangeSetup exchange; /* but for `block_cells` */
} FillSource;

/** Where kernels find the ghosts of local block `b`, which the last move must have edited. */
Beside fill_beside(const FillSource *source, int b);
/** Edits the rows that the topology's last move outdated. A block's rows write only that block.
 *  `beside` is by slot. */
void fill_plan(RowTable parts[FILL_PARTS], const FillSource *source, const Beside *beside,
               Reach reach);

/** Where a link from `source` lands in `block`. */
static inline BoxView fill_target(const Field *field, const BlockRef *block, const Neighbor *source,
                                  const int at[3]) {
  return source->level_step < 0 ? field_coarse_view(field, block, at)
                                : field_fine_view(field, block, at);
}

#endif
