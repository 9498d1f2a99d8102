/* Who is in a communicator or a window, as ranks of MPI_COMM_WORLD. It asks MPI only local
 * questions, and caches the answers. Not thread-safe, and not collective. */
#ifndef STOA_RECORD_MEMBERS_H
#define STOA_RECORD_MEMBERS_H

#include <mpi.h>

/** `id` is 0 for all the world's ranks, and otherwise a hash that all members share. `ranks` is 0
 *  for an intercommunicator. */
typedef struct {
  int id, ranks;
} Group;

/** Both give -1 for a process of another world. */
int members_peer(MPI_Comm comm, int rank);
int members_target(MPI_Win win, int rank);
Group members_group(MPI_Comm comm);
/** How many ranks a message on `comm` can go to. */
int members_count(MPI_Comm comm);
/** The destinations of a neighbourhood collective, as ranks of `comm`. The caller frees them. */
int *members_neighbors(MPI_Comm comm, int *count);
/** Call it when a communicator or a window is freed, as its handle may be used again. */
void members_forget(void);

#endif
