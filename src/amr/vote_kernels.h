/* A block's vote by a refinement criterion that looks at the solution. Nothing here is collective.
 * Valid in kernel files. */
#ifndef STOA_AMR_VOTE_KERNELS_H
#define STOA_AMR_VOTE_KERNELS_H

#include "physics/kernels.h"

/** Queues the vote of each slab. The pass's offset is that of the criterion's quantities. `beside`
 *  is in device memory, by slot. Unless it is the `first`, a vote replaces only a lower one. */
void vote_blocks(Pass pass, const Beside *beside, FlowCriterion criterion, bool first,
                 BlockFindings *findings);

#endif
