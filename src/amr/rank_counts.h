/* What one rank would hold and exchange on a mesh, counted without allocating any of it. Nothing
 * here is collective. */
#ifndef STOA_AMR_RANK_COUNTS_H
#define STOA_AMR_RANK_COUNTS_H

#include "bvals/need.h"
#include "mesh/balance.h"

/** A rank's exchanges are one for each Need, and then this. */
enum { FLUX_EXCHANGE = NEEDS, EXCHANGES };

/** What every rank of a run has in common. Borrows `comm` and the variables. */
typedef struct {
  BlockShape shape;
  GhostReaders readers;
  Variables variables;
  bool refined;         /* whether the mesh can have more than one level */
  bool corrects_fluxes; /* never without that */
  const CommConfig *comm;
  int stages;
  unsigned stage_registers,
      last_registers; /* bit r: a stage before the last, or the last, writes r */
} RankModel;

static inline bool model_has_exchange(const RankModel *model, int exchange) {
  if (exchange == FLUX_EXCHANGE) return model->corrects_fluxes;
  return (int)need_served_by(&model->readers, model->comm, exchange) == exchange;
}

/** One direction of one exchange. */
typedef struct {
  double pieces, bytes; /* that MPI carries; the first are messages, unless those are per rank */
  double peers;
  double room[3]; /* bytes of buffer, for faces, edges and corners */
} Traffic;

typedef struct {
  Traffic out, in;
} TwoWay;

typedef struct {
  int blocks;
  int other_peers; /* the ranks whose blocks touch these */
  TwoWay exchanges[EXCHANGES];
  double flux_bytes; /* saved on faces at a level jump */
  double box_ops;    /* in its work tables: an estimate */
  /* Of the rebuild that led to this mesh. */
  int blocks_kept, blocks_migrated;
  int slots_passed_on; /* in a pool, from blocks that leave to blocks that arrive */
  TwoWay migration;
  double migration_pool_bytes; /* with room for the move back */
} RankCounts;

/** Fills in `counts` for each rank, on the task's mesh as placed, coming from its old mesh if any.
 */
void rank_counts(const RankModel *model, const BalanceTask *task, const Placement *placement,
                 RankCounts *counts);

#endif
