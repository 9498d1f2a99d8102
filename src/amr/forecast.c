#include "amr/forecast.h"

#include "amr/startup.h"
#include "base/clock.h"
#include "mesh/neighbors.h"

/* What a grid would know, of every block. */
typedef struct {
  Mesh mesh;
  Placement placement;
  int *calm_cycles;
} Sketch;

static void sketch_free(Sketch *sketch) {
  mesh_free(&sketch->mesh);
  placement_free(&sketch->placement);
  free(sketch->calm_cycles);
}

/* Leaves `next` empty if the mesh stays. mesh_adapt() itself refuses a merge beside finer blocks.
 * Criteria that look at the flow are taken to keep what there is. */
static Status tag_and_adapt(const ForecastSetup *setup, Sketch *now, int64_t cycle, Sketch *next,
                            Error *error) {
  const Mesh *mesh = &now->mesh;
  *next = (Sketch){0};
  if (mesh->domain->refinement != REFINEMENT_ADAPTIVE) return STATUS_OK;
  const Vote of_flow = setup->criteria->flow.count > 0 ? VOTE_KEEP : VOTE_DEREFINE;
  ARRAY(MeshFlag) flags = {0};
  for (int gid = 0; gid < mesh->count; gid++) {
    const Vote scripted = criteria_scripted_vote(setup->criteria, mesh, gid, cycle);
    const Vote vote = criteria_count_vote(mesh->domain, mesh_level(mesh, gid),
                                          GREATER(scripted, of_flow), &now->calm_cycles[gid]);
    if (vote != VOTE_KEEP) ARRAY_PUSH(&flags, (MeshFlag){gid, vote});
  }
  MeshChange change;
  const Status status = mesh_adapt(mesh, flags.items, (int)flags.count, setup->max_blocks,
                                   &next->mesh, &change, error);
  free(flags.items);
  if (next->mesh.count > 0) next->calm_cycles = NEW(int, next->mesh.count);
  for (int gid = 0, old = 0; gid < next->mesh.count; gid++) {
    const BlockKey key = mesh_leaf(&next->mesh, gid);
    old = mesh_find(mesh, key, old + 1);
    if (mesh_leaf(mesh, old) == key) next->calm_cycles[gid] = now->calm_cycles[old];
  }
  return status;
}

static Status settle(const ForecastSetup *setup, Sketch *now, Error *error) {
  for (int pass = 0, blocks = 0;
       pass < startup_most_passes(now->mesh.domain) && blocks != now->mesh.count; pass++) {
    blocks = now->mesh.count;
    Sketch next;
    TRY(tag_and_adapt(setup, now, setup->first_cycle, &next, error));
    if (next.mesh.count == 0) break;
    sketch_free(now);
    *now = next;
  }
  return STATUS_OK;
}

/* The old blocks of which any part changes rank. */
static int count_migrated(const Sketch *old, const Sketch *next) {
  int migrated = 0;
  for (int gid = 0, first = 0; gid < old->mesh.count; gid++) {
    first = mesh_find(&next->mesh, mesh_leaf(&old->mesh, gid), first + 1);
    const bool split = mesh_level(&next->mesh, first) > mesh_level(&old->mesh, gid);
    const int owner = placement_owner(&old->placement, gid);
    bool moves = false;
    for (int heir = first; heir < first + (split ? 1 << old->mesh.domain->ndim : 1); heir++)
      moves |= placement_owner(&next->placement, heir) != owner;
    migrated += moves;
  }
  return migrated;
}

static int most_peers(const Sketch *sketch) {
  int *last_seen_by = NEW(int, sketch->placement.ranks), most = 0;
  for (int rank = 0; rank < sketch->placement.ranks; rank++) {
    const Placement own = placement_of(&sketch->placement, rank);
    int peers = 0;
    last_seen_by[rank] = rank + 1;
    for (int b = 0; b < own.count; b++) {
      Neighbor neighbors[MAX_NEIGHBORS];
      const int count = mesh_neighbors(&sketch->mesh, placement_gid(&own, b), neighbors);
      for (int n = 0; n < count; n++) {
        int *seen_by = &last_seen_by[placement_owner(&own, neighbors[n].gid)];
        peers += *seen_by != rank + 1;
        *seen_by = rank + 1;
      }
    }
    most = GREATER(most, peers);
  }
  free(last_seen_by);
  return most;
}

/* `old` is NULL for the first mesh. */
static ForecastRow place(const ForecastSetup *setup, const Sketch *old, Sketch *next,
                         int64_t cycle) {
  const BalanceConfig *config = setup->balance;
  const double started = wall_clock();
  double *costs = load_costs(&config->load, &next->mesh);
  const double priced = wall_clock();
  const BalanceTask task = {.mesh = &next->mesh,
                            .costs = costs,
                            .ranks = setup->ranks,
                            .tolerance = config->tolerance,
                            .old_mesh = old ? &old->mesh : NULL,
                            .old_placement = old ? &old->placement : NULL};
  next->placement = balance_place(config->policy, &task);
  const double wsec = wall_clock() - (config->policy == POLICY_EVEN ? priced : started);
  const double imbalance = balance_max_load(&task, &next->placement) / balance_mean_load(&task);
  free(costs);
  return (ForecastRow){
      cycle, next->mesh.count, old ? count_migrated(old, next) : 0, most_peers(next), imbalance,
      wsec};
}

static Status follow(const ForecastSetup *setup, Sketch *now, Forecast *forecast, Error *error) {
  if (setup->settles) TRY(settle(setup, now, error));
  ARRAY_PUSH(forecast, place(setup, NULL, now, setup->first_cycle));
  for (int64_t step = 1; step <= setup->cycles; step++) {
    const int64_t cycle = setup->first_cycle + step;
    replay_advance(&setup->criteria->replay, &now->mesh);
    Sketch next;
    TRY(tag_and_adapt(setup, now, cycle, &next, error));
    if (next.mesh.count == 0) continue;
    ARRAY_PUSH(forecast, place(setup, now, &next, cycle));
    sketch_free(now);
    *now = next;
  }
  return STATUS_OK;
}

Status forecast_make(const ForecastSetup *setup, const Mesh *mesh, Forecast *forecast,
                     Error *error) {
  Sketch now = {.mesh = mesh_copy(mesh), .calm_cycles = NEW(int, mesh->count)};
  const Status status = follow(setup, &now, forecast, error);
  sketch_free(&now);
  return status;
}

Placement forecast_placement(const BalanceConfig *config, const Mesh *mesh, int ranks) {
  double *costs = load_costs(&config->load, mesh);
  const BalanceTask task = {.mesh = mesh, .costs = costs, .ranks = ranks};
  const Placement placement = balance_place(config->policy, &task);
  free(costs);
  return placement;
}
