/* Agreeing on errors, as the watchdog is to see it. */
#ifndef STOA_PERF_AGREE_H
#define STOA_PERF_AGREE_H

#include "base/agree.h"
#include "perf/perf.h"

/** Collective. error_agree(), during which this rank counts as waiting for the others: after a
 *  timeout, the rank that never came is then the one to speak. */
static inline Status perf_agree(Perf *perf, Error *error, MPI_Comm comm) {
  perf_await_others(perf);
  const Status status = error_agree(error, comm);
  perf_progress(perf);
  return status;
}

#endif
