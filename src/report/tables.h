/* The tables that Stoa adds to the log. They go to standard output, so only rank 0 should make
 * these calls. */
#ifndef STOA_REPORT_TABLES_H
#define STOA_REPORT_TABLES_H

#include "amr/census.h"
#include "perf/summary.h"

/** The phases, the worst rebuild and the memory. */
void tables_print_timers(const Summary *summary, bool modelled);
/** What `-m` prints after the mesh report. */
void tables_print_census(const Range figures[CENSUS_FIGURES], int ranks);

#endif
