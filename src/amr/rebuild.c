#include "amr/rebuild.h"

#include "amr/survey.h"

#include <assert.h>

static Status place_blocks(Grid *grid, const Mesh *next, Placement placement, bool with_ghosts,
                           Error *error) {
  const Placement fullest = placement_fullest(&placement);
  assert(placement_is_valid(&placement));
  if (fullest.count > grid->setup.max_blocks)
    return error_set(
        error, STATUS_FAILED,
        "a mesh of %d blocks would put %d on rank %d, but stoa/limits/max_blocks is %d",
        next->count, fullest.count, fullest.rank, grid->setup.max_blocks);
  const LocalMesh from = {&grid->mesh, grid->placement, grid->field.blocks};
  migration_plan(&grid->migration, from, grid->amr, next, placement, with_ghosts);
  field_replace(&grid->field, grid->migration.to.blocks, grid->migration.to.placement.count);
  return STATUS_OK;
}

static Status list_new_blocks(Grid *grid, Error *error) {
  const Migration *migration = &grid->migration;
  worklist_clear(&grid->arrivals);
  worklist_clear(&grid->interpolated);
  for (int b = 0; b < grid->field.count; b++) {
    if (migration->previous[b] < 0 || migration->comm->config.refill == REFILL_ALL)
      blockset_add(&grid->arrivals, &grid->field.blocks[b]);
    if (migration->sources[b].level_step != 0)
      blockset_add(&grid->interpolated, &grid->field.blocks[b]);
  }
  TRY(worklist_upload(&grid->arrivals, grid->field.device, error));
  return worklist_upload(&grid->interpolated, grid->field.device, error);
}

/* Not collective: all that can run out of memory, done while the old blocks are still whole. */
static Status prepare(Grid *grid, Error *error) {
  Perf *perf = grid->setup.comm->perf;
  const LocalMesh *to = &grid->migration.to;
  const BlockHistory history = {grid->field.count, grid->migration.previous};
  perf_enter(perf, REBUILD_ALLOCATE);
  TRY(migration_allocate(&grid->migration, (const Beside *)grid->halo.beside.host, error));
  perf_enter(perf, REBUILD_NEIGHBORS);
  topology_update(&grid->topology, grid->setup.comm, &grid->migration.from, to, history.previous);
  halo_plan(&grid->halo);
  perf_enter(perf, REBUILD_ALLOCATE);
  const bool anew = grid->setup.comm->config.refill == REFILL_ALL;
  TRY(field_publish(&grid->field, anew ? NULL : history.previous, error));
  field_first_touch(&grid->field, history.previous);
  TRY(halo_allocate(&grid->halo, history, error));
  if (grid->overlap.on)
    TRY(overlap_plan(&grid->overlap, &grid->topology, &grid->field, grid->flux.exchange, error));
  TRY(flux_allocate(&grid->flux, &grid->overlap, history, error));
  TRY(list_new_blocks(grid, error));
  TRY(repeats_plan(&grid->repeats, &grid->setup.balance.load, to->mesh, &to->placement,
                   &grid->field, error));
  const size_t slabs = (size_t)grid->field.count * (size_t)block_slabs(&grid->field.shape.fine);
  return device_reserve(grid->field.device, slabs * MOST_SUMS * sizeof(double), &grid->results,
                        error);
}

static Status prepare_or_abandon(Grid *grid, Error *error) {
  const Comm *comm = grid->setup.comm;
  prepare(grid, error);
  if (world_agree(comm_world(comm), error) == STATUS_OK) return STATUS_OK;
  field_replace(&grid->field, grid->migration.from.blocks, grid->migration.from.placement.count);
  migration_abandon(&grid->migration);
  device_sync(grid->field.device);
  field_publish(&grid->field, NULL, error); /* cannot fail */
  return error->status;
}

/* Takes `next` and `placement`, whatever the status. */
static Status move_to(Grid *grid, Mesh *next, Placement placement, bool with_ghosts, Error *error) {
  Perf *perf = grid->setup.comm->perf;
  if (place_blocks(grid, next, placement, with_ghosts, error) != STATUS_OK ||
      prepare_or_abandon(grid, error) != STATUS_OK) {
    placement_free(&placement);
    mesh_free(next);
    return error->status;
  }
  migration_exchange(&grid->migration);
  grid_apply_floors(grid, &grid->interpolated);
  perf_enter(perf, REBUILD_ALLOCATE);
  migration_finish(&grid->migration);
  placement_free(&grid->placement);
  mesh_free(&grid->mesh);
  grid->placement = placement;
  grid->mesh = *next;
  *next = (Mesh){0};
  grid->amr = grid->migration.amr;
  grid->refused.count = 0;
  perf_enter(perf, REBUILD_REQUESTS);
  halo_connect(&grid->halo);
  if (grid->flux.exchange) exchange_connect(grid->flux.exchange);
  return STATUS_OK;
}

Status grid_adopt(Grid *grid, Mesh *mesh, Error *error) {
  perf_enter(grid->setup.comm->perf, REBUILD_PARTITION);
  return move_to(grid, mesh, balancer_place(&grid->balancer, &grid->mesh, &grid->placement, mesh),
                 false, error);
}

/* Renews the ghosts and time steps that a move left stale. */
static void refresh(Grid *grid, HaloScope scope) {
  ExchangePhases phases = exchange_phases_all(REBUILD_GHOST_FILL);
  phases.start = REBUILD_FIRST_START;
  phases.wait = REBUILD_FIRST_WAIT;
  halo_fill(&grid->halo, scope, phases);
  if (grid->migration.with_ghosts) halo_share_frozen(&grid->halo);
  perf_enter(grid->setup.comm->perf, REBUILD_DT);
  survey_time_step(grid, &grid->arrivals); /* which syncs the device */
  migration_take_counts(&grid->migration);
}

Status grid_rebuild(Grid *grid, bool *changed, Error *error) {
  Perf *perf = grid->setup.comm->perf;
  perf_enter(perf, REBUILD_FLAGS);
  const bool failed = error->status != STATUS_OK || grid->first_fault != NO_FAULT;
  const Flags flags = flags_share(grid->setup.comm, &grid->mesh, &grid->flags, failed);
  *changed = false;
  if (flags.count == 0) return STATUS_OK;

  perf_enter(perf, REBUILD_TREE);
  Mesh next = {0};
  MeshChange change = {0};
  Status status = mesh_adapt(&grid->mesh, flags.items, (int)flags.count, MESH_MAX_BLOCKS, &next,
                             &change, error);
  free(flags.items);
  grid->refused.count = 0;
  if (change.splits + change.merges == 0 && grid->setup.comm->config.flags == FLAGS_NEW)
    for (size_t i = 0; i < grid->flags.count; i++) ARRAY_PUSH(&grid->refused, grid->flags.items[i]);
  if (status != STATUS_OK || next.count == 0) return status;

  TRY(grid_adopt(grid, &next, error));
  refresh(grid, grid->setup.physics->frozen_ghosts ? HALO_RENEW : HALO_EDITED);

  const int64_t siblings = (1 << grid->setup.domain->ndim) - 1;
  grid->created += siblings * change.splits;
  grid->destroyed += siblings * change.merges;
  *changed = true;
  return STATUS_OK;
}

Status grid_rebalance(Grid *grid, bool *moved, Error *error) {
  Perf *perf = grid->setup.comm->perf;
  perf_enter(perf, REBUILD_PARTITION);
  *moved = false;
  Placement placement;
  if (!balancer_improve(&grid->balancer, &grid->mesh, &grid->placement, grid->setup.max_blocks,
                        &placement))
    return STATUS_OK;
  /* Frozen ghosts are part of the state, which only a change of the mesh renews. */
  Mesh same = mesh_copy(&grid->mesh);
  TRY(move_to(grid, &same, placement, grid->setup.physics->frozen_ghosts, error));
  refresh(grid, HALO_EDITED);
  *moved = true;
  return STATUS_OK;
}
