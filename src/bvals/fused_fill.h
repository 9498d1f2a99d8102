/* The part of a ghost fill that stays within a rank, done for each block while a kernel has it in
 * cache. A pass of its own would bring every block through the cache once more. Nothing here is
 * collective. */
#ifndef STOA_BVALS_FUSED_FILL_H
#define STOA_BVALS_FUSED_FILL_H

#include "bvals/fill.h"

/** Where a hook works. */
typedef struct {
  const struct FusedFill *fused;
  ptrdiff_t offset; /* of the register being filled */
} FusedTarget;

/** Start it zeroed. Owns its list; borrows the source and the fills. */
typedef struct FusedFill {
  const FillSource *source;
  const Fill *fill, *whole;  /* its own, and REACH_ALL's */
  BlockList early;           /* the blocks with work that no hook can do */
  FusedTarget before, after; /* a stage has both, for two registers */
} FusedFill;

bool fused_fill_suits(const FillSource *source);
/** Call it after each update of the topology. */
void fused_fill_plan(FusedFill *fused, const FillSource *source, const Fill fills[REACHES],
                     Reach reach);
void fused_fill_free(FusedFill *fused);

/* Three steps, whose hooks time their work as a step's local copies and prolongation. */

/** The result restricts a block that a stage has finished into its coarser neighbours. */
Hook fused_fill_push(FusedFill *fused, int register_index);
/** Does what can neither follow that stage nor wait. The result does the rest, once the messages
 *  are unpacked. */
Hook fused_fill_start(FusedFill *fused, int register_index);

#endif
