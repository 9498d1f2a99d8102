/* Which ghosts a fill must fetch from other ranks, and the pieces of messages that carry them.
 * Nothing here is collective. */
#ifndef STOA_BVALS_NEED_H
#define STOA_BVALS_NEED_H

#include "bvals/link.h"
#include "comm/side.h"

/** What reads a run's ghosts. */
typedef struct {
  int stage_layers;               /* of each face */
  int first_tagged, tagged_count; /* the variables that criteria read at edges and corners */
  bool frozen;                    /* see halo.h */
  bool output;                    /* files hold every ghost */
} GhostReaders;

/** Each has an exchange of its own, so that a message holds only what will be read. */
typedef enum { NEED_STAGE, NEED_TAGGING, NEED_ALL, NEEDS } Need;

/** The exchange that is used for `need`: its own, a larger one that the run has anyway, or NEEDS if
 *  the run never has that need. */
Need need_served_by(const GhostReaders *readers, const CommConfig *config, Need need);

/** Whether the run ever fills the ghosts that kernels read in place. */
static inline bool need_every_ghost(const GhostReaders *readers, const CommConfig *config) {
  return config->refill == REFILL_ALL || readers->frozen || readers->output;
}

/** The cells and variables that cross one boundary. */
typedef struct {
  Link link;
  int first_var, nvar; /* none if nothing crosses */
} Crossing;

/** What a block receives from `neighbor`, or sends to it. Bit direction_index() of `coarser` is set
 *  where the block's neighbours are coarser. */
Crossing need_crossing(const GhostReaders *readers, Need need, const BlockShape *shape,
                       uint32_t coarser, const Neighbor *neighbor, bool sending);

/** The cells in Parthenon's buffer for the ghosts at `offset`. One for fluxes has three times as
 *  many as its face's. */
size_t whole_buffer_cells(const Layout *layout, const int8_t offset[3]);

#endif
