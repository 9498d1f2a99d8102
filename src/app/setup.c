#include "app/run.h"

#include "amr/rebuild.h"
#include "amr/startup.h"
#include "amr/survey.h"
#include "base/file.h"
#include "output/existing.h"
#include "physics/mimic/mimic.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A job should not learn at its end that it has nowhere to write. */
static Status enter_output_folder(const Run *run, Error *error) {
  const Config *config = run->config;
  const char *folder = config->options->directory;
  if (folder && run->comm.rank == 0) make_directories(folder, error);
  TRY(world_agree(comm_world(&run->comm), error));
  if (folder && (run->comm.rank == 0 || !SIMULATED) && chdir(folder) != 0)
    error_set(error, STATUS_BAD_INPUT, "cannot enter %s: %s", folder, strerror(errno));
  if (run->comm.rank == 0) {
    existing_check(&config->outputs, &config->series, config->physics.package == &mimic_package,
                   error);
    if (error->status == STATUS_OK) unlink(config->hang_path);
    if (config->report_path) whole_file_check(config->report_path, error);
    if (config->trace_path) whole_file_check(config->trace_path, error);
    if (config->outputs.list.count > 0) {
      char *path = alloc_format("%s.*", config->outputs.base_name);
      whole_file_check(path, error);
      free(path);
    }
  }
  return world_agree(comm_world(&run->comm), error);
}

static void archive_deck(const Run *run, Error *error) {
  char path[64];
  strftime(path, sizeof path, run->config->archive,
           gmtime_r(&run->figures.started, &(struct tm){0}));
  WholeFile file;
  if (whole_file_open(&file, path, error) != STATUS_OK) return;
  char *text = deck_dump(run->config->deck, true);
  fputs(text, file.stream);
  free(text);
  whole_file_close(&file, error);
}

static Status open_device(Run *run, Error *error) {
  Perf *perf = run->comm.perf;
  perf_enter(perf, SETUP_DEVICE);
  device_create(&run->config->device, &run->comm.device, error);
  TRY(world_agree(comm_world(&run->comm), error));
  perf->device = run->comm.device;
  perf->sync_timers = run->config->sync_timers;
  run->environment.bindings = bindings_gather(run->comm.device, comm_world(&run->comm));
  return STATUS_OK;
}

static void log_start(const Run *run) {
  const Config *config = run->config;
  printf("Starting up %s driver\n# ", config->physics.package->block);
  environment_print_version(stdout);
  char *exchange = comm_config_describe(config->deck, &config->comm, run->comm.ranks);
  printf("# Back end: %s, vector width %d\n# Exchange: %s\n", device_backend(),
         device_vector_width(), exchange);
  free(exchange);
  if (SIMULATED) printf("# Ranks: %d, simulated, as are all times\n", run->comm.ranks);
  if (run->figures.threads > 1) printf("# Threads: %d on each rank\n", run->figures.threads);
  if (run->figures.modelled)
    printf("# First use of a buffer: modelled, %g us\n", 1e6 * config->comm.first_use_seconds);
  if (config->physics.package == &mimic_package)
    printf("# Stand-in: mimic, with %d stage(s) a cycle; this is not the deck's physics\n",
           config->physics.stages);
  if (config->like_fields) printf("# Variables like %s\n", config->like_fields);
  if (config->restart.name)
    printf("# Restart from %s, at cycle %lld\n", config->restart.name,
           (long long)config->timeline.now.cycle);
  if (config->series.count > 0)
    printf("# Replay of %d meshes, which set the domain and the block size\n",
           config->series.count);
  bindings_print(&run->environment.bindings, stdout, stderr);
  log_variables(&config->physics);
  fflush(stdout);
}

/* Says which limit the mesh ran into. */
static void explain_block_limit(const Grid *grid, Error *error) {
  const Comm *comm = grid->setup.comm;
  if (grid_block_limit(grid) / comm->ranks == grid->setup.max_blocks)
    error_append(error, " (stoa/limits/max_blocks is %d, on %d rank(s))", grid->setup.max_blocks,
                 comm->ranks);
  else
    error_append(error,
                 " (a block takes %.4g MB of memory, and each of %d rank(s) may use %.0f MB)",
                 (double)grid->field.shape.bytes / (1 << 20), comm->ranks,
                 (double)device_memory_limit(comm->device) / (1 << 20));
}

/* With its first mesh, but no cells. */
static Status create_grid(Run *run, Error *error) {
  const Config *config = run->config;
  const GridSetup setup = {&run->comm,         &config->domain,           &config->physics,
                           &run->criteria,     config->balance,           config->registers,
                           config->max_blocks, config->outputs.has_ghosts};
  /* A collective call that the watchdog knows of, so that a timeout names the missing rank. */
  TRY(world_agree(comm_world(&run->comm), error));
  grid_init(&run->grid, setup, error);
  run->has_grid = true;
  TRY(error->status);

  Mesh mesh = {0};
  if (config_first_mesh(config, grid_block_limit(&run->grid), &mesh, error) != STATUS_OK)
    explain_block_limit(&run->grid, error);
  if (world_agree(comm_world(&run->comm), error) == STATUS_OK)
    return grid_adopt(&run->grid, &mesh, error);
  mesh_free(&mesh);
  return error->status;
}

static Status choose_first_step(Run *run, Error *error) {
  Verdict verdict = {0};
  survey_time_step(&run->grid, &run->grid.field.all);
  run->state_is_sound =
      survey_agree(&run->grid, run->timeline.now.cycle, &verdict, error) == STATUS_OK;
  return run->state_is_sound ? timeline_choose_dt(&run->timeline, verdict.dt, error)
                             : error->status;
}

/* Ends the cycle in which the restart file's run had to abandon a rebuild. */
static Status redo_rebuild(Run *run, Error *error) {
  Grid *grid = &run->grid;
  if (run->config->domain.refinement == REFINEMENT_ADAPTIVE) {
    /* The file's derefinement counts hold this cycle's votes already. */
    for (int b = 0; b < grid->field.count; b++)
      grid->amr[b].derefine_count -= grid->amr[b].derefine_count > 0;
    survey_and_tag(grid, run->timeline.now.cycle);
    TRY(grid_rebuild(grid, &run->mesh_changed, error));
  }
  run->rebuild_pending = false;
  return choose_first_step(run, error);
}

static Status begin(Run *run, Error *error) {
  TRY(startup_settle(&run->grid, run->timeline.now.cycle, &run->mesh_changed, error));
  return choose_first_step(run, error);
}

static Status resume(Run *run, Error *error) {
  const Restart *restart = &run->config->restart;
  const Bookmark mark = restart->snapshot.header.bookmark;
  TRY(restart_load(restart, &run->grid, &run->timeline, error));
  run->state_is_sound = run->mesh_changed = true;
  run->rebuild_pending = mark.rebuild_pending;
  if (run->rebuild_pending && timeline_continues(&run->timeline)) TRY(redo_rebuild(run, error));
  outputs_resume(&run->writer, &(Progress){&run->grid, run->timeline.now, mark}, error);
  return world_agree(comm_world(&run->comm), error);
}

static void warn_of_idle_ranks(int blocks, int ranks) {
  if (blocks >= ranks) return;
  fprintf(stderr,
          "stoa: warning: %d of %d ranks are idle, as the mesh starts with %d block(s); use fewer "
          "ranks, or smaller blocks in <parthenon/meshblock>\n",
          ranks - blocks, ranks, blocks);
}

Status setup_run(Run *run, Error *error) {
  const Config *config = run->config;
  run->figures = (RunFigures){.command = config->options->command,
                              .started = time(NULL),
                              .ranks = run->comm.ranks,
                              .threads = config->device.threads,
                              .package = config->physics.package,
                              .modelled = config->comm.first_use_seconds > 0};
  run->timeline = config->timeline;
  run->criteria = config_criteria(config);
  run->writer = outputs_start(&config->outputs, (LastWords){results_after_timeout, run});
  run->watchdog = watchdog_start(run->comm.perf, run->comm.rank, config->comm.timeout,
                                 results_after_timeout, run);
  TRY(enter_output_folder(run, error));
  run->has_folder = true;
  watchdog_share_file(run->watchdog, config->hang_path, run->comm.ranks);
  TRY(open_device(run, error));
  if (run->comm.rank == 0) log_start(run);
  if (run->comm.rank == 0 && config->archive) archive_deck(run, error);

  perf_pin(run->comm.perf, SETUP_MESH);
  TRY(create_grid(run, error));
  TRY(config->restart.name ? resume(run, error) : begin(run, error));
  if (run->comm.rank == 0) warn_of_idle_ranks(run->grid.mesh.count, run->comm.ranks);
  return STATUS_OK;
}
