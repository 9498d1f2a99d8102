/* All that differs on SimGrid's SMPI (-Dmpi=simgrid), where the ranks take turns in one process and
 * time is simulated. tools/stoa-sim has the simulator's settings. */
#ifndef STOA_BASE_SIMULATOR_H
#define STOA_BASE_SIMULATOR_H

#ifdef STOA_SIMGRID
#include <mpi.h>

/* So there is no watchdog, whose thread SMPI cannot run; rank 0 alone changes the working folder,
 * which all share; and comm.c refuses what SMPI lacks. */
enum { SIMULATED = 1 };

/** The simulated clock starts in MPI_Init. */
static inline double simulated_clock(void) {
  int started = 0;
  MPI_Initialized(&started);
  return started ? MPI_Wtime() : 0;
}

/** SMPI's own copies the group for each rank, so that memory grows as the ranks squared. */
static inline int simulated_comm_dup(MPI_Comm comm, MPI_Comm *copy) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &group);
  const int code = MPI_Comm_create(comm, group, copy);
  MPI_Group_free(&group);
  return code;
}
#define MPI_Comm_dup simulated_comm_dup

#else
enum { SIMULATED = 0 };
static inline double simulated_clock(void) { return 0; }
#endif

#endif
