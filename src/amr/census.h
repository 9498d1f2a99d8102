/* What each rank would hold and send on a mesh, worked out without allocating any of it.
 * Nothing here is collective. */
#ifndef STOA_AMR_CENSUS_H
#define STOA_AMR_CENSUS_H

#include "amr/balancer.h"
#include "amr/forecast.h"
#include "comm/comm.h"
#include "field/shape.h"

enum {
  CENSUS_BLOCKS,
  CENSUS_PEERS,
  CENSUS_MESSAGES, /* sent in one stage, for ghosts and fluxes */
  CENSUS_BYTES,    /* likewise */
  CENSUS_MEMORY,   /* bytes of blocks, fluxes, buffers and keys */
  CENSUS_FIGURES
};

typedef struct {
  double min, mean, max;
} Range;

/** Borrows everything. */
typedef struct {
  BlockShape shape;
  bool corrects_fluxes;
  const CommConfig *comm;
  const BalanceConfig *balance;
  int ranks;
} CensusSetup;

/** One mesh. The counts are those that a run on modelled costs would report. */
typedef struct {
  int64_t cycle;
  int blocks, blocks_migrated;
  int peers_max; /* other ranks, whatever `self` is */
  double imbalance;
  double wsec;                   /* that the policy took here, as it would on every rank */
  Range figures[CENSUS_FIGURES]; /* over the ranks */
} Census;

/** One for each of `count` meshes that follow one another. The caller frees them. */
Census *census_take(const CensusSetup *setup, const ForecastMesh *meshes, size_t count);

#endif
