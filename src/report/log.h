/* The log's lines, as Parthenon prints them. They go to standard output, so only rank 0 should
 * make these calls. */
#ifndef STOA_REPORT_LOG_H
#define STOA_REPORT_LOG_H

#include "amr/state.h"
#include "step/moment.h"

/** What has happened since the last cycle line. */
typedef struct {
  double zone_cycles;
  double wsec, wsec_amr; /* the second is part of the first */
} Interval;

typedef struct {
  const char *interruption; /* what stopped the run early, or NULL */
  bool completed;
  bool printed_cycles;
  double time_limit;
  int64_t cycle_limit;
  double zone_cycles, wsec_total;
} Ending;

void log_variables(const Physics *physics);
void log_setup_complete(void);
void log_cycle(Moment moment, Interval interval, double wsec_total, bool adaptive);
void log_mesh(const Mesh *mesh, bool is_new);
/** The body of log_mesh(), without its dashed lines. */
void log_mesh_structure(const Mesh *mesh);
void log_summary(const State *state, Moment moment, const Ending *ending);

#endif
