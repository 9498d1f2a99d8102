/* The part of a ghost fill that stays within a rank, done for each block as the next kernel comes
 * to it. A pass of its own would bring every block through the cache once more. Nothing here is
 * collective. */
#ifndef STOA_BVALS_FUSED_FILL_H
#define STOA_BVALS_FUSED_FILL_H

#include "bvals/fill.h"

/** Start it zeroed. Owns its list; borrows the source and the fill. */
typedef struct {
  const FillSource *source;
  const Fill *fill;
  uint32_t directions; /* bit direction_index(): ghosts there are filled */
  BlockList early;     /* the blocks whose copies cannot wait */
  ptrdiff_t offset;    /* of the register being filled */
  bool fetches;        /* as the next kernel does not */
} FusedFill;

bool fused_fill_suits(const FillSource *source);
/** Call it after each update of the topology. */
void fused_fill_plan(FusedFill *fused, const FillSource *source, const Fill *fill, Reach reach);
void fused_fill_free(FusedFill *fused);

/** Makes the copies that cannot wait. The result does the rest, once the messages are unpacked, and
 *  times it as a step's local copies and prolongation. */
Prelude fused_fill_start(FusedFill *fused, int register_index, bool before_stage);

#endif
