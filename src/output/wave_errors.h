/* How far a linear wave has strayed from its initial state. */
#ifndef STOA_OUTPUT_WAVE_ERRORS_H
#define STOA_OUTPUT_WAVE_ERRORS_H

#include "amr/state.h"

/** Collective. Appends a row to the physics' error file. Only rank 0 writes, and so can fail. */
void wave_errors_append(const State *state, int64_t cycle, Error *error);

#endif
