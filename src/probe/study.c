#include "probe/study.h"

#include "base/agree.h"
#include "base/reals.h"

#include <sys/stat.h>

enum { ROUNDS = 5, MOST_SENT = 64 << 20 /* bytes that a rank sends in an exchange, by default */ };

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
  free(probe->outcome.rows.items);
  free(probe->outcome.refusals.items);
  device_destroy(probe->comm.device);
  perf_destroy(probe->comm.perf);
  MPI_Finalize();
}

size_t study_size_that_fits(const Probe *probe, Case what, int64_t wanted, bool given, int copies) {
  int64_t most =
      what.pattern == PATTERN_ALLTOALLV ? INT32_MAX : INT64_MAX; /* its places are ints */
  const bool asked = given && (probe->options.patterns || what.pattern != PATTERN_GETS);
  if (!asked && (case_is_alltoall(what) || what.pattern == PATTERN_GETS)) most = MOST_SENT / copies;
  int64_t bytes = wanted;
  while (bytes > 1 && bytes * case_messages(what, probe->comm.ranks) > most) bytes /= 2;
  if (bytes < wanted && probe->comm.rank == 0)
    printf("\n# %s: %lld bytes at most, as a rank sends %d messages\n", case_name(what).text,
           (long long)bytes, case_messages(what, probe->comm.ranks));
  return (size_t)bytes;
}

void study_save(const Probe *probe, const char *status) {
  if (probe->comm.rank == 0 && probe->options.json && probe->environment)
    outcome_write_json(&probe->outcome, probe->environment, status, probe->options.json,
                       probe->comm.error);
}

static void save_draft(const Probe *probe) {
  struct stat file; /* a pipe would get every draft */
  if (probe->comm.rank == 0 && probe->options.json && stat(probe->options.json, &file) == 0 &&
      S_ISREG(file.st_mode))
    study_save(probe, "unfinished");
}

void study_announce(Probe *probe, Result row) {
  row.messages = case_messages(row.what, probe->comm.ranks);
  pthread_mutex_lock(&probe->comm.perf->records);
  probe->outcome.running = row;
  pthread_mutex_unlock(&probe->comm.perf->records);
  save_draft(probe);
}

void study_add_row(Probe *probe, Result row) {
  row.messages = case_messages(row.what, probe->comm.ranks);
  pthread_mutex_lock(&probe->comm.perf->records);
  ARRAY_PUSH(&probe->outcome.rows, row);
  pthread_mutex_unlock(&probe->comm.perf->records);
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

bool study_confirm_cliff(Result *row, const Result *other, double ratio, Retime *retime,
                         void *context) {
  double others[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    others[round] = retime(context, false).median;
    const Timing again = retime(context, true);
    if (again.median < row->steady.median) row->steady = again;
  }
  const double usual = GREATER(summarize(others, ROUNDS).median, other->steady.median);
  row->false_alarm = other->steady.median <= 0 || row->steady.median < ratio * usual;
  return !row->false_alarm;
}
