/* The arguments of the alltoallv calls, for one message per peer in one allocation. Nothing here
 * is collective. */
#ifndef STOA_COMM_TRANSPORT_COLLECTIVE_H
#define STOA_COMM_TRANSPORT_COLLECTIVE_H

#include "comm/transport/transport.h"

/** One direction. Owns its arrays, which count in doubles. */
typedef struct {
  void *data;
  int *counts, *displacements;
} Slots;

/** The arguments of one call. Start it zeroed. */
typedef struct {
  Slots receives, sends;
} CollectiveCall;

/** Describes the messages that are staged, or those that are not. There is a slot for each rank
 *  if `by_rank`, and otherwise for each message. */
void collective_describe(CollectiveCall *call, const Transport *transport, bool staged,
                         bool by_rank);
void collective_free(CollectiveCall *call);

#endif
