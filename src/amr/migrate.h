/* Carries the state from one mesh to the next: between ranks, and between levels.
 *
 * A move is planned and allocated while the old blocks are still whole, so that it can be
 * abandoned if any rank runs out of memory. */
#ifndef STOA_AMR_MIGRATE_H
#define STOA_AMR_MIGRATE_H

#include "amr/state.h"
#include "bvals/topology.h"
#include "comm/exchange.h"

/** How a block corresponds to the other mesh: to `count` blocks there from `gid` on. */
typedef struct {
  int gid, count;
  int level_step; /* +1 if those are finer, -1 if coarser */
  int local;      /* how many of them this rank holds */
} Counterpart;

/** Borrows `comm`, `field` and the meshes. Its tables and buffers outlast a move. */
typedef struct {
  const Comm *comm;
  Field *field;
  Exchange *exchange;
  LocalMesh from, to;
  BlockAmr *old_amr, *amr; /* of their blocks */
  bool with_ghosts;
  const Beside *beside;              /* borrowed during migration_allocate() */
  Counterpart *successors, *sources; /* of each old and each new block */
  int *previous;                     /* each new block's old index if it stays, or -1 */
  int *heir;                         /* the new block that takes an old one's storage, or -1 */
  WorkList local;     /* of BoxOp: the merges within this rank, and the copies for its own splits */
  WorkList splits;    /* of BoxOp, from the coarse copies */
  WorkList counts[2]; /* of derefinement, as doubles: of blocks that arrive and leave whole */
} Migration;

/** Both are collective. No move may be under way when it is freed. */
void migration_init(Migration *migration, const Comm *comm, Field *field, ExchangeSetup setup);
void migration_free(Migration *migration);

/** Not collective. Matches the meshes, and makes `to.blocks` and `amr`, which the migration owns
 *  until it ends. `from` and `old_amr` are borrowed; they have no blocks on the first mesh.
 *  `with_ghosts` sends those of the current register too, and is only for an unchanged mesh. */
void migration_plan(Migration *migration, LocalMesh from, BlockAmr *old_amr, const Mesh *next,
                    Placement placement, bool with_ghosts);
/** Not collective. Finds storage for the new blocks, and buffers for the move. `beside` is the old
 *  blocks', by slot. */
Status migration_allocate(Migration *migration, const Beside *beside, Error *error);

/** Collective. Sends and receives, which overwrites old blocks, and queues the splits and merges.
 *  Splits read what lies beside the old blocks' faces. The new blocks' ghosts stay undefined. */
void migration_exchange(Migration *migration);

/** Not collective. One of these ends a move. Finishing frees the old blocks, and hands
 *  the new ones to the caller; abandoning, before the exchange, frees the new. */
void migration_finish(Migration *migration);
void migration_abandon(Migration *migration);

/** Not collective. Once the device has synced after a move, gives the blocks that arrived their
 *  derefinement counts. */
void migration_take_counts(const Migration *migration);

#endif
