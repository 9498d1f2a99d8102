/* What a run leaves behind, however it ended. */
#include "app/run.h"

#include "base/clock.h"
#include "output/checksum.h"
#include "output/history.h"
#include "report/trace.h"

#include <inttypes.h>
#include <math.h>

enum { MANY_REBUILDS = 10000 };

void results_read_clock(Run *run) {
  const double now = wall_clock();
  const bool looping = run->loop_started > 0;
  run->figures.wsec_setup = (looping ? run->loop_started : now) - run->comm.perf->started;
  run->figures.wsec_warmup = run->counting_since - run->loop_started;
  run->figures.wsec_total = looping ? now - run->counting_since : 0;
}

static Summary summarize(const Run *run, MPI_Comm comm) {
  if (comm != MPI_COMM_NULL) perf_await_others(run->comm.perf);
  return summary_create(run->comm.perf, run->has_grid ? grid_idle_bytes(&run->grid) : 0,
                        run->comm.rank, comm);
}

static void write_report(Run *run, const Summary *summary, const char *status, Error *error) {
  const Config *config = run->config;
  run->figures.status = status;
  run->figures.moment = run->timeline.now;
  run->figures.blocks = run->has_grid ? run->grid.mesh.count : 0;
  if (run->has_folder && config->report_path)
    report_write(config->report_path, &run->figures, config->deck, &run->environment,
                 run->comm.perf, summary, error);
}

void results_after_timeout(const char *message, void *context) {
  Run *run = context;
  Error error = {0};
  run->figures.failed = true;
  results_read_clock(run);
  Summary summary = summarize(run, MPI_COMM_NULL);
  write_report(run, &summary, message, &error);
  if (error.status != STATUS_OK) fprintf(stderr, "stoa: error: %s\n", error.message);
}

static char *describe_status(const Run *run, const Error *error) {
  if (error->status != STATUS_OK) return alloc_format("failed: %s", error->message);
  if (timeline_continues(&run->timeline))
    return alloc_format("stopped: %s", signal_name(run->stop));
  return alloc_format("completed");
}

void results_report_early(Run *run) {
  Error ignored = {0};
  results_read_clock(run);
  if (run->comm.device) device_sync(run->comm.device);
  Summary summary = summarize(run, run->comm.mpi);
  perf_progress(run->comm.perf);
  char *status =
      alloc_format("stopped: %s, with the final outputs unfinished", signal_name(run->stop));
  if (run->comm.rank == 0) write_report(run, &summary, status, &ignored);
  free(status);
  summary_free(&summary);
}

static void warn_of_large_report(const Config *config, size_t rebuilds) {
  if (!config->report_path || config->max_rebuilds > 0 || rebuilds <= MANY_REBUILDS) return;
  fprintf(stderr,
          "stoa: warning: the report has a record for each of %zu rebuilds; "
          "stoa/report/max_rebuilds = 1000 would keep it small, with the same totals\n",
          rebuilds);
}

Status results_finish(Run *run, Error *error) {
  RunFigures *figures = &run->figures;
  figures->failed = error->status != STATUS_OK;
  if (figures->failed) results_read_clock(run);
  if (run->comm.device) device_sync(run->comm.device);
  Summary summary = summarize(run, run->comm.mpi);
  perf_progress(run->comm.perf);
  if (run->state_is_sound) {
    const State state = grid_state(&run->grid);
    history_sums(&state, figures->sums);
    figures->state_hash = checksum_state(&state);
    figures->imbalance = balancer_imbalance(&run->grid.balancer);
    figures->has_state = true;
  }
  /* From here the ranks wait for rank 0 to write, which can rightly take long. */
  watchdog_stop(run->watchdog);

  Error writing = {0};
  if (run->comm.rank == 0) {
    if (!figures->failed) {
      log_timers(&summary, figures->modelled);
      printf("state_hash = %016" PRIx64 "\n", figures->state_hash);
    }
    fflush(stdout);
    warn_of_large_report(run->config, summary.rebuild_total);
    char *status = describe_status(run, error);
    write_report(run, &summary, status, &writing);
    free(status);
  }
  if (run->has_folder && run->config->trace_path)
    trace_write(comm_world(&run->comm), run->config->trace_path, &writing);
  summary_free(&summary);
  if (error_agree(&writing, run->comm.mpi) != STATUS_OK && !figures->failed) *error = writing;
  /* Freeing windows and MPI_Finalize can hang too. */
  if (run->comm.config.timeout > 0 && !run->comm.perf->no_threads)
    watchdog_deadline(fmax(run->comm.config.timeout, 60));
  if (run->has_grid) grid_free(&run->grid);
  mesh_free(&run->criteria.replay.target_mesh);
  free(run->writer.states);
  run->comm.perf->device = NULL;
  device_destroy(run->comm.device);
  free(run->environment.bindings.ranks);
  return error->status;
}
