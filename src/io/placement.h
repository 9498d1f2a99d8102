/* Where each rank runs: host, cores and device. */
#ifndef STOA_IO_PLACEMENT_H
#define STOA_IO_PLACEMENT_H

#include "deck/deck.h"
#include "device/device.h"

#include <mpi.h>

typedef struct {
  int rank;
  char host[64];
  char cores[48]; /* such as "0-6,64-70" */
  DeviceInfo device;
} Seat;

/** Rank 0 has every rank's seat, and the others their own. Owns the array. */
typedef struct {
  Seat *seats;
  int count;
} Placement;

extern const Key placement_keys[];

/** Collective. This rank's place on its host, its GPU by the deck's map, and its memory limit.
 *  Errors stay in the deck. */
DeviceRequest placement_request(Deck *deck, MPI_Comm comm);

/** Collective. Free the result. */
Placement placement_gather(const Device *device, MPI_Comm comm);
/** Not collective. */
void placement_free(Placement *placement);

/** Not collective. Prints the table, and warns of ranks that share a GPU while another is idle. */
void placement_print(const Placement *placement, FILE *out, FILE *warnings);

#endif
