#include "perf/perf.h"

#include "base/clock.h"

_Static_assert((int)PHASE_COUNT <= (int)DEVICE_MAX_PHASES, "the device times every phase");

static void trace_phase(Perf *perf, Phase phase) {
  if (perf->tracing && perf->trace.count < TRACE_MAX_EVENTS)
    ARRAY_PUSH(&perf->trace, (TraceEvent){perf->since - perf->started, phase});
}

Perf *perf_create(void) {
  Perf *perf = NEW(Perf, 1);
  perf->started = perf->since = wall_clock();
  perf->totals.calls[SETUP_MPI_INIT] = 1;
  perf->tracing = true;
  perf->no_threads = SIMULATED;
  trace_phase(perf, SETUP_MPI_INIT);
  pthread_mutex_init(&perf->records, NULL);
  return perf;
}

void perf_destroy(Perf *perf) {
  pthread_mutex_destroy(&perf->records);
  free(perf->trace.items);
  free(perf->cycles.items);
  free(perf->rebuilds.items);
  free(perf);
}

void perf_progress(Perf *perf) {
  /* One writer, so no locked instruction is needed. */
  const unsigned progress = atomic_load_explicit(&perf->progress, memory_order_relaxed);
  atomic_store_explicit(&perf->progress, progress + 1, memory_order_relaxed);
  atomic_store_explicit(&perf->awaited_count, 0, memory_order_relaxed);
}

void perf_await(Perf *perf, int peer, int tag, int count) {
  perf_progress(perf);
  atomic_store_explicit(&perf->awaited_peer, peer, memory_order_relaxed);
  atomic_store_explicit(&perf->awaited_tag, tag, memory_order_relaxed);
  atomic_store_explicit(&perf->awaited_count, count, memory_order_relaxed);
}

void perf_enter(Perf *perf, Phase phase) {
  perf_progress(perf);
  const Phase ending = perf->phase;
  if (perf->pinned || phase == ending) return;
  if (perf->device) {
    if (perf->sync_timers) device_sync(perf->device);
    device_enter_phase(perf->device, (int)phase, phase_name(phase));
  }
  const double now = wall_clock();
  perf->totals.seconds[ending] += now - perf->since;
  perf->totals.calls[phase]++;
  perf->since = now;
  atomic_store_explicit(&perf->phase, phase, memory_order_relaxed);
  trace_phase(perf, phase);
}

void perf_unpin(Perf *perf, Phase next) {
  perf->pinned = false;
  perf_enter(perf, next);
}

void perf_pin(Perf *perf, Phase phase) {
  perf_unpin(perf, phase);
  perf->pinned = true;
}

Totals perf_totals(const Perf *perf) {
  Totals totals = perf->totals;
  totals.seconds[perf->phase] += wall_clock() - perf->since;
  if (perf->device) {
    totals.counters[COUNT_KERNEL_LAUNCHES] = device_stats(perf->device)->launches;
    totals.counters[COUNT_DEVICE_SYNCS] = device_stats(perf->device)->syncs;
    totals.counters[COUNT_BYTES_UPLOADED] = device_stats(perf->device)->uploaded;
    totals.counters[COUNT_BYTES_DOWNLOADED] = device_stats(perf->device)->downloaded;
  }
  return totals;
}

double totals_seconds(const Totals *totals, Phase first, Phase end) {
  double sum = 0;
  for (Phase phase = first; phase < end; phase++) sum += totals->seconds[phase];
  return sum;
}

void perf_record_cycle(Perf *perf, CycleRecord record) {
  if (perf->device && perf->cycles.count == 0) {
    perf->settled_driver_free = device_driver_free(perf->device);
    const DeviceStats *stats = device_stats(perf->device);
    perf->settled_bytes = stats->bytes - stats->pinned_bytes;
  }
  pthread_mutex_lock(&perf->records);
  ARRAY_PUSH(&perf->cycles, record);
  pthread_mutex_unlock(&perf->records);
}

void perf_record_rebuild(Perf *perf, const Totals *before, int64_t cycle, int blocks_before,
                         int blocks_after) {
  const Totals after = perf_totals(perf);
  RebuildRecord record = {
      .cycle = cycle, .blocks_before = blocks_before, .blocks_after = blocks_after};
  for (int i = 0; i < REBUILD_PHASE_COUNT; i++) {
    const int phase = FIRST_REBUILD_PHASE + i;
    record.seconds[i] = after.seconds[phase] - before->seconds[phase];
    record.calls[i] = (int)(after.calls[phase] - before->calls[phase]);
  }
  for (int i = 0; i < COUNTER_COUNT; i++)
    record.counters[i] = after.counters[i] - before->counters[i];
  pthread_mutex_lock(&perf->records);
  ARRAY_PUSH(&perf->rebuilds, record);
  pthread_mutex_unlock(&perf->records);
}
