/* Follows a scripted or replayed mesh without cells, and works out what a balance policy would do
 * with it on any number of ranks. Nothing here is collective. */
#ifndef STOA_AMR_FORECAST_H
#define STOA_AMR_FORECAST_H

#include "amr/balancer.h"
#include "amr/criteria.h"

/** One mesh. The counts are those that a run on modelled costs would report. */
typedef struct {
  int64_t cycle;
  int blocks, blocks_migrated, peers_max;
  double imbalance;
  double wsec; /* that the policy took here, as it would on every rank */
} ForecastRow;

typedef ARRAY(ForecastRow) Forecast;

/** Borrows everything, and advances the criteria's replay. */
typedef struct {
  Criteria *criteria;
  const BalanceConfig *balance;
  int ranks, max_blocks;
  int64_t first_cycle, cycles;
  bool settles; /* whether the first mesh has yet to go through start-up */
} ForecastSetup;

/** Adds a row for the first mesh, and one for each change. The caller frees the rows, whatever the
 * status. */
Status forecast_make(const ForecastSetup *setup, const Mesh *mesh, Forecast *forecast,
                     Error *error);
/** How a run on modelled costs would place its first mesh. The caller frees the result. */
Placement forecast_placement(const BalanceConfig *config, const Mesh *mesh, int ranks);

#endif
