/* What each rank would hold and send on a mesh, worked out without allocating any of it.
 * Nothing here is collective. */
#ifndef STOA_AMR_CENSUS_H
#define STOA_AMR_CENSUS_H

#include "amr/balancer.h"
#include "amr/forecast.h"
#include "amr/rank_counts.h"

enum {
  CENSUS_BLOCKS,
  CENSUS_PEERS,
  CENSUS_MESSAGES, /* sent for ghosts and fluxes: the mean over a cycle's stages */
  CENSUS_BYTES,    /* likewise */
  CENSUS_MEMORY,   /* bytes of blocks, fluxes, buffers and keys */
  CENSUS_FIGURES
};

typedef struct {
  double min, mean, max;
} Range;

/** Borrows everything. */
typedef struct {
  RankModel model;
  const BalanceConfig *balance;
  int ranks;
  int64_t cycle_limit; /* no step follows it; negative for none */
  double memory_limit; /* bytes on a rank; may be infinite */
  int max_blocks;      /* on a rank */
} CensusSetup;

/** One mesh. The counts are those that a run on modelled costs would report. */
typedef struct {
  int64_t cycle;
  int blocks, blocks_migrated, idle_ranks;
  int peers_max; /* other ranks, whatever `self` is */
  double imbalance;
  double wsec;                   /* that the policy took here, as it would on every rank */
  Range figures[CENSUS_FIGURES]; /* over the ranks */
} Census;

/** What a whole run asks of its fullest rank, and whether it fits. */
typedef struct {
  int64_t last_cycle; /* that was followed */
  double peak_bytes, requests_live_max;
  int most_blocks, idle_ranks;
  double memory_limit;
  double fullness; /* the share of its tighter limit that it takes; up to 1, it fits */
  /* Left to the caller. */
  bool is_whole; /* whether later cycles would ask no more */
  bool has_limit;
  int fewest_ranks; /* with a limit; 0 if none are enough */
} Outlook;

/** Fills in one of `rows` for each of the forecast's meshes. */
Outlook census_take(const CensusSetup *setup, const Forecast *forecast, Census *rows);

#endif
