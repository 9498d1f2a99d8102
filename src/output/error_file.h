/* How far a run has strayed from its initial state. */
#ifndef STOA_OUTPUT_ERROR_FILE_H
#define STOA_OUTPUT_ERROR_FILE_H

#include "amr/state.h"

/** Collective. Appends a row to the physics' error file. Only rank 0 writes, and so can fail. */
void error_file_append(const State *state, int64_t cycle, Error *error);

#endif
