/* Wall time, without MPI, so that any thread can read it at any time. */
#ifndef STOA_BASE_CLOCK_H
#define STOA_BASE_CLOCK_H

#include "base/simulator.h"

#include <time.h>

/** Seconds since an arbitrary start. */
static inline double wall_clock(void) {
  if (SIMULATED) return simulated_clock();
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
