#include "amr/grid.h"

BlockShape grid_block_shape(const GridSetup *setup) {
  const FlowCriteria *flow = &setup->criteria->flow;
  int scratch_vars = 0;
  for (int c = 0; c < flow->count; c++)
    scratch_vars = GREATER(scratch_vars, criterion_quantities(&flow->items[c]).count);
  return block_shape(setup->domain, setup->physics->nvar, setup->registers, scratch_vars);
}

GhostReaders grid_ghost_readers(const GridSetup *setup) {
  const Physics *physics = setup->physics;
  const FlowCriteria *flow = &setup->criteria->flow;
  int first = physics->nvar, end = 0;
  for (const FlowCriterion *c = flow->items; c < flow->items + flow->count; c++) {
    if (c->measure == MEASURE_VALUE) continue; /* which reads one face */
    const bool coupled = c->primitive || physics->has_floors;
    first = coupled ? 0 : LESSER(first, c->variable);
    end = coupled ? physics->nvar : GREATER(end, c->variable + 1);
  }
  const int layers = GREATER(physics->ghost_layers, stencil_radius(physics->scheme.reconstruction));
  return (GhostReaders){layers, first, GREATER(0, end - first), physics->frozen_ghosts,
                        setup->outputs_ghosts};
}

Variables grid_variables(const GridSetup *setup) {
  const Physics *physics = setup->physics;
  return physics->components ? (Variables){physics->components, physics->variables}
                             : (Variables){&physics->nvar, 1};
}

Status grid_init(Grid *grid, GridSetup setup, Error *error) {
  const Comm *comm = setup.comm;
  *grid = (Grid){.setup = setup, .mesh.domain = setup.domain, .first_fault = NO_FAULT};
  grid->balancer = (Balancer){.config = &grid->setup.balance, .world = comm_world(comm)};
  const BlockShape shape = grid_block_shape(&setup);
  field_init(&grid->field, &shape, comm->config.blocks, setup.domain->pack_size, comm->device,
             comm->perf);
  const ExchangeSetup exchange = {.nvar = shape.fine.nvar,
                                  .pack_size = grid->field.launcher.pack_size,
                                  .variables = grid_variables(&setup)};
  const FillSource source = {.comm = comm,
                             .domain = setup.domain,
                             .topology = &grid->topology,
                             .field = &grid->field,
                             .flipped = setup.physics->package->flipped,
                             .readers = grid_ghost_readers(&setup),
                             .exchange = exchange};
  grid->overlap.on = comm->config.overlap;
  halo_init(&grid->halo, source);
  flux_init(&grid->flux, source, !setup.physics->uncorrected_fluxes);
  migration_init(&grid->migration, comm, &grid->field, exchange);
  if (device_reserve(comm->device, sizeof(uint64_t), &grid->fault, error) == STATUS_OK) {
    device_upload(comm->device, grid->fault.data, &grid->first_fault, sizeof(uint64_t));
    device_sync(comm->device);
  }
  return world_agree(comm_world(comm), error);
}

void grid_free(Grid *grid) {
  Device *device = grid->setup.comm->device;
  migration_free(&grid->migration);
  flux_free(&grid->flux);
  halo_free(&grid->halo);
  overlap_free(&grid->overlap, device);
  topology_free(&grid->topology);
  field_free(&grid->field);
  mesh_free(&grid->mesh);
  placement_free(&grid->placement);
  balancer_free(&grid->balancer);
  repeats_free(&grid->repeats, device);
  worklist_free(&grid->arrivals, device);
  worklist_free(&grid->interpolated, device);
  device_free(device, &grid->fault);
  device_free(device, &grid->results);
  free(grid->amr);
  free(grid->flags.items);
  free(grid->refused.items);
}

State grid_state(Grid *grid) {
  return (State){comm_world(grid->setup.comm),
                 grid->setup.physics,
                 &grid->mesh,
                 grid->placement,
                 &grid->field,
                 grid->amr,
                 grid->created,
                 grid->destroyed,
                 grid->results.data};
}

int grid_block_limit(const Grid *grid) {
  const Comm *comm = grid->setup.comm;
  const size_t fit = device_memory_limit(comm->device) / grid->field.shape.bytes;
  const size_t in_all = LESSER(fit, (size_t)grid->setup.max_blocks) * (size_t)comm->ranks;
  return (int)LESSER(in_all, (size_t)MESH_MAX_BLOCKS);
}

size_t grid_idle_bytes(const Grid *grid) {
  size_t bytes = grid->field.pool.spare.count * grid->field.pool.slot_bytes +
                 exchange_idle_bytes(grid->migration.exchange);
  for (Need need = 0; need < NEEDS; need++)
    bytes += exchange_idle_bytes(grid->halo.exchanges[need]);
  return bytes + exchange_idle_bytes(grid->flux.exchange);
}

void grid_apply_floors(const Grid *grid, const BlockSet *blocks) {
  const Physics *physics = grid->setup.physics;
  physics->kernels.floors(field_pass(&grid->field, blocks), physics->constants);
}

void grid_fill_ghosts(Grid *grid, HaloScope scope, Phase phase) {
  halo_fill(&grid->halo, scope, exchange_phases_all(phase));
}
