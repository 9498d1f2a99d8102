/* The three studies, and their statistics. Every call is collective. Every rank gets the same
 * status and the same timings, and so makes the same choices. */
#ifndef STOA_PROBE_STUDY_H
#define STOA_PROBE_STUDY_H

#include "probe/benchmark.h"
#include "probe/results.h"

/** Failures go to `comm.error`. */
typedef struct {
  Comm comm;
  ProbeOptions options;
  Rows rows;
  uint32_t seed;    /* of the last payload */
  char running[96]; /* for the watchdog, which holds the timers' `records` to read it */
} Probe;

/** Starts MPI, and a probe without options or a device. Borrows `error`. */
Probe probe_start(Error *error);
/** Frees the probe and its device, and ends MPI. */
void probe_finish(Probe *probe);

/* Each adds its rows. The size in `what` is that of `--size`. */
Status study_sizes(Probe *probe, Case what);
Status study_first_use(Probe *probe, Case what);
Status study_live(Probe *probe, Case what);

/** benchmark_open() with a payload that has not been used before. */
Status study_open(Probe *probe, Benchmark *bench, Case what);
/** Averages each sample over the ranks, and sorts them. */
Timing study_summarize(const Probe *probe, double *samples, int count);
/** Agrees on whether any payload has been wrong. */
Status study_agree(const Probe *probe);

enum { CLIFF_RATIO = 3 };

/** Times the suspect of a cliff again, or what it is compared with. */
typedef Timing Retime(void *context, bool suspect);

/** Times both in turns, and marks `row` as a cliff if the suspect's best round still makes it one.
 *  Noise only adds time, so the row keeps that best round. */
void study_confirm_cliff(Row *row, int64_t compared, Retime *retime, void *context);

#endif
