/* The memory and the MPI requests of one rank through a run, from its counts on each mesh. This
 * follows how field/pool.c, comm/buffers.c and the transports grow; tests/rebuild/test_census.py
 * holds it to real runs. Nothing here is collective. */
#ifndef STOA_AMR_FOOTPRINT_H
#define STOA_AMR_FOOTPRINT_H

#include "amr/rank_counts.h"

/** Start it zeroed. */
typedef struct {
  RankCounts last;
  /* Held, in use or not. All but the first are bytes. */
  double block_slots, flux_arrays, tables, migration_buffer;
  double buffers[EXCHANGES][3];  /* apart for faces, edges and corners only under `per_size` */
  unsigned registers[EXCHANGES]; /* bit r: the exchange has served register r */
  bool has_mesh, has_stepped;
  double peak_bytes, peak_requests; /* as a run reports them */
} Footprint;

/** Takes the rank through the rebuild to its next mesh, on which it `steps` unless start-up goes
 * on. `limit` is its memory in bytes, near which pools grow by less; it may be infinite. */
void footprint_add(Footprint *footprint, const RankModel *model, const RankCounts *counts,
                   bool steps, double limit);

/** What an exchange sends or receives in one direction. */
double footprint_messages(const RankModel *model, Traffic traffic);
/** The bytes of blocks, fluxes and buffers that are in use on one mesh. */
double footprint_used_bytes(const RankModel *model, const RankCounts *counts);

#endif
