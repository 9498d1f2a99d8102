/* The time loop, in Parthenon's order. */
#include "app/run.h"

#include "amr/rebuild.h"
#include "amr/survey.h"
#include "base/clock.h"
#include "output/error_file.h"
#include "step/cycle.h"

#include <signal.h>
#include <unistd.h>

static void log_progress(Run *run) {
  const Timeline *timeline = &run->timeline;
  const int64_t cycle = timeline->now.cycle, mesh_every = timeline->mesh_every;
  if (run->comm.rank != 0) return;
  if (timeline->log_every != 0 && cycle % timeline->log_every == 0) {
    const double now = wall_clock();
    run->unlogged.wsec = now - run->logged_at;
    const bool adaptive = run->config->domain.refinement == REFINEMENT_ADAPTIVE;
    log_cycle(timeline->now, run->unlogged, now - run->counting_since, adaptive);
    run->unlogged = (Interval){0};
    run->logged_at = now;
    run->printed_cycles = true;
  }
  if (mesh_every < 0 && run->mesh_changed)
    log_mesh(&run->grid.mesh, true);
  else if (mesh_every != 0 && cycle % mesh_every == 0)
    log_mesh(&run->grid.mesh, false);
  fflush(stdout);
}

static int own_stop_request(const Run *run) {
  const bool out_of_time =
      wall_clock() - run->comm.perf->started >= run->config->options->wall_limit;
  return out_of_time && !signals_received() ? SIGALRM : signals_received();
}

/* A file named output_now asks for HDF5 outputs, and is removed. On a parallel file system each
 * look is a call to a server, which every rank then waits for; so there is at most one a second. */
static bool own_output_request(Run *run) {
  if (run->comm.rank != 0 || !run->config->outputs.has_hdf5 || wall_clock() < run->next_look)
    return false;
  const bool found = access("output_now", F_OK) == 0 && unlink("output_now") == 0;
  run->next_look = wall_clock() + 1;
  return found;
}

/* Has the ranks agree on the next time step, the flags, requests to stop and any error. */
static Status agree(Run *run, int64_t cycle, Verdict *verdict, Error *error) {
  verdict->stop = own_stop_request(run);
  verdict->output_now |= own_output_request(run);
  const Status status = survey_agree(&run->grid, cycle, verdict, error);
  run->stop = verdict->stop;
  return status;
}

/* Parthenon gathers the flags in every cycle, and agrees on the time step only after a rebuild. */
static bool agrees_after_flags(const Run *run) {
  return run->comm.config.flags == FLAGS_ALWAYS &&
         run->config->domain.refinement == REFINEMENT_ADAPTIVE;
}

static void step(Run *run) {
  Grid *grid = &run->grid;
  Moment *now = &run->timeline.now;
  replay_advance(&run->criteria.replay, &grid->mesh);
  balancer_begin_step(&grid->balancer);
  step_cycle(grid, run->config->integrator, now->dt, now->cycle + 1);
  balancer_end_step(&grid->balancer, &grid->placement, grid->repeats.cost, grid->repeats.runs);
  now->cycle++;
  now->time += now->dt;
}

/* The state that a step left is sound unless the ranks find otherwise here. */
static Status agree_on_step(Run *run, Verdict *verdict, Error *error) {
  perf_enter(run->comm.perf, STEP_DT);
  run->state_is_sound = agree(run, run->timeline.now.cycle - 1, verdict, error) == STATUS_OK;
  return error->status;
}

static bool renews_costs(const Run *run) {
  const Timeline *timeline = &run->timeline;
  return balancer_is_due(&run->grid.balancer, timeline->now.cycle) &&
         timeline_continues(timeline) && !run->stop;
}

/* Acts on the flags, and on new costs. If the mesh changes, so does the verdict's dt. */
static Status remesh(Run *run, Verdict *verdict, CycleRecord *record, Error *error) {
  Grid *grid = &run->grid;
  Perf *perf = run->comm.perf;
  const int64_t cycle = run->timeline.now.cycle;
  RebuildRecord rebuild = {.cycle = cycle, .blocks_before = grid->mesh.count};
  const double started = wall_clock();
  const Totals before = perf_totals(perf);
  perf_enter(perf, REBUILD_OTHER);
  if (renews_costs(run)) balancer_renew(&grid->balancer);
  Status status = verdict->flagged ? grid_rebuild(grid, &run->mesh_changed, error) : STATUS_OK;
  record->rebuilt = run->mesh_changed;
  if (agrees_after_flags(run) && !record->rebuilt) {
    /* A rebuild that was abandoned has left the step's state whole. */
    if (status == STATUS_OK)
      status = agree_on_step(run, verdict, error);
    else
      agree_on_step(run, verdict, &(Error){0});
  }
  if (status == STATUS_OK && !record->rebuilt && renews_costs(run))
    status = grid_rebalance(grid, &record->rebuilt, error);
  if (status == STATUS_OK && record->rebuilt) {
    verdict->seconds = wall_clock() - started;
    status = agree(run, cycle, verdict, error);
    run->state_is_sound = status == STATUS_OK;
    rebuild.longest = verdict->seconds;
  }
  perf_enter(perf, STEP_OTHER);
  const Totals after = perf_totals(perf);
  record->wsec_amr = totals_seconds(&after, FIRST_REBUILD_PHASE, PHASE_COUNT) -
                     totals_seconds(&before, FIRST_REBUILD_PHASE, PHASE_COUNT);
  rebuild.blocks_after = grid->mesh.count;
  if (record->rebuilt) perf_record_rebuild(perf, &before, rebuild);
  return status;
}

static Progress progress_of(Run *run) {
  const Timeline *timeline = &run->timeline;
  const Replay *replay = &run->criteria.replay;
  const Bookmark bookmark = {.unclipped_dt = timeline->unclipped_dt,
                             .short_steps = timeline->least.crossed,
                             .long_steps = timeline->most.crossed,
                             .replay_target = replay->target,
                             .replay_waited = replay->waited,
                             .rebuild_pending = run->rebuild_pending};
  return (Progress){&run->grid, timeline->now, bookmark};
}

static Status write_outputs(Run *run, Occasion occasion, Error *error) {
  const Progress progress = progress_of(run);
  const Status status = outputs_write(&run->writer, &progress, occasion, error);
  perf_enter(run->comm.perf, STEP_OTHER);
  return status;
}

static void count_cycle(Run *run, CycleRecord record) {
  const int64_t zones = (int64_t)record.blocks * layout_interior_cells(&run->grid.field.shape.fine);
  run->unlogged.zone_cycles += (double)zones;
  run->unlogged.wsec_amr += record.wsec_amr;
  run->figures.zone_cycles += zones;
  run->figures.wsec_amr += record.wsec_amr;
  perf_record_cycle(run->comm.perf, record);
  if (record.cycle != run->timeline.perf_cycle_offset) return;
  run->figures.zone_cycles = 0;
  run->figures.wsec_amr = 0;
  run->counting_since = wall_clock();
}

static Status run_cycle(Run *run, Error *error) {
  Timeline *timeline = &run->timeline;
  const Perf *perf = run->comm.perf;
  const double started = wall_clock(), output_before = perf->totals.seconds[STEP_OUTPUT];
  CycleRecord record = {.blocks = run->grid.mesh.count};
  log_progress(run);

  const Moment before = timeline->now;
  step(run);
  run->mesh_changed = false;
  Verdict verdict = {.flagged = agrees_after_flags(run)};
  if (!verdict.flagged) agree_on_step(run, &verdict, error);
  const bool remeshes = run->state_is_sound && (verdict.flagged || renews_costs(run));
  run->rebuild_pending = remeshes && remesh(run, &verdict, &record, error) != STATUS_OK;
  if (!run->state_is_sound && !record.rebuilt) {
    timeline->now = before;
    return error->status;
  }
  /* Parthenon has a second reduction, for signals. A rebuild has made one already. */
  if (run->comm.config.signals == SIGNALS_SEPARATE && !record.rebuilt) {
    perf_enter(run->comm.perf, STEP_DT);
    world_agree(comm_world(&run->comm), error);
  }
  perf_enter(run->comm.perf, STEP_OTHER);
  if (run->state_is_sound && !run->rebuild_pending) timeline_choose_dt(timeline, verdict.dt, error);
  Status status = error->status;
  if (status == STATUS_OK && !run->stop && timeline_continues(timeline)) {
    status = write_outputs(run, OUTPUTS_DUE, error);
    if (status == STATUS_OK && verdict.output_now) status = write_outputs(run, OUTPUTS_NOW, error);
  }
  const bool wants_restarts = run->config->outputs.has_restart;
  if (status != STATUS_OK && run->state_is_sound && (run->rebuild_pending || wants_restarts)) {
    const Progress progress = progress_of(run);
    outputs_rescue(&run->writer, &progress, error);
    perf_enter(run->comm.perf, STEP_OTHER);
  }

  record.cycle = timeline->now.cycle;
  record.wsec_step = wall_clock() - started - record.wsec_amr;
  record.wsec_output = perf->totals.seconds[STEP_OUTPUT] - output_before;
  count_cycle(run, record);
  return status;
}

static Status conclude(Run *run, Error *error) {
  const Config *config = run->config;
  const Timeline *timeline = &run->timeline;
  /* A job that is out of time may be killed before its files are written. */
  if (run->stop && config->outputs.has_hdf5) results_report_early(run);
  const State state = grid_state(&run->grid);
  if (config->physics.error_file.path) {
    perf_enter(run->comm.perf, STEP_OUTPUT);
    error_file_append(&state, timeline->now.cycle, error);
  }
  write_outputs(run, OUTPUTS_FINAL, error);
  TRY(world_agree(comm_world(&run->comm), error));
  log_progress(run);
  results_read_clock(run);
  const Interval total = {(double)run->figures.zone_cycles, run->figures.wsec_total,
                          run->figures.wsec_amr};
  if (run->comm.rank == 0)
    log_summary(&state, timeline, signal_name(run->stop), total, run->printed_cycles);
  return STATUS_OK;
}

Status driver_evolve(Run *run, Error *error) {
  if (run->comm.rank == 0) puts("\nSetup complete, executing driver...\n");
  perf_unpin(run->comm.perf, STEP_OTHER);
  run->loop_started = run->counting_since = wall_clock();
  run->logged_at = run->comm.perf->started;
  Status status = write_outputs(run, OUTPUTS_DUE, error);
  while (status == STATUS_OK && !run->stop && timeline_continues(&run->timeline))
    status = run_cycle(run, error);
  if (run->comm.perf->has_cycled) run->comm.perf->last_resident_bytes = perf_resident_bytes();
  if (status == STATUS_OK) status = conclude(run, error);
  /* From here on, even a limit that the deck set is a failure of the run. */
  if (status != STATUS_OK) error->status = STATUS_FAILED;
  return error->status;
}
