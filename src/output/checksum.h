/* The checksums in Stoa's files. They are part of the format: a change makes every file that a
 * release wrote look damaged. Each starts from a name, and takes in 64-bit values one by one. */
#ifndef STOA_OUTPUT_CHECKSUM_H
#define STOA_OUTPUT_CHECKSUM_H

#include "output/dump.h"

/** Not collective. Goes on from `sum` over `count` doubles or 64-bit integers. */
uint64_t checksum_words(uint64_t sum, const void *words, size_t count);
/** Not collective. Goes on from `sum`, which is 0 for a name. */
uint64_t checksum_text(uint64_t sum, const char *text);
/** Collective. Over each block's place, derefinement counter and interior cells, as they would be
 *  read back in that format. One without fields leaves the cells out. */
uint64_t checksum_blocks(const State *state, const DumpFormat *format);
/** Collective. `state_hash`: of the leaves and their interior cells, whatever the ranks. */
uint64_t checksum_state(const State *state);

#endif
