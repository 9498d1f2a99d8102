/* `packing = datatype`: MPI reads and writes the blocks themselves, through indexed types. Only
 * restricted pieces, which a kernel must compute, lie in a buffer. Nothing here is collective. */
#ifndef STOA_COMM_DATATYPE_H
#define STOA_COMM_DATATYPE_H

#include "comm/side.h"
#include "comm/transport/transport.h"

/** Types and requests name addresses, so each register has a route of its own. */
typedef struct Route Route;
typedef struct BoxType BoxType;

/** Fill in the first four members, which are borrowed, and zero the rest. */
typedef struct {
  const Transport *model; /* never connected: the routes copy it */
  const TransportOps *ops;
  const Side *receives, *sends;
  ARRAY(Route *) routes;
  ARRAY(BoxType) boxes; /* one for each shape that has been met */
} TypedRoutes;

/** The sides have changed: connects the routes of all registers that have been used. */
void typed_connect(TypedRoutes *typed);
/** The connected transport for a register. It lasts until typed_free(). */
Transport *typed_transport(TypedRoutes *typed, ptrdiff_t register_offset);
void typed_free(TypedRoutes *typed);

#endif
