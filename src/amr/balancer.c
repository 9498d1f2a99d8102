/* A launch covers many blocks, so no block has a time of its own. As Parthenon does with a pack's,
 * a phase's time is shared equally among all that it ran on. A block's timed cost then follows from
 * two rates of its rank, and those are all that the ranks exchange. */
#include "amr/balancer.h"

#include "base/reals.h"

#include <math.h>

/* Keeps a cost positive where the clock is too coarse to see it. */
#define LEAST_SECONDS 1e-12

void balancer_free(Balancer *balancer) {
  free(balancer->costs.items);
  free(balancer->per_block.items);
  free(balancer->per_run.items);
  free(balancer->rates);
}

/* Each block costs what it would on the rank that holds its cells now. */
static double *timed_costs(const Balancer *balancer, const Mesh *mesh, const Placement *placement,
                           const Mesh *next) {
  if (!balancer->rates) return NULL;
  double *costs = NEW(double, next->count);
  for (int gid = 0, old = 0; gid < next->count; gid++) {
    old = mesh_find(mesh, mesh_leaf(next, gid), old + 1);
    const Rates rates = balancer->rates[placement_owner(placement, old)];
    costs[gid] = rates.per_block + rates.per_run * load_cost(&balancer->config->load, next, gid);
  }
  return costs;
}

/* The caller frees the costs. During start-up the old placement is ignored: most blocks are new. */
static BalanceTask make_task(const Balancer *balancer, const Mesh *mesh, const Placement *placement,
                             const Mesh *next) {
  const BalanceConfig *config = balancer->config;
  BalanceTask task = {.mesh = next,
                      .ranks = balancer->world.ranks,
                      .rank = balancer->world.rank,
                      .tolerance = config->tolerance,
                      .old_mesh = balancer->has_stepped ? mesh : NULL,
                      .old_placement = placement};
  if (config->policy != POLICY_EVEN)
    task.costs = config->measured ? timed_costs(balancer, mesh, placement, next)
                                  : load_costs(&config->load, next);
  return task;
}

Placement balancer_place(const Balancer *balancer, const Mesh *mesh, const Placement *placement,
                         const Mesh *next) {
  const BalanceTask task = make_task(balancer, mesh, placement, next);
  const Placement result = balance_place(balancer->config->policy, &task);
  free((void *)task.costs);
  return result;
}

bool balancer_improve(const Balancer *balancer, const Mesh *mesh, const Placement *placement,
                      int max_blocks, Placement *better) {
  const BalanceTask task = make_task(balancer, mesh, placement, mesh);
  const double max_load = balance_max_load(&task, placement);
  bool improves = max_load > balance_limit(&task);
  if (improves) {
    *better = balance_place(balancer->config->policy, &task);
    improves =
        balance_max_load(&task, better) < max_load && placement_fullest(better).count <= max_blocks;
    if (!improves) placement_free(better);
  }
  free((void *)task.costs);
  return improves;
}

/* By the device's clock, if it has one. */
static double busy_seconds(const Perf *perf, Phase phase) {
  const double on_device = device_phase_seconds(perf->device, (int)phase);
  return isnan(on_device) ? perf_totals(perf).seconds[phase] : on_device;
}

/* The phases that never wait for another rank. */
static double other_seconds(const Perf *perf) {
  static const Phase phases[] = {STEP_PACK,    STEP_LOCAL_COPY, STEP_UNPACK,
                                 STEP_PROLONG, STEP_TAG,        STEP_DT};
  double sum = 0;
  for (size_t i = 0; i < COUNT_OF(phases); i++) sum += busy_seconds(perf, phases[i]);
  return sum;
}

void balancer_begin_step(Balancer *balancer) {
  if (!balancer->config->measured) return;
  balancer->stage_seconds = busy_seconds(balancer->world.perf, STEP_HYDRO);
  balancer->other_seconds = other_seconds(balancer->world.perf);
}

/* Whether timed costs could change the placement. */
static bool is_renewed(const Balancer *balancer) {
  const BalanceConfig *config = balancer->config;
  return config->measured && config->policy != POLICY_EVEN && balancer->world.ranks > 1;
}

/* Returns the step's seconds. */
static double take_sample(Balancer *balancer, int blocks, int64_t runs) {
  if (blocks == 0) return 0;
  const Perf *perf = balancer->world.perf;
  const double stages =
      fmax(busy_seconds(perf, STEP_HYDRO) - balancer->stage_seconds, LEAST_SECONDS);
  const double other = fmax(other_seconds(perf) - balancer->other_seconds, 0);
  if (is_renewed(balancer)) {
    ARRAY_PUSH(&balancer->per_block, other / blocks);
    ARRAY_PUSH(&balancer->per_run, stages / (double)runs);
  }
  return stages + other;
}

void balancer_end_step(Balancer *balancer, const Placement *placement, double cost, int64_t runs) {
  balancer->has_stepped = true;
  if (balancer->config->measured) cost = take_sample(balancer, placement->count, runs);
  if (balancer->world.perf->reporting) ARRAY_PUSH(&balancer->costs, cost);
}

bool balancer_is_due(const Balancer *balancer, int64_t cycle) {
  return is_renewed(balancer) && cycle % balancer->config->interval == 0;
}

/* The lower median, since noise only adds time; 0 without samples. */
static double median(double *samples, size_t count) {
  if (count == 0) return 0;
  reals_sort(samples, count);
  return samples[(count - 1) / 2];
}

void balancer_renew(Balancer *balancer) {
  const World world = balancer->world;
  perf_enter(world.perf, REBUILD_PARTITION);
  const Rates own = {median(balancer->per_block.items, balancer->per_block.count),
                     median(balancer->per_run.items, balancer->per_run.count)};
  balancer->per_block.count = balancer->per_run.count = 0;
  Rates *rates = alloc_resize(balancer->rates, (size_t)world.ranks, sizeof *rates);
  balancer->rates = rates;
  COLLECTIVE(world.perf, MPI_Allgather(&own, 2, MPI_DOUBLE, rates, 2, MPI_DOUBLE, world.mpi));
  /* A rank that had no blocks to time is taken to be like the next one that had. */
  for (int i = 2 * world.ranks - 2; i >= 0; i--)
    if (rates[i % world.ranks].per_run == 0) rates[i % world.ranks] = rates[(i + 1) % world.ranks];
}

double balancer_imbalance(const Balancer *balancer) {
  const World world = balancer->world;
  const int count = (int)balancer->costs.count;
  if (count == 0) return NAN;
  const double *own = balancer->costs.items;
  double *most = NEW(double, count), *total = NEW(double, count), sum = 0;
  COLLECTIVE(world.perf, MPI_Allreduce(own, most, count, MPI_DOUBLE, MPI_MAX, world.mpi));
  COLLECTIVE(world.perf, MPI_Allreduce(own, total, count, MPI_DOUBLE, MPI_SUM, world.mpi));
  for (int i = 0; i < count; i++) sum += most[i] * world.ranks / total[i];
  free(most);
  free(total);
  return sum / count;
}
