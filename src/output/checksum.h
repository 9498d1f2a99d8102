/* The checksums in Stoa's files. They are part of the format: a change makes every file that a
 * release wrote look damaged. Each starts from a name, and takes in 64-bit values one by one. */
#ifndef STOA_OUTPUT_CHECKSUM_H
#define STOA_OUTPUT_CHECKSUM_H

#include "amr/state.h"

/** The finaliser of SplitMix64: each bit of the input flips about half of the output. */
static inline uint64_t scramble(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
  x = (x ^ x >> 27) * 0x94d049bb133111ebU;
  return x ^ x >> 31;
}

/** Not collective. Goes on from `sum` over `count` doubles or 64-bit integers. */
uint64_t checksum_words(uint64_t sum, const void *words, size_t count);
/** Not collective. Goes on from `sum`, which is 0 for a name. */
uint64_t checksum_text(uint64_t sum, const char *text);
/** Collective. Over each block's place, derefinement counter and interior cells, as they would be
 *  read back from reals of `real_bytes`: 8, 4, or 0 to leave the cells out. */
uint64_t checksum_blocks(const State *state, int real_bytes);

#endif
