#include "report/log.h"

#include "base/simulator.h"

#include <math.h>

#define MEGABYTE 1048576.0
#define GIB (1024 * MEGABYTE)
#define RULE "# ---------------------------------------------------\n"

enum { DRIFT_WARNING_BYTES = 128 << 20 };

void log_variables(const Physics *physics) {
  const char *const *names = physics->package->field_names;
  printf("# Variables in use:\n" RULE "# Name  Components  Role\n" RULE
         "# %-5s %-10d  stored and exchanged\n"
         "# %-5s %-10d  derived where needed\n" RULE,
         names[FIELD_STATE], physics->nvar, names[FIELD_DERIVED], physics->derived_components);
}

static double rate(double zone_cycles, double seconds) {
  return zone_cycles > 0 ? zone_cycles / seconds : 0;
}

void log_cycle(Moment moment, Interval interval, double wsec_total, bool adaptive) {
  const double wsec_step = interval.wsec - interval.wsec_amr;
  printf("cycle=%lld time=%.16e dt=%.16e zone-cycles/wsec_step=%.2e wsec_total=%.2e wsec_step=%.2e",
         (long long)moment.cycle, moment.time, moment.dt, rate(interval.zone_cycles, wsec_step),
         wsec_total, wsec_step);
  if (adaptive)
    printf(" zone-cycles/wsec=%.2e wsec_AMR=%.2e", rate(interval.zone_cycles, interval.wsec),
           interval.wsec_amr);
  putchar('\n');
}

static void print_mesh(const Mesh *mesh) {
  const Domain *domain = mesh->domain;
  int counts[MESH_MAX_LEVELS] = {0}, finest = domain->max_level;
  for (int gid = 0; gid < mesh->count; gid++) counts[mesh_level(mesh, gid)]++;
  while (counts[finest] == 0) finest--;
  printf("Root grid = %d x %d x %d MeshBlocks\n", domain->root_blocks[0], domain->root_blocks[1],
         domain->root_blocks[2]);
  printf("Total number of MeshBlocks = %d\n", mesh->count);
  printf("Number of physical refinement levels = %d\n", finest);
  printf("Number of logical  refinement levels = %d\n", domain->root_level + finest);
  for (int level = 0; level <= finest; level++)
    if (counts[level] > 0)
      printf("  Physical level = %d (logical level = %d): %d MeshBlocks, cost = %d\n", level,
             domain->root_level + level, counts[level], counts[level]);
}

void log_mesh(const Mesh *mesh, bool is_new) {
  puts(is_new ? "-------------- New Mesh structure after (de)refinement -------------"
              : "---------------------- Current Mesh structure ----------------------");
  print_mesh(mesh);
  puts("--------------------------------------------------------------------");
}

/* Parthenon's stream keeps the format of the last cycle line. */
static void print_real(bool printed_cycles, const char *label, double value) {
  printf(printed_cycles ? "%s%.2e" : "%s%g", label, value);
}

void log_summary(const State *state, const Timeline *timeline, const char *stop, Interval total,
                 bool printed_cycles) {
  if (stop) printf("\nTerminating on %s\n", stop);
  puts(timeline_continues(timeline) ? "\nDriver timed out.  Restart to continue."
                                    : "\nDriver completed.");
  print_real(printed_cycles, "time=", timeline->now.time);
  printf(" cycle=%lld\n", (long long)timeline->now.cycle);
  print_real(printed_cycles, "tlim=", timeline->time_limit);
  printf(" nlim=%lld\n", (long long)timeline->cycle_limit);
  if (state->mesh->domain->refinement == REFINEMENT_ADAPTIVE)
    printf("\nNumber of MeshBlocks = %d; %lld  created, %lld destroyed during this simulation.\n",
           state->mesh->count, (long long)state->created, (long long)state->destroyed);
  print_real(printed_cycles, "\nwalltime used = ", total.wsec);
  print_real(printed_cycles, "\nzone-cycles/wallsecond = ", rate(total.zone_cycles, total.wsec));
  putchar('\n');
}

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
         summary->rebuild_total, (long long)worst->record->cycle, worst->record->blocks_before,
         worst->record->blocks_after, worst->wsec, 100 * worst->phases[longest].mean / worst->wsec,
         phase_name(FIRST_REBUILD_PHASE + longest));
  if (worst->aftershock > 0) printf("; aftershock %.3e s", worst->aftershock);
  if (worst->aftershock == 0) fputs("; no aftershock", stdout);
  putchar('\n');
}

static void print_memory(const Summary *summary) {
  printf("Memory of the fullest rank: %.1f MB used, %.1f MB reserved, %.1f MB at the peak\n",
         (double)summary->gauges.used_bytes / MEGABYTE,
         (double)summary->gauges.reserved_bytes / MEGABYTE,
         (double)summary->gauges.peak_bytes / MEGABYTE);
  if (summary->driver_free_bytes > 0)
    printf("Free on the fullest GPU, by its driver: %.1f MB\n",
           (double)summary->driver_free_bytes / MEGABYTE);
  if (summary->gauges.driver_drift_bytes > DRIFT_WARNING_BYTES)
    fprintf(stderr,
            "stoa: warning: a GPU has lost %.0f MB since the first cycle that Stoa does not hold; "
            "MPI's IPC cache may be keeping freed buffers (try stoa/comm/buffers = pooled, or "
            "UCX_CUDA_IPC_CACHE=n)\n",
            (double)summary->gauges.driver_drift_bytes / MEGABYTE);
}

void log_timers(const Summary *summary, bool modelled) {
  print_phases("Phase (seconds)", summary->phases);
  if (summary->has_device_times) print_phases("On the device", summary->device);
  putchar('\n');
  if (SIMULATED) puts("These times are simulated.");
  if (modelled) puts("These times include a modelled delay (stoa/model/first_use_us).");
  print_worst_rebuild(summary);
  print_memory(summary);
}

void log_census(const Mesh *mesh, const Census *census, int ranks) {
  static const char *const labels[CENSUS_FIGURES] = {[CENSUS_BLOCKS] = "blocks",
                                                     [CENSUS_PEERS] = "peers",
                                                     [CENSUS_MESSAGES] = "messages per stage",
                                                     [CENSUS_BYTES] = "bytes per stage",
                                                     [CENSUS_MEMORY] = "memory (bytes)"};
  const Range *figures = census->figures;
  print_mesh(mesh);
  printf("Number of parallel ranks = %d\n\n%-20s %14s %16s %14s\n", ranks, "Per rank", "min",
         "mean", "max");
  for (int f = 0; f < CENSUS_FIGURES; f++)
    printf("%-20s %14.0f %16.1f %14.0f\n", labels[f], figures[f].min, figures[f].mean,
           figures[f].max);
}

void log_outlook(const Outlook *outlook, int ranks) {
  printf("\nThe fullest rank, from start-up to cycle %lld\n\n"
         "Peak memory = %.4g GiB (%.0f bytes)\nMost blocks = %d\nrequests_live_max = %.0f\n",
         (long long)outlook->last_cycle, outlook->peak_bytes / GIB, outlook->peak_bytes,
         outlook->most_blocks, outlook->requests_live_max);
  if (outlook->idle_ranks > 0)
    printf("Idle ranks = %d of %d, which get no block: use fewer ranks, or smaller blocks\n",
           outlook->idle_ranks, ranks);
  if (!outlook->has_limit) {
    puts("To learn whether that fits, and on how few ranks, give stoa/limits/max_memory_mb.");
    return;
  }
  const char *fits = outlook->is_whole ? "fits" : "fits so far";
  printf("It %s", outlook->fullness > 1 ? "does not fit" : fits);
  if (isfinite(outlook->memory_limit)) printf(" in %.4g GiB a rank", outlook->memory_limit / GIB);
  if (outlook->fewest_ranks > 0)
    printf(".\nFewest ranks that fit = %d\n", outlook->fewest_ranks);
  else
    puts(", on any number of ranks: use smaller blocks.");
}

void log_plan(const Census *rows, size_t count, const char *policy) {
  printf("\nPlan for policy %s\n\n%10s %12s %12s %10s %11s %16s\n", policy, "cycle", "blocks",
         "migrated", "imbalance", "most peers", "policy (seconds)");
  for (const Census *row = rows; row < rows + count; row++) {
    printf("%10lld %12d %12d %10.3f %11d %16.3e\n", (long long)row->cycle, row->blocks,
           row->blocks_migrated, row->imbalance, row->peers_max, row->wsec);
  }
}
