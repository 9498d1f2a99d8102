#include "comm/exchange.h"

#include "comm/datatype.h"
#include "comm/discovery.h"
#include "comm/verify.h"
#include "mesh/neighbors.h"

#include <assert.h>

struct Exchange {
  const Comm *comm;
  ExchangeSetup setup;
  Side receives, sends;
  BufferSet buffers;
  const TransportOps *ops;
  Transport transport; /* of packed messages */
  TypedRoutes typed;
  Transport *active; /* NULL unless an exchange is in flight */
  Verifier verifier;
  MPI_Comm discovery; /* MPI_COMM_NULL unless partners are to be found */
  bool first_use;     /* of this plan */
  int64_t unpacked;   /* the device's syncs when the last unpack was queued */
  ptrdiff_t register_offset;
  ExchangePhases phases;
};

Exchange *exchange_create(const Comm *comm, ExchangeSetup setup) {
  Exchange *exchange = NEW(Exchange, 1);
  exchange->comm = comm;
  exchange->setup = setup;
  exchange->ops = transport_ops(comm, setup.one_off);
  const size_t sums =
      comm->config.verify ? 2 * MAX_NEIGHBORS * VERIFY_DOUBLES * (size_t)setup.nvar : 0;
  const bool fresh = setup.one_off && comm->config.buffers != BUFFERS_POOLED;
  exchange->buffers = (BufferSet){.comm = comm,
                                  .policy = fresh ? BUFFERS_FRESH : comm->config.buffers,
                                  .one_buffer = setup.one_off || !exchange->ops->two_sided,
                                  .block_doubles = setup.block_cells * (size_t)setup.nvar + sums};
  exchange->transport = (Transport){
      .comm = comm, .receives = &exchange->receives.remote, .sends = &exchange->sends.remote};
  exchange->transport.shuffled = comm->config.messages == MESSAGES_PER_VARIABLE && !setup.one_off;
  exchange->unpacked = -1;
  COLLECTIVE(comm->perf, MPI_Comm_dup(comm->mpi, &exchange->transport.mpi));
  exchange->typed = (TypedRoutes){.model = &exchange->transport,
                                  .ops = exchange->ops,
                                  .receives = &exchange->receives,
                                  .sends = &exchange->sends};
  exchange->verifier = (Verifier){.transport = &exchange->transport};
  exchange->discovery = MPI_COMM_NULL;
  if (comm->config.discovery == DISCOVERY_ALLREDUCE && !setup.one_off)
    COLLECTIVE(comm->perf, MPI_Comm_dup(comm->mpi, &exchange->discovery));
  return exchange;
}

void exchange_destroy(Exchange *exchange) {
  if (!exchange) return;
  assert(!exchange->active);
  exchange->ops->close(&exchange->transport);
  typed_free(&exchange->typed);
  verifier_free(&exchange->verifier);
  if (exchange->discovery != MPI_COMM_NULL) MPI_Comm_free(&exchange->discovery);
  MPI_Comm_free(&exchange->transport.mpi);
  buffers_free(&exchange->buffers);
  side_free(&exchange->receives, exchange->comm->device);
  side_free(&exchange->sends, exchange->comm->device);
  free(exchange);
}

void exchange_clear(Exchange *exchange) {
  assert(!exchange->active);
  exchange->receives.pieces.count = exchange->sends.pieces.count = 0;
}

void exchange_add(Exchange *exchange, bool sending, Piece piece, int first_var) {
  Side *side = sending ? &exchange->sends : &exchange->receives;
  const Variables *variables = &exchange->setup.variables;
  if (exchange->comm->config.messages != MESSAGES_PER_VARIABLE) {
    ARRAY_PUSH(&side->pieces, piece);
    return;
  }
  for (int v = 0, start = -first_var; v < variables->count; start += variables->components[v++]) {
    Piece part = piece;
    const int from = GREATER(start, 0);
    part.variable = v;
    part.nvar = LESSER(start + variables->components[v], piece.nvar) - from;
    part.view.data += (ptrdiff_t)from * piece.view.var_stride;
    if (part.nvar > 0) ARRAY_PUSH(&side->pieces, part);
  }
}

Status exchange_allocate(Exchange *exchange, BlockHistory blocks, size_t pool_cells, Error *error) {
  const Comm *comm = exchange->comm;
  Side *receives = &exchange->receives, *sends = &exchange->sends;
  TRY(side_form_messages(receives, comm, &exchange->setup, error));
  TRY(side_form_messages(sends, comm, &exchange->setup, error));
  TRY(buffers_place(&exchange->buffers, &receives->remote, &sends->messages, blocks,
                    pool_cells * (size_t)exchange->setup.nvar, error));
  /* A rank's own pieces are unpacked from where they were packed. */
  for (size_t from = sends->remote.count, to = receives->remote.count;
       to < receives->messages.count;)
    receives->messages.items[to++] = sends->messages.items[from++];
  if (comm->config.verify) TRY(verifier_plan(&exchange->verifier, error));
  TRY(side_build_ops(&exchange->receives, false, comm->device, error));
  return side_build_ops(&exchange->sends, true, comm->device, error);
}

void exchange_connect(Exchange *exchange) {
  Perf *perf = exchange->comm->perf;
  const Phase phase = perf->phase;
  if (exchange->discovery != MPI_COMM_NULL) {
    perf_enter(perf, REBUILD_NEIGHBORS);
    discover_partners(&exchange->transport, exchange->discovery);
    perf_enter(perf, phase);
  }
  if (exchange_is_typed(exchange->comm, &exchange->setup))
    typed_connect(&exchange->typed);
  else
    exchange->ops->connect(&exchange->transport);
  exchange->first_use = true;
  if (exchange->buffers.retired.count == 0) return;
  perf_enter(perf, REBUILD_ALLOCATE);
  buffers_free_retired(&exchange->buffers);
  perf_enter(perf, phase);
}

static void run_ops(const Exchange *exchange, const Side *side) {
  box_run((Launcher){.device = exchange->comm->device, .pack_size = exchange->setup.pack_size},
          &side->ops, exchange->setup.nvar, exchange->register_offset, exchange->register_offset);
}

/* Copies the staged messages to or from the host, those that lie side by side in one go. */
static void stage(Device *device, const MessageList *messages, bool to_host) {
  for (size_t i = 0; i < messages->count; i++) {
    const Message *first = &messages->items[i], *last = first;
    if (!first->staged) continue;
    while (i + 1 < messages->count && last[1].staged && last[1].buffer == last->buffer &&
           last[1].offset == last->offset + last->capacity)
      last = &messages->items[++i];
    const size_t bytes = (last->offset + last->count - first->offset) * sizeof(double);
    if (to_host)
      device_download(device, message_data(first), message_on_device(first), bytes);
    else
      device_upload(device, message_on_device(first), message_data(first), bytes);
  }
}

static void poison_buffers(Exchange *exchange) {
  Device *device = exchange->comm->device;
  perf_enter(exchange->comm->perf, exchange->phases.pack);
  verifier_poison(&exchange->verifier);
  stage(device, &exchange->receives.remote, true);
  stage(device, &exchange->sends.remote, true);
  device_sync(device);
}

/* Whether queued work may still be using the memory that MPI is to receive into: the last unpack,
 * or under datatypes any kernel. A CPU answers as a GPU would, so that both make their MPI calls in
 * one order. */
static bool targets_are_busy(const Exchange *exchange) {
  return exchange->receives.remote.count > 0 &&
         (exchange_is_typed(exchange->comm, &exchange->setup) ||
          device_stats(exchange->comm->device)->syncs == exchange->unpacked);
}

static void post_receives(Exchange *exchange) {
  perf_enter(exchange->comm->perf, exchange->phases.start);
  if (exchange->first_use) {
    buffers_mark_used(&exchange->buffers, &exchange->receives.remote);
    buffers_mark_used(&exchange->buffers, &exchange->sends.remote);
    exchange->first_use = false;
  }
  exchange->active = exchange_is_typed(exchange->comm, &exchange->setup)
                         ? typed_transport(&exchange->typed, exchange->register_offset)
                         : &exchange->transport;
  exchange->ops->post(exchange->active);
}

void exchange_begin(Exchange *exchange, ptrdiff_t register_offset, ExchangePhases phases) {
  Perf *perf = exchange->comm->perf;
  Device *device = exchange->comm->device;
  const CommConfig *config = &exchange->comm->config;
  const Side *sends = &exchange->sends;
  assert(!exchange->active);
  perf->exchanges++;
  exchange->register_offset = register_offset;
  exchange->phases = phases;
  if (config->verify) poison_buffers(exchange);

  /* If the targets are busy, one sync serves both them and the pack, and the receives are posted
   * after it, still ahead of the sends. */
  const bool post_first = config->fences == FENCES_ALWAYS || !targets_are_busy(exchange);
  if (post_first) post_receives(exchange);
  perf_enter(perf, phases.pack);
  run_ops(exchange, sends);
  if (config->verify) verifier_seal(&exchange->verifier);
  stage(device, &sends->remote, true);
  if (sends->remote.count > 0 || !post_first) device_sync(device);
  if (!post_first) post_receives(exchange);

  perf_enter(perf, phases.start);
  exchange->ops->start(exchange->active);
  perf_count(perf, COUNT_MESSAGES_SENT, (int64_t)sends->remote.count);
  perf_count(perf, COUNT_BYTES_SENT, (int64_t)(sends->doubles * sizeof(double)));
}

void exchange_progress(void *in_flight) {
  const Exchange *exchange = in_flight;
  const Phase phase = exchange->comm->perf->phase;
  int found = 0;
  perf_enter(exchange->comm->perf, exchange->phases.wait);
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, exchange->active->mpi, &found, MPI_STATUS_IGNORE);
  perf_enter(exchange->comm->perf, phase);
}

void exchange_end(Exchange *exchange) {
  Perf *perf = exchange->comm->perf;
  Device *device = exchange->comm->device;
  perf_enter(perf, exchange->phases.wait);
  exchange->ops->receive(exchange->active);
  perf_enter(perf, exchange->phases.unpack);
  stage(device, &exchange->receives.remote, false);
  run_ops(exchange, &exchange->receives);
  exchange->unpacked = device_stats(device)->syncs;
  perf_enter(perf, exchange->phases.wait);
  exchange->ops->finish(exchange->active);
  exchange->active = NULL;
  if (exchange->comm->config.verify) verifier_check(&exchange->verifier);
}

void exchange_release(Exchange *exchange) {
  buffers_release(&exchange->buffers);
  buffers_free_retired(&exchange->buffers);
}

size_t exchange_idle_bytes(const Exchange *exchange) {
  return exchange ? buffers_idle_bytes(&exchange->buffers) : 0;
}
