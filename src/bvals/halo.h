/* Fills ghost cells. Messages always have room for faces, edges and corners, as Parthenon's do;
 * only the work within a rank is cut down to what will be read. On a CPU, only HALO_ALL and
 * HALO_RENEW fill the ghosts that kernels can read from the neighbours: see beside.h.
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
/** Not collective. Work for the stage that writes the register to do after each block. It must do
 *  so, if halo_end_fused() is to end the fill. */
Hook halo_push_fused(Halo *halo, int register_index, HaloScope scope);
/** As halo_end() in a cycle, but may leave work to the result. Give that to the next pass, which
 *  must take each block once, and not write this register. Under overlap the halo may then be
 *  `unsettled`: its messages are still in flight, and only inner blocks may run until
 * halo_settle(). */
Hook halo_end_fused(Halo *halo, int register_index, HaloScope scope);
void halo_settle(Halo *halo);

static inline void halo_fill(Halo *halo, int register_index, HaloScope scope,
                             const HaloPhases *phases) {
  halo_begin(halo, register_index, scope, phases);
  halo_end(halo, register_index, scope, phases);
}

/** Not collective. By slot, where kernels find a block's ghosts; NULL if all are filled. */
static inline const Beside *halo_beside(const Halo *halo) {
  return halo->fills[REACH_ALL].beside.items;
}

/** Not collective. These fill the ghosts that halo_beside() stands in for, in the current register,
 *  of all blocks or of one. The second may be called until halo_plan(). */
void halo_fill_beside(Halo *halo);
void halo_fill_block_beside(Halo *halo, const BlockRef *block);

/** Not collective. Copies frozen ghosts from one register to the others. */
void halo_share_frozen(Halo *halo, int register_index);

#endif
