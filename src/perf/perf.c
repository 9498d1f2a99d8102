#include "perf/perf.h"

#include "base/clock.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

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
  perf->undisturbed = (StepSamples){.stride = 1, .disturbed = AFTERSHOCK_STEPS};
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
    /* A wait for a GPU's kernels belongs to the phases that launched them. */
    perf->since += device_take_waits(perf->device, perf->totals.seconds, PHASE_COUNT);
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

int64_t perf_resident_bytes(void) {
  FILE *file = SIMULATED ? NULL : fopen("/proc/self/statm", "r");
  if (!file) return 0;
  char line[128]; /* pages: in all, resident, and others */
  const char *resident = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
  fclose(file);
  return resident ? strtoll(resident, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

static void sample_step(StepSamples *steps, double seconds_per_block) {
  if (steps->seen++ % steps->stride != 0) return;
  steps->samples[steps->count++] = seconds_per_block;
  if (steps->count < MOST_STEP_SAMPLES) return;
  steps->count /= 2;
  steps->stride *= 2;
  for (size_t i = 0; i < steps->count; i++) steps->samples[i] = steps->samples[2 * i];
}

static void track_aftershocks(Perf *perf, const CycleRecord *cycle) {
  const double seconds = cycle->wsec_step - cycle->wsec_output;
  StepSamples *steps = &perf->undisturbed;
  if (steps->disturbed == 0) sample_step(steps, seconds / cycle->blocks);
  steps->disturbed = cycle->rebuilt ? AFTERSHOCK_STEPS : GREATER(steps->disturbed - 1, 0);
  for (size_t r = perf->rebuilds.count; r-- > 0;) {
    RebuildRecord *rebuild = &perf->rebuilds.items[r];
    if (rebuild->cycle + AFTERSHOCK_STEPS < cycle->cycle) break;
    if (rebuild->cycle >= cycle->cycle) continue;
    rebuild->next_seconds += seconds;
    rebuild->next_blocks += cycle->blocks;
  }
}

void perf_record_cycle(Perf *perf, CycleRecord record) {
  if (perf->device && !perf->has_cycled) {
    perf->settled_driver_free = device_driver_free(perf->device);
    const DeviceStats *stats = device_stats(perf->device);
    perf->settled_bytes = stats->bytes - stats->pinned_bytes;
    perf->first_resident_bytes = perf_resident_bytes();
  }
  perf->has_cycled = true;
  pthread_mutex_lock(&perf->records);
  track_aftershocks(perf, &record);
  if (perf->reporting) ARRAY_PUSH(&perf->cycles, record);
  pthread_mutex_unlock(&perf->records);
}

/* Drops the quickest of the records from `first` on. */
static void drop_quickest(Perf *perf, size_t first) {
  RebuildRecord *end = perf->rebuilds.items + --perf->rebuilds.count, *quickest = end;
  for (RebuildRecord *record = perf->rebuilds.items + first; record < end; record++)
    if (record->longest < quickest->longest) quickest = record;
  memmove(quickest, quickest + 1, (size_t)(end - quickest) * sizeof *quickest);
}

void perf_record_rebuild(Perf *perf, const Totals *before, RebuildRecord record) {
  const Totals after = perf_totals(perf);
  if (perf->reporting) record.resident_bytes = perf_resident_bytes();
  for (int i = 0; i < REBUILD_PHASE_COUNT; i++) {
    const int phase = FIRST_REBUILD_PHASE + i;
    record.seconds[i] = after.seconds[phase] - before->seconds[phase];
    record.calls[i] = (int)(after.calls[phase] - before->calls[phase]);
  }
  for (int i = 0; i < COUNTER_COUNT; i++)
    record.counters[i] = after.counters[i] - before->counters[i];
  record.counters[COUNT_REQUESTS_LIVE_MAX] = after.counters[COUNT_REQUESTS_LIVE_MAX];
  pthread_mutex_lock(&perf->records);
  ARRAY_PUSH(&perf->rebuilds, record);
  perf->rebuild_total++;
  const size_t most = perf->reporting ? perf->max_rebuilds : 1;
  if (most > 0 && perf->rebuilds.count > most) drop_quickest(perf, most / 2);
  pthread_mutex_unlock(&perf->records);
}
