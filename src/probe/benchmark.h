/* A payload on a transport, and the clock. Every call is collective, and gives every rank the same
 * status; failures go to the Comm's error. */
#ifndef STOA_PROBE_BENCHMARK_H
#define STOA_PROBE_BENCHMARK_H

#include "comm/transport/transport.h"
#include "probe/payload.h"

/** Must not be moved. */
typedef struct {
  Comm comm;
  Payload payload;
  const TransportOps *ops;
  MessageList slot; /* the receives of one exchange, borrowed from the payload */
  Transport transport;
} Benchmark;

/** Each on a communicator of its own, for equal messages that lie side by side. */
extern const TransportOps alltoall_transport, dense_alltoallv_transport;

/** Loads the payload, but makes no request. Call benchmark_close() afterwards, whatever the status.
 */
Status benchmark_open(Benchmark *bench, const Comm *comm, Case what, uint32_t seed);
/** Makes the requests, the window or the communicator anew. Returns this rank's seconds. */
double benchmark_connect(Benchmark *bench);
void benchmark_close(Benchmark *bench);

/** One exchange, neither timed nor checked. */
void benchmark_exchange(Benchmark *bench);
/** A barrier, a timed burst of exchanges, each into a slot of its own, and a check of them all.
 *  Returns this rank's seconds for one, and leaves a failure for the next agreement. */
double benchmark_time(Benchmark *bench, int burst);

#endif
