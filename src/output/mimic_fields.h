/* The file that a stand-in takes its variables from. */
#ifndef STOA_OUTPUT_MIMIC_FIELDS_H
#define STOA_OUTPUT_MIMIC_FIELDS_H

#include "deck/deck.h"
#include "perf/world.h"

/** Collective; errors stay in the deck. Sets `stoa/mimic/variables` and `components` from the
 * fields of the file that `stoa/mimic/like` names, and returns which those are. The caller frees
 * that text, which is NULL but on rank 0. */
char *mimic_fields_load(Deck *deck, World world);

#endif
