#include "amr/footprint.h"

#include "bvals/flux.h"

#include <math.h>

#define HEADROOM 1.25 /* of a pooled buffer or a work table */

static double total(const double by_order[3]) { return by_order[0] + by_order[1] + by_order[2]; }

/* What a block's own buffer takes, under `buffers = per_block`. */
static double block_buffer_bytes(const RankModel *model, int exchange) {
  const BlockShape *shape = &model->shape;
  const size_t cells = exchange == FLUX_EXCHANGE ? flux_cells_bound(&shape->fine)
                                                 : ghost_cells_bound(shape, model->refined);
  return (double)cells * shape->fine.nvar * sizeof(double);
}

static double needed_room(const RankModel *model, const RankCounts *counts, int exchange) {
  const TwoWay *traffic = &counts->exchanges[exchange];
  if (model->comm->buffers == BUFFERS_PER_BLOCK && model_has_exchange(model, exchange))
    return counts->blocks * block_buffer_bytes(model, exchange);
  return total(traffic->out.room) + total(traffic->in.room);
}

double footprint_messages(const RankModel *model, Traffic traffic) {
  return model->comm->messages == MESSAGES_PER_RANK ? traffic.peers : traffic.pieces;
}

double footprint_used_bytes(const RankModel *model, const RankCounts *counts) {
  double bytes = counts->blocks * (double)model->shape.bytes + counts->flux_bytes;
  for (int e = 0; e < EXCHANGES; e++) bytes += needed_room(model, counts, e);
  return bytes;
}

/* A pool's size once it holds `needed`: it grows by an eighth at least, unless `room` is short. */
static double grown_pool(double size, double needed, double room) {
  if (needed <= size) return size;
  return fmax(needed, size + fmin(floor(size / 8), floor(fmax(room, 0) / 4)));
}

/* A buffer with staged messages has a pinned copy. */
static double copies(const RankModel *model, CommMemory memory) {
  return 1 + (memory == COMM_MEMORY_HOST || model->comm->stage_below > 0);
}

/* On average, size classes round a message up by a twentieth. */
static double rounding(const CommConfig *comm) {
  return comm->buffers == BUFFERS_POOLED && comm->messages == MESSAGES_PER_RANK ? 1.05 : 1;
}

/* Makes `held` a buffer for `needed`. Returns the old one's bytes if it is given up. */
static double renew_buffer(const CommConfig *comm, double needed, double *held) {
  const double old = *held;
  if (comm->buffers == BUFFERS_POOLED && needed <= old) return 0;
  *held = comm->buffers == BUFFERS_POOLED ? HEADROOM * needed : needed;
  return old;
}

/* Likewise, for one exchange under any policy. Old buffers live until the rebuild ends. */
static double renew_buffers(Footprint *footprint, const RankModel *model, const RankCounts *counts,
                            int exchange) {
  const CommConfig *comm = model->comm;
  const double factor = copies(model, comm->memory) * rounding(comm);
  const TwoWay *traffic = &counts->exchanges[exchange];
  double *held = footprint->buffers[exchange];
  if (comm->buffers != BUFFERS_PER_SIZE) {
    const double old = renew_buffer(comm, factor * needed_room(model, counts, exchange), held);
    const int blocks = footprint->last.blocks;
    return comm->buffers == BUFFERS_PER_BLOCK && blocks > 0
               ? old * (blocks - counts->blocks_kept) / blocks
               : old;
  }
  for (int order = 0; order < 3; order++)
    for (int sends = 0; sends < 2; sends++) { /* the receives are placed first */
      const double needed = factor * (traffic->in.room[order] + sends * traffic->out.room[order]);
      if (needed > held[order]) held[order] = fmax(needed, HEADROOM * held[order]);
    }
  return 0;
}

static double held_bytes(const Footprint *footprint, const RankModel *model) {
  double bytes = footprint->block_slots * (double)model->shape.bytes + footprint->flux_arrays +
                 footprint->tables + footprint->migration_buffer;
  for (int e = 0; e < EXCHANGES; e++) bytes += total(footprint->buffers[e]);
  return bytes;
}

static void add_memory(Footprint *footprint, const RankModel *model, const RankCounts *counts,
                       double limit) {
  const CommConfig *comm = model->comm;
  const double slot = (double)model->shape.bytes, room = limit - held_bytes(footprint, model);
  /* New blocks get their storage while the old ones still have theirs. */
  const double slots = footprint->last.blocks + counts->blocks - counts->blocks_kept;
  double passing = 0;
  if (comm->blocks == BLOCKS_POOLED) {
    footprint->block_slots =
        grown_pool(footprint->block_slots, slots - counts->slots_passed_on, room / slot);
  } else {
    footprint->block_slots = counts->blocks;
    passing = (slots - counts->blocks) * slot;
  }
  const double moved = rounding(comm) * (counts->migration.out.bytes + counts->migration.in.bytes);
  const double factor = copies(model, comm->one_off_memory);
  if (comm->buffers == BUFFERS_POOLED)
    passing += renew_buffer(comm, factor * fmax(moved, counts->migration_pool_bytes),
                            &footprint->migration_buffer);
  else
    passing += factor * moved;
  for (int e = 0; e < EXCHANGES; e++) passing += renew_buffers(footprint, model, counts, e);
  footprint->flux_arrays = grown_pool(footprint->flux_arrays, counts->flux_bytes, room);
  const double ops = counts->box_ops + counts->migration.out.pieces + counts->migration.in.pieces;
  const double tables =
      ops * sizeof(BoxOp) +
      counts->blocks * (double)(sizeof(Beside) + sizeof(BlockRef) + 8 * sizeof(BoxOp));
  if (tables > footprint->tables) footprint->tables = HEADROOM * tables;
  footprint->peak_bytes = fmax(footprint->peak_bytes, held_bytes(footprint, model) + passing);
}

static double both_ways(const RankModel *model, const TwoWay *traffic) {
  return footprint_messages(model, traffic->out) + footprint_messages(model, traffic->in);
}

static void reach_requests(Footprint *footprint, double requests) {
  footprint->peak_requests = fmax(footprint->peak_requests, requests);
}

/* Datatypes name a register, so each that an exchange has served has requests of its own. */
static int persistent_sets(const Footprint *footprint, const RankModel *model, int exchange) {
  if (model->comm->transport != TRANSPORT_PERSISTENT) return 0;
  return model->comm->packing == PACKING_DATATYPE
             ? __builtin_popcount(footprint->registers[exchange])
             : 1;
}

static double persistent_requests(const Footprint *footprint, const RankModel *model,
                                  const RankCounts *counts) {
  double requests = 0;
  for (int e = 0; e < EXCHANGES; e++)
    requests += persistent_sets(footprint, model, e) * both_ways(model, &counts->exchanges[e]);
  return requests;
}

/* A rebuild's migration, and then each exchange's connection, one side after the other. */
static void add_rebuild_requests(Footprint *footprint, const RankModel *model,
                                 const RankCounts *counts) {
  double live = persistent_requests(footprint, model, &footprint->last);
  reach_requests(footprint, live + both_ways(model, &counts->migration));
  for (int e = 0; e < EXCHANGES; e++) {
    const TwoWay *old = &footprint->last.exchanges[e], *next = &counts->exchanges[e];
    if (model->comm->discovery == DISCOVERY_ALLREDUCE)
      reach_requests(footprint, live + next->out.peers);
    if (model->comm->transport == TRANSPORT_RMA)
      reach_requests(footprint, next->out.peers + next->in.peers);
    for (int set = 0; set < persistent_sets(footprint, model, e); set++) {
      live += footprint_messages(model, next->in) - footprint_messages(model, old->in);
      reach_requests(footprint, live);
      live += footprint_messages(model, next->out) - footprint_messages(model, old->out);
      reach_requests(footprint, live);
    }
  }
}

/* One exchange, for a Need or for fluxes, on each of some registers. */
static void add_exchange(Footprint *footprint, const RankModel *model, const RankCounts *counts,
                         int need, unsigned registers) {
  const CommConfig *comm = model->comm;
  const int exchange =
      need == FLUX_EXCHANGE ? need : (int)need_served_by(&model->readers, comm, need);
  if (!registers || !model_has_exchange(model, exchange)) return;
  footprint->registers[exchange] |= registers;
  double in_flight =
      comm->transport == TRANSPORT_ISEND ? both_ways(model, &counts->exchanges[exchange]) : 0;
  if (comm->transport == TRANSPORT_NEIGHBOR)
    in_flight = 1 + (comm->stage_below > 0 && comm->memory != COMM_MEMORY_HOST);
  reach_requests(footprint, persistent_requests(footprint, model, counts) + in_flight);
}

void footprint_add(Footprint *footprint, const RankModel *model, const RankCounts *counts,
                   bool steps, double limit) {
  add_memory(footprint, model, counts, limit);
  add_rebuild_requests(footprint, model, counts);
  const bool frozen = model->readers.frozen;
  const unsigned current = footprint->has_stepped ? model->last_registers : 1;
  if (footprint->has_mesh)
    add_exchange(footprint, model, counts, frozen ? NEED_ALL : NEED_STAGE, current);
  if (!footprint->has_stepped)
    add_exchange(footprint, model, counts, frozen ? NEED_ALL : NEED_TAGGING, current);
  if (steps) {
    add_exchange(footprint, model, counts, FLUX_EXCHANGE, 1);
    add_exchange(footprint, model, counts, NEED_STAGE, model->stage_registers);
    add_exchange(footprint, model, counts, NEED_TAGGING, model->last_registers);
    if (model->readers.output)
      add_exchange(footprint, model, counts, NEED_ALL, model->last_registers);
  }
  footprint->has_mesh = true;
  footprint->has_stepped |= steps;
  footprint->last = *counts;
}
