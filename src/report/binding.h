/* Where each rank runs: host, cores and device. */
#ifndef STOA_REPORT_BINDING_H
#define STOA_REPORT_BINDING_H

#include "deck/deck.h"
#include "perf/world.h"

typedef struct {
  int rank;
  char host[64];
  char cores[48]; /* such as "0-6,64-70" */
  DeviceInfo device;
} Binding;

/** Rank 0 has every rank's binding, and the others their own. Owns the array. */
typedef struct {
  Binding *ranks;
  int count;
} Bindings;

extern const Key binding_keys[];

/** Before MPI_Init. Makes current the GPU that this rank will most likely get, going by the
 *  launcher's variables and by the map in `deck`, which holds what the command line gave. */
void binding_before_mpi(Deck *deck);
/** Not collective. */
TeamShapes binding_shapes(Deck *deck);
/** Collective. This rank's place on its host, its GPU by the deck's map, and its memory limit.
 *  Errors stay in the deck. */
DeviceRequest binding_request(Deck *deck, World world);

/** Collective. The caller frees `ranks`. */
Bindings bindings_gather(const Device *device, World world);

/** Not collective. Prints the table, and warns of ranks that share a GPU while another is idle. */
void bindings_print(const Bindings *bindings, FILE *out, FILE *warnings);

#endif
