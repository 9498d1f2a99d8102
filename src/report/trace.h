/* The phases of every rank as a timeline, in the Trace Event format that Perfetto opens. */
#ifndef STOA_REPORT_TRACE_H
#define STOA_REPORT_TRACE_H

#include "perf/perf.h"

#include <mpi.h>

/** Collective. Ends the tracing. Each rank writes its own part of the file; if one cannot, rank 0
 *  writes them all, and so only it can fail. */
void trace_write(Perf *perf, const char *path, MPI_Comm comm, Error *error);

#endif
