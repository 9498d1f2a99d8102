#include "amr/census.h"

#include "amr/footprint.h"
#include "base/clock.h"

#include <math.h>

static void add_rank(Census *census, const RankModel *model, const RankCounts *counts) {
  const Traffic stage =
      counts->exchanges[need_served_by(&model->readers, model->comm, NEED_STAGE)].out;
  const Traffic last =
      counts->exchanges[need_served_by(&model->readers, model->comm, NEED_TAGGING)].out;
  const Traffic fluxes = counts->exchanges[FLUX_EXCHANGE].out;
  const double others = model->stages - 1;
  const double messages =
      others * footprint_messages(model, stage) + footprint_messages(model, last);
  const double own[CENSUS_FIGURES] = {
      [CENSUS_BLOCKS] = counts->blocks,
      [CENSUS_PEERS] = last.peers,
      [CENSUS_MESSAGES] = messages / model->stages + footprint_messages(model, fluxes),
      [CENSUS_BYTES] = (others * stage.bytes + last.bytes) / model->stages + fluxes.bytes,
      [CENSUS_MEMORY] =
          footprint_used_bytes(model, counts) + (double)census->blocks * sizeof(BlockKey)};
  for (int f = 0; f < CENSUS_FIGURES; f++) {
    Range *range = &census->figures[f];
    *range = (Range){fmin(range->min, own[f]), range->mean + own[f], fmax(range->max, own[f])};
  }
  census->blocks_migrated += counts->blocks_migrated;
  census->peers_max = GREATER(census->peers_max, counts->other_peers);
  census->idle_ranks += counts->blocks == 0;
}

static void sum_ranks(Census *census, const CensusSetup *setup, const RankCounts *counts) {
  for (int f = 0; f < CENSUS_FIGURES; f++) census->figures[f].min = INFINITY;
  for (int rank = 0; rank < setup->ranks; rank++) add_rank(census, &setup->model, &counts[rank]);
  for (int f = 0; f < CENSUS_FIGURES; f++) census->figures[f].mean /= setup->ranks;
}

static Outlook sum_up(const CensusSetup *setup, const Forecast *forecast, const Census *rows,
                      const Footprint *footprints) {
  Outlook outlook = {.last_cycle = forecast->cycle, .memory_limit = setup->memory_limit};
  for (size_t i = 0; i < forecast->meshes.count; i++) {
    outlook.most_blocks = GREATER(outlook.most_blocks, (int)rows[i].figures[CENSUS_BLOCKS].max);
    if (i >= forecast->settled)
      outlook.idle_ranks = GREATER(outlook.idle_ranks, rows[i].idle_ranks);
  }
  for (int rank = 0; rank < setup->ranks; rank++) {
    outlook.peak_bytes = fmax(outlook.peak_bytes, footprints[rank].peak_bytes);
    outlook.requests_live_max = fmax(outlook.requests_live_max, footprints[rank].peak_requests);
  }
  outlook.fullness = fmax(outlook.peak_bytes / setup->memory_limit,
                          (double)outlook.most_blocks / setup->max_blocks);
  return outlook;
}

Outlook census_take(const CensusSetup *setup, const Forecast *forecast, Census *rows) {
  const BalanceConfig *config = setup->balance;
  const ForecastMesh *meshes = forecast->meshes.items;
  Footprint *footprints = NEW(Footprint, setup->ranks);
  RankCounts *counts = NEW(RankCounts, setup->ranks);
  Placement old = {0};
  for (size_t i = 0; i < forecast->meshes.count; i++) {
    const Mesh *mesh = &meshes[i].mesh, *old_mesh = i > 0 ? &meshes[i - 1].mesh : NULL;
    const double started = wall_clock();
    double *costs = load_costs(&config->load, mesh);
    const double priced = wall_clock();
    const bool sticks = i > forecast->settled; /* as balancer.c has it */
    BalanceTask task = {.mesh = mesh,
                        .costs = costs,
                        .ranks = setup->ranks,
                        .tolerance = config->tolerance,
                        .old_mesh = sticks ? old_mesh : NULL,
                        .old_placement = &old};
    const Placement placement = balance_place(config->policy, &task);
    Census *census = &rows[i];
    *census = (Census){.cycle = meshes[i].cycle, .blocks = mesh->count};
    census->wsec = wall_clock() - (config->policy == POLICY_EVEN ? priced : started);
    census->imbalance = balance_max_load(&task, &placement) / balance_mean_load(&task);
    task.old_mesh = old_mesh;
    rank_counts(&setup->model, &task, &placement, counts);
    sum_ranks(census, setup, counts);
    const bool steps = i >= forecast->settled && meshes[i].cycle != setup->cycle_limit;
    for (int rank = 0; rank < setup->ranks; rank++)
      footprint_add(&footprints[rank], &setup->model, &counts[rank], steps, setup->memory_limit);
    if (i <= forecast->settled) census->blocks_migrated = 0;
    free(costs);
    placement_free(&old);
    old = placement;
  }
  const Outlook outlook = sum_up(setup, forecast, rows, footprints);
  placement_free(&old);
  free(counts);
  free(footprints);
  return outlook;
}
