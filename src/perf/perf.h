/* One rank's timers and counters. Every moment belongs to exactly one phase, so the phases add up
 * to the wall time. Nothing here is collective: summary.h combines the ranks after the run. */
#ifndef STOA_PERF_PERF_H
#define STOA_PERF_PERF_H

#include "base/alloc.h"
#include "device/device.h"
#include "perf/phase.h"

#include <pthread.h>
#include <stdatomic.h>

enum { TRACE_MAX_EVENTS = 1 << 22, AWAIT_ANY = -1 };
enum { AFTERSHOCK_STEPS = 3, MOST_STEP_SAMPLES = 1024 };

typedef struct {
  double seconds[PHASE_COUNT];
  int64_t calls[PHASE_COUNT];
  int64_t counters[COUNTER_COUNT];
} Totals;

typedef struct {
  int64_t cycle; /* cycles completed */
  int blocks;    /* that the step ran on */
  bool rebuilt;
  double wsec_step, wsec_amr, wsec_output; /* the last is part of the first */
} CycleRecord;

typedef struct {
  int64_t cycle;
  int blocks_before, blocks_after;
  double longest; /* any rank's seconds in it: the same on all, so that all keep the same records */
  double seconds[REBUILD_PHASE_COUNT];
  int calls[REBUILD_PHASE_COUNT];
  int64_t counters[COUNTER_COUNT];
  int64_t resident_bytes;
  double next_seconds, next_blocks; /* summed over the AFTERSHOCK_STEPS that follow */
} RebuildRecord;

/** Seconds per block of the steps that closely follow neither start-up nor a rebuild. A long run
 *  keeps an evenly spaced sample of them. */
typedef struct {
  double samples[MOST_STEP_SAMPLES];
  size_t count;
  int64_t seen, stride;
  int disturbed; /* how many steps are still to be passed over */
} StepSamples;

typedef struct {
  double start;
  Phase phase;
} TraceEvent;

typedef struct {
  double started, since; /* when the program and the current phase began */
  Totals totals;
  int64_t live_requests, live_buffers; /* the second: message buffers that MPI has been handed */
  Device *device;                      /* borrowed; NULL until there is one */
  /* Device memory after the first cycle, when the libraries have set themselves up. */
  size_t settled_driver_free, settled_bytes;
  bool has_cycled;
  int64_t first_resident_bytes, last_resident_bytes; /* after the first cycle and the last */
  bool sync_timers, pinned, tracing;
  bool no_threads;     /* the MPI library allows none beside the main one */
  bool reporting;      /* without a report, only the slowest rebuild is kept, for the log */
  size_t max_rebuilds; /* records to keep: half the first, and half the slowest; 0 for all */
  ARRAY(TraceEvent) trace;

  /* What the watchdog's thread reads. It holds `records` to read the fields after that. */
  _Atomic Phase phase;
  atomic_uint progress;
  atomic_int awaited_peer, awaited_tag, awaited_count;
  atomic_int exchanges; /* begun: all ranks take part in each, so it tells who is behind */
  pthread_mutex_t records;
  ARRAY(CycleRecord) cycles;
  ARRAY(RebuildRecord) rebuilds;
  size_t rebuild_total;
  StepSamples undisturbed;
} Perf;

/** Starts in SETUP_MPI_INIT, tracing until `tracing` is cleared. The caller owns the result. */
Perf *perf_create(void);
void perf_destroy(Perf *perf);

/** Ends the current phase and starts another. */
void perf_enter(Perf *perf, Phase phase);
/** Enters a phase and ignores perf_enter() until perf_unpin(): set-up reuses the loop's code. */
void perf_pin(Perf *perf, Phase phase);
void perf_unpin(Perf *perf, Phase next);
/** The totals up to this moment. */
Totals perf_totals(const Perf *perf);
double totals_seconds(const Totals *totals, Phase first, Phase end);

static inline void perf_count(Perf *perf, Counter counter, int64_t amount) {
  perf->totals.counters[counter] += amount;
}

/** MPI requests have been made, or have ended if `change` is negative. */
static inline void perf_hold_requests(Perf *perf, int64_t change) {
  int64_t *most = &perf->totals.counters[COUNT_REQUESTS_LIVE_MAX];
  perf->live_requests += change;
  *most = GREATER(*most, perf->live_requests);
}

/** Tells the watchdog that a long phase is making progress. */
void perf_progress(Perf *perf);
/** Tells it which message is awaited, the first of `count`. Lasts until the next progress.
 *  In a collective call the tag is AWAIT_ANY, and the peer may be. */
void perf_await(Perf *perf, int peer, int tag, int count);
/** Tells it that this rank waits for the others, and for no one in particular. */
static inline void perf_await_others(Perf *perf) { perf_await(perf, AWAIT_ANY, AWAIT_ANY, 1); }

/** Makes a blocking collective call: counts it, and waits for the others during it. */
#define COLLECTIVE(perf, call)                                                                     \
  do {                                                                                             \
    perf_count(perf, COUNT_COLLECTIVES, 1);                                                        \
    perf_await_others(perf);                                                                       \
    call;                                                                                          \
    perf_progress(perf);                                                                           \
  } while (0)

/** This process's resident memory; 0 where it is unknown, or shared by simulated ranks. */
int64_t perf_resident_bytes(void);
void perf_record_cycle(Perf *perf, CycleRecord record);
/** Records what has happened since `before` as one rebuild. The caller sets `record` up to
 *  `longest`. */
void perf_record_rebuild(Perf *perf, const Totals *before, RebuildRecord record);

#endif
