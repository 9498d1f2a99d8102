/* The policies that share blocks among ranks. Each is a pure function, so all ranks arrive at the
 * same placement without a message. */
#ifndef STOA_MESH_BALANCE_H
#define STOA_MESH_BALANCE_H

#include "mesh/mesh.h"
#include "mesh/placement.h"

typedef enum {
  POLICY_EVEN,
  POLICY_WEIGHTED,
  POLICY_HILBERT,
  POLICY_LPT,
  POLICY_STICKY
} BalancePolicy;

/** Borrows everything. */
typedef struct {
  const Mesh *mesh;
  const double *costs; /* positive, by gid; NULL if all are 1 */
  int ranks, rank;
  double tolerance;
  const Mesh *old_mesh; /* NULL if there is nothing to stick to */
  const Placement *old_placement;
} BalanceTask;

/** The caller frees the result. */
Placement balance_place(BalancePolicy policy, const BalanceTask *task);

/** The cost that a rank may have: `tolerance` over the mean, or one block if that is more. */
double balance_limit(const BalanceTask *task);
/** The most that a rank's blocks cost, and the mean over ranks. */
double balance_max_load(const BalanceTask *task, const Placement *placement);
double balance_mean_load(const BalanceTask *task);

#endif
