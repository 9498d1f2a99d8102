/* Fills the ghost cells of the current register. Most scopes leave out those that kernels read in
 * place: see beside.h.
 *
 * Ghosts that lie in a coarser block may be frozen, as VIBE's are: only HALO_RENEW then fills them,
 * and it does so in every register. */
#ifndef STOA_BVALS_HALO_H
#define STOA_BVALS_HALO_H

#include "bvals/fill.h"
#include "comm/exchange.h"

typedef enum {
  HALO_FACES,   /* what a stage reads */
  HALO_TAGGING, /* and what the refinement criteria read */
  HALO_EDITED,  /* as HALO_FACES, for the blocks whose plans the last rebuild edited */
  HALO_ALL,     /* every ghost, for output */
  HALO_RENEW    /* as HALO_TAGGING; or if ghosts are frozen, every ghost, those too */
} HaloScope;

/** Owns its exchanges and tables; borrows what `source` names. */
typedef struct {
  FillSource source;
  Exchange *exchanges[NEEDS]; /* NULL for a need that another serves */
  RowTable fills[REACHES][FILL_PARTS];
  DeviceTable beside; /* of Beside, by slot */
  RowList lists[REACHES][FILL_PARTS], edited_lists[FILL_PARTS];
  BlockSet edited; /* on the host only */
  /* Of the fill under way. */
  HaloScope scope;
  ExchangePhases phases;
  Exchange *in_flight;
} Halo;

/** Collective. */
void halo_init(Halo *halo, FillSource source);
void halo_free(Halo *halo);

/** Not collective. After each update of the topology: plan, publish the field, and allocate. */
void halo_plan(Halo *halo);
Status halo_allocate(Halo *halo, BlockHistory blocks, Error *error);
/** Collective, once that has succeeded on all ranks. */
void halo_connect(Halo *halo);

/** Collective pair. In between, the ghosts are undefined, only inner blocks may be written, and the
 *  exchange that is returned is in flight. The last of the work is queued on the device. */
Exchange *halo_begin(Halo *halo, HaloScope scope, ExchangePhases phases);
void halo_end(Halo *halo);

static inline void halo_fill(Halo *halo, HaloScope scope, ExchangePhases phases) {
  halo_begin(halo, scope, phases);
  halo_end(halo);
}

/** Not collective. Device memory, by slot. */
static inline const Beside *halo_beside(const Halo *halo) { return halo->beside.copy.data; }

/** Not collective. Copies frozen ghosts from the current register to the others. */
void halo_share_frozen(Halo *halo);

#endif
