/* A run of the solver, in three parts: setup.c, driver.c and results.c. */
#ifndef STOA_APP_RUN_H
#define STOA_APP_RUN_H

#include "app/config.h"
#include "app/signals.h"
#include "perf/watchdog.h"
#include "report/log.h"
#include "report/report.h"

/** Borrows `config` and the timers. Must not be moved. */
typedef struct {
  const Config *config;
  Comm comm;
  Environment environment;
  Watchdog *watchdog;
  /* The watchdog's thread reads a part of the run only once these say that it is whole. */
  atomic_bool has_folder; /* until then no report is written: it would land elsewhere, or fail */
  atomic_bool has_grid;
  Grid grid;
  Timeline timeline;
  Criteria criteria;
  Writer writer;

  bool mesh_changed;    /* by the last rebuild check */
  bool rebuild_pending; /* this cycle's was abandoned, here or in the run that is resumed */
  bool state_is_sound;  /* false before the first cells are set, and after an unphysical one */
  int stop; /* the signal that ends the run early, or 0; as in Parthenon, SIGALRM for -t */
  RunFigures figures;
  double loop_started, counting_since; /* wall clock; 0 until the loop starts */
  double logged_at;
  double next_look; /* for output_now */
  Interval unlogged;
  bool printed_cycles;
} Run;

/* All are collective, and give every rank the same status. */

/** Everything up to the first time step. */
Status setup_run(Run *run, Error *error);
/** The loop, its outputs and its log. */
Status driver_evolve(Run *run, Error *error);
/** Prints the timers and writes the report, whatever `error` holds, and frees the run. */
Status results_finish(Run *run, Error *error);

/** Collective. A report without the state's hash, in case the job is killed before it can finish.
 *  Failures are left for results_finish() to meet. */
void results_report_early(Run *run);
/** Not collective: writes this rank's report, as it ends the job alone. `run` is the Run. */
void results_after_timeout(const char *message, void *run);
/** Not collective. Brings the wall times of `run->figures` up to this moment. */
void results_read_clock(Run *run);

#endif
