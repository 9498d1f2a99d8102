/* Fills ghost cells. Messages always have room for faces, edges and corners, as Parthenon's do;
 * only the work within a rank is cut down to what will be read. On a CPU and a fixed mesh, a fill
 * of the faces leaves out those that a stage can read from the neighbours: see beside.h.
 *
 * Ghosts that lie in a coarser block may be frozen, as VIBE's are: only HALO_RENEW then fills them,
 * and it does so in every register. */
#ifndef STOA_BVALS_HALO_H
#define STOA_BVALS_HALO_H

#include "bvals/fused_fill.h"
#include "comm/exchange.h"

typedef enum {
  HALO_FACES,
  HALO_ALL,
  HALO_STALE,  /* the faces of the blocks whose ghosts the last rebuild outdated */
  HALO_RENEW,  /* as HALO_ALL, but see above */
  HALO_TAGGING /* at least what a stage and the criteria read */
} HaloScope;

enum { LISTED_SCOPES = HALO_STALE + 1 }; /* the others run the lists of these */

typedef struct {
  ExchangePhases exchange;
  Phase local_copy, prolong;
} HaloPhases;

/** Owns its exchange and tables; borrows what `source` names. */
typedef struct {
  FillSource source;
  Exchange *exchange;
  Fill fills[REACHES];
  BlockSet stale; /* on the host only */
  RowList lists[LISTED_SCOPES][FILL_PARTS];
  FusedFill fused[REACHES];
  bool unsettled; /* see halo_end_fused() */
} Halo;

extern const HaloPhases halo_step_phases;

/** Collective. */
void halo_init(Halo *halo, FillSource source);
void halo_free(Halo *halo);

/** Not collective. After each update of the topology: plan, publish the field, allocate,
 *  and once all ranks have succeeded, connect the exchange. */
void halo_plan(Halo *halo);
Status halo_allocate(Halo *halo, BlockHistory blocks, Error *error);

/** Collective pair, with equal arguments. In between, the register's ghosts are undefined, and only
 *  its inner blocks may be written. The last of the work is queued on the device. */
void halo_begin(Halo *halo, int register_index, HaloScope scope, const HaloPhases *phases);
void halo_end(Halo *halo, int register_index, HaloScope scope, const HaloPhases *phases);
/** As halo_end() in a cycle, but may leave work to the result. Give that to the next pass, which
 *  must take each block once, and not write this register. Under overlap the halo may then be
 *  `unsettled`: its messages are still in flight, and only inner blocks may run until
 * halo_settle(). */
Prelude halo_end_fused(Halo *halo, int register_index, HaloScope scope, bool before_stage);
void halo_settle(Halo *halo);

static inline void halo_fill(Halo *halo, int register_index, HaloScope scope,
                             const HaloPhases *phases) {
  halo_begin(halo, register_index, scope, phases);
  halo_end(halo, register_index, scope, phases);
}

/** Not collective. Copies frozen ghosts from one register to the others. */
void halo_share_frozen(Halo *halo, int register_index);

#endif
