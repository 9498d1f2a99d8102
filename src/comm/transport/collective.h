/* The arguments of the alltoallv calls, for one message per peer in one allocation. Nothing here
 * is collective. */
#ifndef STOA_COMM_TRANSPORT_COLLECTIVE_H
#define STOA_COMM_TRANSPORT_COLLECTIVE_H

#include "comm/transport/transport.h"

/** One direction of one call. Owns its arrays, which count in doubles. */
typedef struct {
  void *data;
  int *counts, *displacements;
} CallSide;

/** The call for the messages that are not staged, and that for those that are. Start it zeroed. */
typedef struct {
  CallSide receives[2], sends[2];
} Collective;

/** Has an entry for each rank if `by_rank`, and otherwise for each message. */
void collective_describe(Collective *calls, const Transport *transport, bool by_rank);
void collective_free(Collective *calls);

#endif
