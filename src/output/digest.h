/* Numbers that sum up the state. Both calls are collective, and return to every rank. */
#ifndef STOA_OUTPUT_DIGEST_H
#define STOA_OUTPUT_DIGEST_H

#include "amr/state.h"

/** Volume integrals for the package's history columns. */
void digest_sums(const State *state, double sums[MOST_SUMS]);
/** A hash of the leaves and their interior cells, which does not depend on the ranks. */
uint64_t digest_hash(const State *state);

#endif
