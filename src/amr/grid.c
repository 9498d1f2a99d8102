#include "amr/grid.h"

#include "hydro/fault.h"
#include "perf/agree.h"

BlockShape grid_block_shape(const Domain *domain, const HydroConfig *hydro) {
  return block_shape(domain, hydro_nvar(hydro), hydro->integrator->registers);
}

Status grid_init(Grid *grid, GridSetup setup, Error *error) {
  const Comm *comm = setup.comm;
  *grid = (Grid){.setup = setup, .mesh.domain = setup.domain, .first_fault = NO_FAULT};
  const BlockShape shape = grid_block_shape(setup.domain, setup.hydro);
  field_init(&grid->field, &shape, comm->config.blocks, setup.domain->pack_size, comm->device,
             comm->perf);
  const FillSource source = {comm, setup.domain, &grid->topology, &grid->field};
  halo_init(&grid->halo, source);
  flux_init(&grid->flux, source);
  migration_init(&grid->migration, comm, &grid->field);
  if (device_reserve(comm->device, sizeof(uint64_t), "work tables", &grid->fault, error) ==
      STATUS_OK) {
    device_upload(comm->device, grid->fault.data, &grid->first_fault, sizeof(uint64_t));
    device_sync(comm->device);
  }
  return perf_agree(comm->perf, error, comm->mpi);
}

void grid_free(Grid *grid) {
  Device *device = grid->setup.comm->device;
  migration_free(&grid->migration);
  flux_free(&grid->flux);
  halo_free(&grid->halo);
  topology_free(&grid->topology);
  field_free(&grid->field);
  mesh_free(&grid->mesh);
  worklist_free(&grid->arrivals, device);
  worklist_free(&grid->interpolated, device);
  device_free(device, &grid->fault);
  device_free(device, &grid->results);
  free(grid->notes);
  free(grid->flags.items);
}

int grid_block_limit(const Grid *grid) {
  const Comm *comm = grid->setup.comm;
  const size_t fit = device_memory_limit(comm->device) / grid->field.shape.bytes;
  const size_t in_all = LESSER(fit, (size_t)grid->setup.max_blocks) * (size_t)comm->ranks;
  return (int)LESSER(in_all, (size_t)MESH_MAX_BLOCKS);
}

size_t grid_idle_bytes(const Grid *grid) {
  size_t bytes = grid->field.pool.spare.count * grid->field.pool.slot_bytes +
                 exchange_idle_bytes(grid->halo.exchange) +
                 exchange_idle_bytes(grid->migration.exchange);
  if (grid->flux.exchange) bytes += exchange_idle_bytes(grid->flux.exchange);
  return bytes;
}

void grid_step(Grid *grid, double dt) {
  const Hydro hydro = {.config = grid->setup.hydro,
                       .domain = grid->setup.domain,
                       .field = &grid->field,
                       .halo = &grid->halo,
                       .flux = &grid->flux,
                       .perf = grid->setup.comm->perf,
                       .fault = grid->fault.data};
  hydro_step(&hydro, dt, criteria_read_corners(grid->setup.criteria) ? HALO_ALL : HALO_FACES);
}

void grid_fill_ghosts(Grid *grid, Phase phase) {
  const HaloPhases phases = {exchange_phases_all(phase), phase, phase};
  halo_fill(&grid->halo, grid->field.current, HALO_ALL, &phases);
}
