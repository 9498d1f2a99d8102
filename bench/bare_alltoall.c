/* stoa-probe's steady alltoall time beside that of a bare MPI_Alltoall loop. The two take turns in
 * one job, because two jobs on one machine can differ by more than they do. */
#include "base/reals.h"
#include "probe/study.h"

#include <string.h>

enum { ROUNDS = 21, BATCHES = 21, BATCH_BYTES = 1 << 20, LONGEST_BATCH = 200, PAGE = 4096 };

/* On whole pages, as in the OSU benchmarks: alignment can change a copy's rate threefold. */
static char *new_buffer(size_t bytes) {
  char *buffer = aligned_alloc(PAGE, (bytes + PAGE - 1) / PAGE * PAGE);
  if (!buffer) abort();
  return memset(buffer, 1, bytes);
}

/* The median over batches of the seconds for one call, as a mean over the ranks. */
static double time_bare_loop(int bytes, int ranks) {
  const size_t total = (size_t)bytes * (size_t)ranks;
  char *sent = new_buffer(total), *received = new_buffer(total);
  const int calls = LESSER(2 + BATCH_BYTES / bytes, LONGEST_BATCH);
  double seconds[BATCHES];
  for (int batch = 0; batch < BATCHES; batch++) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double started = MPI_Wtime();
    for (int call = 0; call < calls; call++)
      MPI_Alltoall(sent, bytes, MPI_BYTE, received, bytes, MPI_BYTE, MPI_COMM_WORLD);
    seconds[batch] = (MPI_Wtime() - started) / calls / ranks;
  }
  free(sent);
  free(received);
  MPI_Allreduce(MPI_IN_PLACE, seconds, BATCHES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  reals_sort(seconds, BATCHES);
  return seconds[BATCHES / 2];
}

static Status compare(Probe *probe, int64_t bytes) {
  double bare[ROUNDS], probed[ROUNDS], ratios[ROUNDS];
  probe->options.min_bytes = probe->options.max_bytes = bytes;
  for (int round = 0; round < ROUNDS; round++) {
    probe->outcome.rows.count = 0;
    TRY(study_sizes(probe, (Case){.pattern = PATTERN_ALLTOALL}));
    probed[round] = probe->outcome.rows.items->steady.median;
    bare[round] = time_bare_loop((int)bytes, probe->comm.ranks);
    ratios[round] = probed[round] / bare[round];
  }
  reals_sort(bare, ROUNDS);
  reals_sort(probed, ROUNDS);
  reals_sort(ratios, ROUNDS);
  if (probe->comm.rank == 0)
    printf("%-10lld %12.3f %12.3f %8.3f %8.3f %8.3f\n", (long long)bytes, 1e6 * bare[ROUNDS / 2],
           1e6 * probed[ROUNDS / 2], ratios[ROUNDS / 2], ratios[ROUNDS / 4],
           ratios[ROUNDS - 1 - ROUNDS / 4]);
  return STATUS_OK;
}

static Status sweep(Probe *probe) {
  const ProbeOptions defaults = probe->options;
  if (probe->comm.rank == 0)
    printf("%-10s %12s %12s %8s %8s %8s\n", "# bytes", "bare_us", "probe_us", "ratio", "p25",
           "p75");
  for (int64_t bytes = defaults.min_bytes; bytes <= defaults.max_bytes; bytes *= 2)
    TRY(compare(probe, bytes));
  return STATUS_OK;
}

int main(int argc, char **argv) {
  (void)argc; /* the probe runs with its default options */
  Error error = {0};
  Probe probe = probe_start(&error);
  Comm *comm = &probe.comm;
  if (probe_options_parse(1, argv, &probe.options, &error) == STATUS_OK)
    device_create(&(DeviceRequest){.node_ranks = comm->ranks}, &comm->device, &error);
  if (study_agree(&probe) == STATUS_OK) sweep(&probe);
  if (error.status != STATUS_OK && comm->rank == 0) fprintf(stderr, "error: %s\n", error.message);
  probe_finish(&probe);
  return (int)error.status;
}
