/* Part of the format of Stoa's files, through their checksums: it must never change. */
#ifndef STOA_BASE_SCRAMBLE_H
#define STOA_BASE_SCRAMBLE_H

#include <stdint.h>

/** The finaliser of SplitMix64: each bit of the input flips about half of the output. */
static inline uint64_t scramble(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
  x = (x ^ x >> 27) * 0x94d049bb133111ebU;
  return x ^ x >> 31;
}

#endif
