/* Applies a balance policy through a run: knows the costs, modelled or timed, and how uneven the
 * ranks have been. */
#ifndef STOA_AMR_BALANCER_H
#define STOA_AMR_BALANCER_H

#include "mesh/balance.h"
#include "mesh/load.h"
#include "perf/world.h"

typedef struct {
  Load load;
  BalancePolicy policy;
  double tolerance;
  bool measured;
  int64_t interval; /* cycles between renewals of measured costs */
} BalanceConfig;

extern const Key balance_keys[];

/** Errors stay in the deck. */
BalanceConfig balance_config_read(Deck *deck, const Domain *domain);

/** A rank's seconds in a cycle, for each of its blocks and for each run of a block's stages. Two
 *  doubles, as MPI is told. */
typedef struct {
  double per_block, per_run;
} Rates;

/** Start it as `{.config = config, .world = world}`. */
typedef struct {
  const BalanceConfig *config; /* borrowed */
  World world;
  bool has_stepped;
  ARRAY(double) costs; /* this rank's in each cycle, if there is a report */

  double stage_seconds, other_seconds; /* the timers, as last read */
  ARRAY(double) per_block, per_run;    /* a sample for each cycle since the last renewal */
  Rates *rates;                        /* of every rank; NULL until the first renewal */
} Balancer;

/** Not collective. */
void balancer_free(Balancer *balancer);

/** Not collective, but all ranks agree. Places `next`, which follows `mesh`; that is empty at
 * first. The caller frees the result. */
Placement balancer_place(const Balancer *balancer, const Mesh *mesh, const Placement *placement,
                         const Mesh *next);

/** Not collective. Call them round each step. By the end the device must have synced. `cost` is the
 *  sum of load_cost() over this rank's blocks, and `runs` is what RepeatPlan made of it. */
void balancer_begin_step(Balancer *balancer);
void balancer_end_step(Balancer *balancer, const Placement *placement, double cost, int64_t runs);

/** Not collective. Whether costs are to be renewed once `cycle` steps are taken. */
bool balancer_is_due(const Balancer *balancer, int64_t cycle);
/** Collective. Shares what the ranks have timed. */
void balancer_renew(Balancer *balancer);
/** Not collective, but all ranks agree. Whether a rank is over the tolerance and the policy does
 *  better, with `max_blocks` on a rank at most; if so, the caller frees `better`. */
bool balancer_improve(const Balancer *balancer, const Mesh *mesh, const Placement *placement,
                      int max_blocks, Placement *better);

/** Collective. The most loaded rank's cost over the mean, averaged over cycles; NaN without any,
 *  or without a report. */
double balancer_imbalance(const Balancer *balancer);

#endif
