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

typedef struct {
  int64_t cycle;
  int blocks_before, blocks_after;
  double wsec;       /* the mean over ranks, which the phases' means add up to */
  double aftershock; /* by this rank's clock; NaN if there is too little to go on */
  Spread phases[REBUILD_PHASE_COUNT];
  int64_t counters[COUNTER_COUNT];
} RebuildSummary;

/** Counters are summed over ranks, and the gauges are the largest rank's. */
typedef struct {
  Spread phases[PHASE_COUNT];
  bool has_device_times;
  Spread device[PHASE_COUNT];
  int64_t counters[COUNTER_COUNT];
  int64_t peak_bytes, reserved_bytes, used_bytes, peak_requests, live_comm_allocations;
  /* 0 without a GPU: the least free memory by the driver's account, and the most that one GPU has
   * lost since the first cycle beyond what its ranks allocated. */
  int64_t driver_free_bytes, driver_drift_bytes;
  RebuildSummary *rebuilds; /* owned; those that are kept, in order */
  size_t rebuild_count, rebuild_total;
} Summary;

/** Collective. With MPI_COMM_NULL it makes no MPI call, and gives this rank's figures alone.
 *  `idle_bytes` is the memory that pools hold but do not use. Unless `max_rebuilds` is 0, only so
 *  many rebuilds are kept: half are the first, and half the slowest of the rest. Free the result.
 */
Summary summary_create(const Perf *perf, size_t idle_bytes, size_t max_rebuilds, int rank,
                       MPI_Comm comm);
/** Not collective. */
void summary_free(Summary *summary);

#endif
