/* `discovery = allreduce`: finding a rank's senders as a code must that does not hold the whole
 * mesh. One MPI_Allreduce counts them, and each then makes itself known. */
#ifndef STOA_COMM_DISCOVERY_H
#define STOA_COMM_DISCOVERY_H

#include "comm/transport/transport.h"

/** Collective. The search looks only at the transport's sends. If the senders and sizes that it
 *  finds are not those of the receives, it sets the Comm's error. `mpi` carries nothing else. */
void discover_partners(const Transport *transport, MPI_Comm mpi);

#endif
