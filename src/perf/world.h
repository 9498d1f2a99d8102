/* The ranks of a run, for code that calls collectives but exchanges no cells. */
#ifndef STOA_PERF_WORLD_H
#define STOA_PERF_WORLD_H

#include "base/agree.h"
#include "base/simulator.h"
#include "perf/perf.h"

/** Borrows everything. */
typedef struct {
  MPI_Comm mpi;
  int rank, ranks;
  Perf *perf;
} World;

/** Collective. error_agree(), during which this rank counts as waiting for the others: after a
 *  timeout, the rank that never came is then the one to speak. */
static inline Status world_agree(World world, Error *error) {
  COLLECTIVE(world.perf, error_agree(error, world.mpi));
  perf_count(world.perf, COUNT_COLLECTIVES, error->status != STATUS_OK); /* its broadcast */
  return error->status;
}

#endif
