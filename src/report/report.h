/* The JSON report. docs/timers.md has its schema. */
#ifndef STOA_REPORT_REPORT_H
#define STOA_REPORT_REPORT_H

#include "amr/census.h"
#include "perf/summary.h"
#include "physics/package.h"
#include "report/environment.h"
#include "step/moment.h"

#include <time.h>

enum { REPORT_SCHEMA = 1 };

/** The `run` member. Its counts and times start at `perf_cycle_offset`, as the log's do. */
typedef struct {
  const char *status, *command;
  time_t started;
  bool failed; /* or timed out: there is then no rate */
  int ranks, threads, blocks;
  Moment moment;
  int64_t zone_cycles;
  double wsec_setup, wsec_warmup, wsec_total, wsec_amr;
  bool modelled;
  const Package *package; /* static */
  bool has_state;         /* whether the next three are known */
  double imbalance;
  double sums[MOST_SUMS];
  uint64_t state_hash;
} RunFigures;

/** Not collective, and makes no MPI call. */
Status report_write(const char *path, const RunFigures *run, const Deck *deck,
                    const Environment *environment, const Perf *perf, const Summary *summary,
                    Error *error);
/** Not collective. What `-m` writes in its place. */
Status report_write_plan(const char *path, const Deck *deck, const Census *rows, size_t count,
                         const Outlook *outlook, Error *error);

#endif
