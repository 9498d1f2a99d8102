/* The log: Parthenon's lines, then Stoa's own tables. They go to standard output, so only rank 0
 * should make these calls. */
#ifndef STOA_REPORT_LOG_H
#define STOA_REPORT_LOG_H

#include "amr/census.h"
#include "amr/state.h"
#include "perf/summary.h"
#include "step/timeline.h"

/** What has happened since the last cycle line. */
typedef struct {
  double zone_cycles;
  double wsec, wsec_amr; /* the second is part of the first */
} Interval;

void log_variables(const Physics *physics);
void log_cycle(Moment moment, Interval interval, double wsec_total, bool adaptive);
void log_mesh(const Mesh *mesh, bool is_new);
/** `stop` is what ended the run early, or NULL. `total` is since the count of cycles began. */
void log_summary(const State *state, const Timeline *timeline, const char *stop, Interval total,
                 bool printed_cycles);

/** The phases, the worst rebuild and the memory. */
void log_timers(const Summary *summary, bool modelled);
/* What `-m` prints. */
void log_census(const Mesh *mesh, const Census *census, int ranks);
void log_outlook(const Outlook *outlook, int ranks);
void log_plan(const Census *rows, size_t count, const char *policy);

#endif
