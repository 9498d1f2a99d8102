/* A stand-in for any Parthenon code: its mesh and its messages, without its physics. Nothing here
 * is collective. */
#ifndef STOA_PHYSICS_MIMIC_MIMIC_H
#define STOA_PHYSICS_MIMIC_MIMIC_H

#include "physics/package.h"

#define MIMIC_BLOCK "stoa/mimic"

extern const Package mimic_package;
extern const Key mimic_keys[];

bool stand_in_is_wanted(const Deck *deck);
/** Call it before deck_check(). If the deck asks for mimic, this edits it into one that Stoa can
 *  run, and says how on `notices` unless that is NULL. */
void stand_in_adapt(Deck *deck, FILE *notices);
/** Call it before reading the deck. Whether it is another code's, or has physics that Stoa lacks,
 *  and does not ask for mimic. */
bool stand_in_would_help(const Deck *deck);

#endif
