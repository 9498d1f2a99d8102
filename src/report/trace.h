/* The phases of every rank as a timeline, in the Trace Event format that Perfetto opens. */
#ifndef STOA_REPORT_TRACE_H
#define STOA_REPORT_TRACE_H

#include "perf/world.h"

/** Collective. Ends the tracing. Rank 0 writes the file, and so only it can fail. */
void trace_write(World world, const char *path, Error *error);

#endif
