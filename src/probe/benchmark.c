#include "probe/study.h"

Status benchmark_open(Benchmark *bench, Probe *probe, Case what) {
  static const TransportOps *const transports[] = {
      [PATTERN_ALLTOALL] = &alltoall_transport, [PATTERN_ALLTOALLV] = &dense_alltoallv_transport,
      [PATTERN_HALO] = &persistent_transport,   [PATTERN_GET] = &rma_transport,
      [PATTERN_GETS] = &rma_transport,          [PATTERN_RING] = &isend_transport};
  const Comm *comm = &probe->comm;
  *bench = (Benchmark){.comm = *comm, .ops = transports[what.pattern]};
  bench->comm.config =
      (CommConfig){.requests = REQUESTS_RECREATE,
                   .rma_fence_every = what.pattern == PATTERN_GETS ? what.fence_every : 0,
                   .memory = what.on_device ? COMM_MEMORY_DEVICE : COMM_MEMORY_HOST};
  payload_init(&bench->payload, &bench->comm, what);
  bench->slot = (MessageList){bench->payload.receives.items, bench->payload.sends.count, 0};
  bench->transport = (Transport){.comm = &bench->comm,
                                 .mpi = comm->mpi,
                                 .receives = &bench->slot,
                                 .sends = &bench->payload.sends};
  Error loading = {0};
  if (payload_load(&bench->payload, ++probe->seed, &loading) != STATUS_OK)
    error_set(comm->error, loading.status, "%s, %zu bytes: %s; lower --max, --size or --live",
              case_name(what).text, what.bytes, loading.message);
  perf_progress(comm->perf);
  return study_agree(probe);
}

double benchmark_connect(Benchmark *bench) {
  MPI_Barrier(bench->comm.mpi);
  const double started = MPI_Wtime();
  bench->ops->connect(&bench->transport);
  return MPI_Wtime() - started;
}

void benchmark_close(Benchmark *bench) {
  bench->ops->close(&bench->transport);
  payload_free(&bench->payload);
}

void benchmark_exchange(Benchmark *bench) {
  bench->ops->post(&bench->transport);
  bench->ops->start(&bench->transport);
  bench->ops->receive(&bench->transport);
  bench->ops->finish(&bench->transport);
}

double benchmark_time(Benchmark *bench, int burst) {
  MPI_Barrier(bench->comm.mpi);
  const double started = MPI_Wtime();
  for (int i = 0; i < burst; i++, bench->slot.items += bench->slot.count) benchmark_exchange(bench);
  const double seconds = (MPI_Wtime() - started) / burst;
  bench->slot.items = bench->payload.receives.items;
  perf_progress(bench->comm.perf);
  payload_check(&bench->payload, burst, bench->comm.error);
  return seconds;
}
