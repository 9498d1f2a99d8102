#include "perf/summary.h"

#include "base/reals.h"

#include <math.h>
#include <string.h>

enum { MIN_UNDISTURBED_STEPS = 5 };

static void combine(void *values, size_t count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  if (comm != MPI_COMM_NULL) MPI_Allreduce(MPI_IN_PLACE, values, (int)count, type, op, comm);
}

/* On entry each spread holds this rank's `calls`, and its seconds in `mean`. */
static void combine_spreads(Spread *spreads, size_t count, int rank, MPI_Comm comm) {
  struct Slowest {
    double seconds;
    int rank;
  } *slowest = NEW(struct Slowest, count);
  double *least = NEW(double, count), *sum = NEW(double, count);
  int64_t *calls = NEW(int64_t, count);
  for (size_t i = 0; i < count; i++) {
    least[i] = sum[i] = slowest[i].seconds = spreads[i].mean;
    slowest[i].rank = rank;
    calls[i] = spreads[i].calls;
  }
  int ranks = 1;
  if (comm != MPI_COMM_NULL) MPI_Comm_size(comm, &ranks);
  combine(slowest, count, MPI_DOUBLE_INT, MPI_MAXLOC, comm);
  combine(least, count, MPI_DOUBLE, MPI_MIN, comm);
  combine(sum, count, MPI_DOUBLE, MPI_SUM, comm);
  combine(calls, count, MPI_INT64_T, MPI_MAX, comm);
  for (size_t i = 0; i < count; i++) {
    const double mean = fmin(fmax(sum[i] / ranks, least[i]), slowest[i].seconds);
    spreads[i] = (Spread){calls[i], least[i], mean, slowest[i].seconds, slowest[i].rank};
  }
  free(slowest);
  free(least);
  free(sum);
  free(calls);
}

/* Sums `sets` of counters over the ranks, but for the one that is a maximum. */
static void combine_counters(int64_t *counters, size_t sets, MPI_Comm comm) {
  int64_t *most = NEW(int64_t, sets);
  for (size_t i = 0; i < sets; i++) most[i] = counters[i * COUNTER_COUNT + COUNT_REQUESTS_LIVE_MAX];
  combine(counters, sets * COUNTER_COUNT, MPI_INT64_T, MPI_SUM, comm);
  combine(most, sets, MPI_INT64_T, MPI_MAX, comm);
  for (size_t i = 0; i < sets; i++) counters[i * COUNTER_COUNT + COUNT_REQUESTS_LIVE_MAX] = most[i];
  free(most);
}

/* The median seconds per block; NaN if there are too few. */
static double undisturbed_step(StepSamples steps) {
  if (steps.count < MIN_UNDISTURBED_STEPS) return NAN;
  reals_sort(steps.samples, steps.count);
  return (steps.samples[(steps.count - 1) / 2] + steps.samples[steps.count / 2]) / 2;
}

static double aftershock(const RebuildRecord *record, double usual_per_block) {
  if (record->next_blocks == 0 || isnan(usual_per_block)) return NAN;
  return fmax(0, record->next_seconds - usual_per_block * record->next_blocks);
}

static void summarize_rebuilds(Summary *summary, const Perf *perf, int rank, MPI_Comm comm) {
  const size_t count = summary->rebuild_count;
  RebuildSummary *rebuilds = summary->rebuilds = NEW(RebuildSummary, count);
  Spread *spreads = summary->rebuild_phases = NEW(Spread, count * REBUILD_PHASE_COUNT);
  int64_t *counters = summary->rebuild_counters = NEW(int64_t, count * COUNTER_COUNT);
  int64_t *resident = NEW(int64_t, count);
  const double usual = undisturbed_step(perf->undisturbed);
  for (size_t r = 0; r < count; r++) {
    const RebuildRecord *record = rebuilds[r].record = &perf->rebuilds.items[r];
    Spread *phases = &spreads[r * REBUILD_PHASE_COUNT];
    for (int i = 0; i < REBUILD_PHASE_COUNT; i++)
      phases[i] = (Spread){.calls = record->calls[i], .mean = record->seconds[i]};
    rebuilds[r].phases = phases;
    rebuilds[r].counters =
        memcpy(&counters[r * COUNTER_COUNT], record->counters, sizeof record->counters);
    rebuilds[r].aftershock = aftershock(record, usual);
    resident[r] = record->resident_bytes;
  }
  combine_spreads(spreads, count * REBUILD_PHASE_COUNT, rank, comm);
  combine_counters(counters, count, comm);
  combine(resident, count, MPI_INT64_T, MPI_MAX, comm);
  for (size_t i = 0; i < count * REBUILD_PHASE_COUNT; i++)
    rebuilds[i / REBUILD_PHASE_COUNT].wsec += spreads[i].mean;
  for (size_t r = 0; r < count; r++) rebuilds[r].resident_bytes = resident[r];
  free(resident);
}

/* The sum over the ranks that share this one's GPU. */
static int64_t sum_on_gpu(int64_t value, const Device *device, MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return value;
  unsigned color = 0;
  for (const char *c = device ? device_info(device)->bus_id : ""; *c; c++)
    color = (color * 131 + (unsigned char)*c) % INT32_MAX;
  MPI_Comm host = MPI_COMM_NULL, gpu = MPI_COMM_NULL;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_split(host, (int)color, 0, &gpu);
  combine(&value, 1, MPI_INT64_T, MPI_SUM, gpu);
  MPI_Comm_free(&gpu);
  MPI_Comm_free(&host);
  return value;
}

static void summarize_gauges(Summary *summary, const Perf *perf, size_t idle_bytes, MPI_Comm comm) {
  const Device *device = perf->device;
  const DeviceStats stats = device ? *device_stats(device) : (DeviceStats){0};
  summary->driver_free_bytes = device ? (int64_t)device_driver_free(device) : 0;
  const int64_t held = (int64_t)stats.bytes;
  const int64_t grown =
      sum_on_gpu(held - (int64_t)stats.pinned_bytes - (int64_t)perf->settled_bytes, device, comm);
  const int64_t lost = (int64_t)perf->settled_driver_free - summary->driver_free_bytes;
  const int64_t drift = perf->settled_driver_free > 0 ? GREATER(lost - grown, 0) : 0;
  summary->gauges = (Gauges){(int64_t)stats.peak_bytes, held,  held - (int64_t)idle_bytes,
                             perf->live_buffers,        drift, perf->first_resident_bytes,
                             perf->last_resident_bytes};
  combine(&summary->gauges, sizeof(Gauges) / sizeof(int64_t), MPI_INT64_T, MPI_MAX, comm);
  combine(&summary->driver_free_bytes, 1, MPI_INT64_T, MPI_MIN, comm);
}

Summary summary_create(const Perf *perf, size_t idle_bytes, int rank, MPI_Comm comm) {
  const Totals totals = perf_totals(perf);
  Summary summary = {.rebuild_count = perf->rebuilds.count, .rebuild_total = perf->rebuild_total};
  for (int i = 0; i < PHASE_COUNT; i++) {
    const double on_device = perf->device ? device_phase_seconds(perf->device, i) : NAN;
    summary.has_device_times = !isnan(on_device);
    summary.phases[i] = (Spread){.calls = totals.calls[i], .mean = totals.seconds[i]};
    summary.device[i] = (Spread){.calls = totals.calls[i], .mean = fmax(on_device, 0)};
  }
  combine_spreads(summary.phases, PHASE_COUNT, rank, comm);
  combine_spreads(summary.device, PHASE_COUNT, rank, comm);
  memcpy(summary.counters, totals.counters, sizeof summary.counters);
  combine_counters(summary.counters, 1, comm);
  summarize_gauges(&summary, perf, idle_bytes, comm);
  summarize_rebuilds(&summary, perf, rank, comm);
  return summary;
}

void summary_free(Summary *summary) {
  free(summary->rebuilds);
  free(summary->rebuild_phases);
  free(summary->rebuild_counters);
}
