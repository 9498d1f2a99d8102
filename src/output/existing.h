/* The files that are in the output folder before a run writes there. Nothing here is collective:
 * rank 0 makes these calls, from that folder. */
#ifndef STOA_OUTPUT_EXISTING_H
#define STOA_OUTPUT_EXISTING_H

#include "output/outputs.h"

/** Bad input if an output has the name of a file that the run replays or, for a stand-in, of any
 *  file that a stand-in did not write. */
void existing_check(const Outputs *outputs, const MeshSeries *replay, bool is_stand_in,
                    Error *error);

/** Whether the file at the dump's path holds a state that would be lost with it. A name that is
 *  `reused`, such as the final one, may replace an earlier state of the same run. */
bool existing_must_keep(Writer *writer, const Dump *dump, bool reused);

#endif
