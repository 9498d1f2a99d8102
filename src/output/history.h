/* The history file: a row of sums for each output. */
#ifndef STOA_OUTPUT_HISTORY_H
#define STOA_OUTPUT_HISTORY_H

#include "amr/state.h"
#include "step/moment.h"

/** Collective. The volume integrals of the package's columns, on every rank. */
void history_sums(const State *state, double sums[MOST_SUMS]);
/** Collective. Appends a row, after a header if asked or if the file is new. Only rank 0
 *  writes, and so only it can fail. */
void history_append(const State *state, Moment moment, const char *path, const char *format,
                    bool header, Error *error);
/** Not collective: call it on one rank. If the file has rows after `cycle`, copies it to `path.N`,
 *  removes them, and says so. Returns whether the file is there but lacks a row for `cycle`. */
bool history_rewind(const char *path, int64_t cycle, Error *error);
/** Not collective. Whether the file has rows under a header without this column. */
bool history_lacks(const char *path, const char *column);

#endif
