/* The studies, and their statistics. Every call is collective. Every rank gets the same
 * status and the same timings, and so makes the same choices. */
#ifndef STOA_PROBE_STUDY_H
#define STOA_PROBE_STUDY_H

#include "comm/transport/transport.h"
#include "probe/results.h"

/** Failures go to `comm.error`. */
typedef struct {
  Comm comm;
  ProbeOptions options;
  Outcome outcome;
  const Environment *environment; /* borrowed; without one, nothing is saved */
  uint32_t seed;                  /* of the last payload */
  /* The watchdog holds the timers' `records` to read this and `outcome`. */
  size_t printed; /* rows */
} Probe;

/** Starts MPI, and a probe without options or a device. Borrows `error`. */
Probe probe_start(Error *error);
/** Frees the probe and its device, and ends MPI. */
void probe_finish(Probe *probe);

/* Each adds its rows. The size in `what` is that of `--size`. */
Status study_sizes(Probe *probe, Case what);
Status study_first_use(Probe *probe, Case what);
Status study_live(Probe *probe, Case what);
Status study_soak(Probe *probe, Case what);
Status study_outstanding(Probe *probe, Case what);

/** Not collective. The largest size up to `wanted`, a default unless `given`, of which a rank can
 *  hold `copies` payloads. Says so if that is less. */
size_t study_size_that_fits(const Probe *probe, Case what, int64_t wanted, bool given, int copies);
/** Not collective. Saves the rows so far and what is about to run, in case the library hangs or
 * aborts. */
void study_announce(Probe *probe, Result row);
/** Not collective. The next study_announce() or study_save() saves it. */
void study_add_row(Probe *probe, Result row);
/** Not collective. Writes the JSON file on rank 0, and leaves a failure for the next agreement. */
void study_save(const Probe *probe, const char *status);
/** Averages each sample over the ranks, and sorts them. */
Timing study_summarize(const Probe *probe, double *samples, int count);
/** Agrees on whether any payload has been wrong. */
Status study_agree(const Probe *probe);

/** A payload on a transport. Must not be moved. */
typedef struct {
  Comm comm;
  Payload payload;
  const TransportOps *ops;
  MessageList slot; /* the receives of one exchange, borrowed from the payload */
  Transport transport;
} Benchmark;

/** Each on a communicator of its own, for equal messages that lie side by side. */
extern const TransportOps alltoall_transport, dense_alltoallv_transport;

/** Loads a new payload, but makes no request. Call benchmark_close() whatever the status. */
Status benchmark_open(Benchmark *bench, Probe *probe, Case what);
/** Makes the requests, the window or the communicator anew. Returns this rank's seconds. */
double benchmark_connect(Benchmark *bench);
void benchmark_close(Benchmark *bench);
/** One exchange, neither timed nor checked. */
void benchmark_exchange(Benchmark *bench);
/** A barrier, a timed burst of exchanges, each into a slot of its own, and a check of them all.
 *  Returns this rank's seconds for one, and leaves a failure for the next agreement. */
double benchmark_time(Benchmark *bench, int burst);

enum { CLIFF_RATIO = 3 };

/** Times the suspect of a cliff again, or what it is compared with. */
typedef Timing Retime(void *context, bool suspect);

/** Times both in turns. Returns whether the suspect's best round is still `ratio` times slower than
 *  the other, as retimed and as in its row. Noise only adds time, so `row` keeps that best round.
 */
bool study_confirm_cliff(Result *row, const Result *other, double ratio, Retime *retime,
                         void *context);

#endif
