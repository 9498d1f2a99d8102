#include "report/tables.h"

#include <math.h>
#include <stdio.h>

#define MEGABYTE 1048576.0

enum { DRIFT_WARNING_BYTES = 128 << 20 };

static void print_phases(const char *title, const Spread *phases) {
  double total = 0;
  for (int p = 0; p < PHASE_COUNT; p++) total += phases[p].mean;
  printf("\n%-22s %9s %10s %10s %10s %12s %7s\n", title, "calls", "min", "mean", "max",
         "slowest rank", "share");
  for (int p = 0; p < PHASE_COUNT; p++) {
    const Spread *phase = &phases[p];
    if (phase->max > 0)
      printf("%-22s %9lld %10.3e %10.3e %10.3e %12d %6.1f%%\n", phase_name(p),
             (long long)phase->calls, phase->min, phase->mean, phase->max, phase->slowest_rank,
             100 * phase->mean / total);
  }
}

static void print_worst_rebuild(const Summary *summary) {
  if (summary->rebuild_count == 0) return;
  const RebuildSummary *worst = summary->rebuilds;
  for (size_t r = 1; r < summary->rebuild_count; r++)
    if (summary->rebuilds[r].wsec > worst->wsec) worst = &summary->rebuilds[r];
  int longest = 0;
  for (int p = 1; p < REBUILD_PHASE_COUNT; p++)
    if (worst->phases[p].mean > worst->phases[longest].mean) longest = p;
  printf("Worst rebuild of %zu: cycle %lld, %d -> %d blocks, %.3e s, %.0f%% in %s",
         summary->rebuild_total, (long long)worst->cycle, worst->blocks_before, worst->blocks_after,
         worst->wsec, 100 * worst->phases[longest].mean / worst->wsec,
         phase_name(FIRST_REBUILD_PHASE + longest));
  if (!isnan(worst->aftershock)) printf("; aftershock %.3e s", worst->aftershock);
  putchar('\n');
}

static void print_memory(const Summary *summary) {
  printf("Memory of the fullest rank: %.1f MB used, %.1f MB reserved, %.1f MB at the peak\n",
         (double)summary->used_bytes / MEGABYTE, (double)summary->reserved_bytes / MEGABYTE,
         (double)summary->peak_bytes / MEGABYTE);
  if (summary->driver_free_bytes > 0)
    printf("Free on the fullest GPU, by its driver: %.1f MB\n",
           (double)summary->driver_free_bytes / MEGABYTE);
  if (summary->driver_drift_bytes > DRIFT_WARNING_BYTES)
    fprintf(stderr,
            "stoa: warning: a GPU has lost %.0f MB since the first cycle that Stoa does not hold; "
            "MPI's IPC cache may be keeping freed buffers (try stoa/comm/buffers = pooled, or "
            "UCX_CUDA_IPC_CACHE=n)\n",
            (double)summary->driver_drift_bytes / MEGABYTE);
}

void tables_print_timers(const Summary *summary, bool modelled) {
  print_phases("Phase (seconds)", summary->phases);
  if (summary->has_device_times) print_phases("On the device", summary->device);
  putchar('\n');
  if (modelled) puts("These times include a modelled delay (stoa/model/first_use_us).");
  print_worst_rebuild(summary);
  print_memory(summary);
}

void tables_print_census(const Range figures[CENSUS_FIGURES], int ranks) {
  static const char *const labels[CENSUS_FIGURES] = {[CENSUS_BLOCKS] = "blocks",
                                                     [CENSUS_PEERS] = "peers",
                                                     [CENSUS_MESSAGES] = "messages per stage",
                                                     [CENSUS_BYTES] = "bytes per stage",
                                                     [CENSUS_MEMORY] = "memory (bytes)"};
  printf("Number of parallel ranks = %d\n\n%-20s %14s %16s %14s\n", ranks, "Per rank", "min",
         "mean", "max");
  for (int f = 0; f < CENSUS_FIGURES; f++)
    printf("%-20s %14.0f %16.1f %14.0f\n", labels[f], figures[f].min, figures[f].mean,
           figures[f].max);
}
