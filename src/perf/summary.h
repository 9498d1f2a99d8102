/* The ranks' timers and counters, combined after the run. */
#ifndef STOA_PERF_SUMMARY_H
#define STOA_PERF_SUMMARY_H

#include "perf/perf.h"

#include <mpi.h>

/** Seconds over ranks. `calls` is the most that any rank made. */
typedef struct {
  int64_t calls;
  double min, mean, max;
  int slowest_rank;
} Spread;

/** Borrows from its Summary and from the timers. */
typedef struct {
  const RebuildRecord *record; /* this rank's */
  double wsec;                 /* the mean over ranks, which the phases' means add up to */
  double aftershock;           /* by this rank's clock; NaN if there is too little to go on */
  int64_t resident_bytes;      /* the largest rank's, after it */
  const Spread *phases;
  const int64_t *counters;
} RebuildSummary;

/** The largest of any rank. Reduced as an array. */
typedef struct {
  int64_t peak_bytes, reserved_bytes, used_bytes, live_comm_allocations;
  int64_t driver_drift_bytes; /* that a GPU has lost since the first cycle, beyond allocations */
  int64_t first_resident_bytes, last_resident_bytes;
} Gauges;

/** Owns its arrays. Counters are summed over ranks. */
typedef struct {
  Spread phases[PHASE_COUNT];
  bool has_device_times;
  Spread device[PHASE_COUNT];
  int64_t counters[COUNTER_COUNT];
  Gauges gauges;
  int64_t driver_free_bytes; /* the least, by the driver's account; 0 without a GPU */
  RebuildSummary *rebuilds;  /* those that are kept, in order */
  Spread *rebuild_phases;
  int64_t *rebuild_counters;
  size_t rebuild_count, rebuild_total;
} Summary;

/** Collective. With MPI_COMM_NULL it makes no MPI call, and gives this rank's figures alone.
 *  `idle_bytes` is the memory that pools hold but do not use. Free the result. */
Summary summary_create(const Perf *perf, size_t idle_bytes, int rank, MPI_Comm comm);
/** Not collective. */
void summary_free(Summary *summary);

#endif
