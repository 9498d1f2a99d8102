#include "probe/study.h"

#include "base/agree.h"
#include "base/reals.h"

enum { ROUNDS = 5 };

Probe probe_start(Error *error) {
  Comm comm = {.mpi = MPI_COMM_WORLD, .perf = perf_create(), .error = error};
  /* As the OSU benchmarks do: any higher thread level makes Open MPI take locks, which show in
   * small messages. The watchdog's thread never enters the library. */
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(comm.mpi, &comm.rank);
  MPI_Comm_size(comm.mpi, &comm.ranks);
  return (Probe){.comm = comm};
}

void probe_finish(Probe *probe) {
  free(probe->rows.items);
  device_destroy(probe->comm.device);
  perf_destroy(probe->comm.perf);
  MPI_Finalize();
}

Status study_open(Probe *probe, Benchmark *bench, Case what) {
  pthread_mutex_lock(&probe->comm.perf->records);
  snprintf(probe->running, sizeof probe->running, "%s, %zu bytes", case_name(what).text,
           what.bytes);
  pthread_mutex_unlock(&probe->comm.perf->records);
  return benchmark_open(bench, &probe->comm, what, ++probe->seed);
}

static Timing summarize(double *samples, int count) {
  reals_sort(samples, (size_t)count);
  return (Timing){.min = samples[0],
                  .lower_quartile = samples[(count - 1) / 4],
                  .median = (samples[(count - 1) / 2] + samples[count / 2]) / 2,
                  .upper_quartile = samples[count - 1 - (count - 1) / 4],
                  .count = count};
}

Timing study_summarize(const Probe *probe, double *samples, int count) {
  const Comm *comm = &probe->comm;
  for (int i = 0; i < count; i++) samples[i] /= comm->ranks;
  /* Not MPI_Allreduce, whose sums may differ between ranks in the last bit. */
  MPI_Reduce(comm->rank == 0 ? MPI_IN_PLACE : samples, comm->rank == 0 ? samples : NULL, count,
             MPI_DOUBLE, MPI_SUM, 0, comm->mpi);
  MPI_Bcast(samples, count, MPI_DOUBLE, 0, comm->mpi);
  return summarize(samples, count);
}

Status study_agree(const Probe *probe) { return error_agree(probe->comm.error, probe->comm.mpi); }

void study_confirm_cliff(Row *row, int64_t compared, Retime *retime, void *context) {
  double others[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    others[round] = retime(context, false).median;
    const Timing again = retime(context, true);
    if (again.median < row->steady.median) row->steady = again;
  }
  const double other = summarize(others, ROUNDS).median;
  row->false_alarm = other <= 0 || row->steady.median < CLIFF_RATIO * other;
  if (row->false_alarm) return;
  row->cliff = row->steady.median / other;
  row->compared = compared;
}
