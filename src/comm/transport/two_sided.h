/* Completing point-to-point requests, as `completion` and `fences` ask. There is one request for
 * each message, in the same order. */
#ifndef STOA_COMM_TRANSPORT_TWO_SIDED_H
#define STOA_COMM_TRANSPORT_TWO_SIDED_H

#include "comm/transport/transport.h"

void two_sided_complete_receives(const Transport *transport, MPI_Request *requests);
void two_sided_complete_sends(const Transport *transport, MPI_Request *requests);

#endif
