#include "app/plan.h"

#include "base/file.h"
#include "report/log.h"
#include "report/report.h"

/* 1.2 GB of keys, and as much again while the mesh is refined. */
enum { MOST_BLOCKS = 150000000 };

/* Where a run would put it. The caller frees it. */
static char *report_path(const Config *config, Error *error) {
  const char *folder = config->options->directory, *name = config->report_path;
  if (!name || !deck_has(config->deck, "stoa/report", "file")) return NULL;
  if (folder && make_directories(folder, error) != STATUS_OK) error->status = STATUS_BAD_INPUT;
  char *path =
      folder && *name != '/' ? alloc_format("%s/%s", folder, name) : alloc_format("%s", name);
  whole_file_check(path, error);
  return path;
}

static Status follow(const Config *config, Forecast *forecast, Error *error) {
  Mesh first = {0};
  if (config_first_mesh(config, MOST_BLOCKS, &first, error) != STATUS_OK) {
    mesh_free(&first);
    return error->status;
  }
  TRY(forecast_start(forecast, first, config->timeline.now.cycle, !config->restart.name, error));
  for (int64_t step = 0; step < config->plan_cycles; step++) TRY(forecast_step(forecast, error));
  return STATUS_OK;
}

static void print_largest_to_replay(const MeshSeries *series, const CensusSetup *setup) {
  ForecastMesh largest = {.mesh = series_mesh(series, series->largest)};
  Census *census = census_take(setup, &largest, 1);
  log_census(&largest.mesh, census, setup->ranks);
  printf("\nThis is the largest of the %d meshes to replay.\n", series->count);
  free(census);
  mesh_free(&largest.mesh);
}

static void show(const Config *config, const Forecast *forecast, const char *path, Error *error) {
  const GridSetup grid = {.domain = &config->domain,
                          .physics = &config->physics,
                          .criteria = &config->criteria,
                          .registers = config->registers,
                          .outputs_ghosts = config->outputs.has_ghosts};
  const CensusSetup setup = {grid_block_shape(&grid), !config->physics.uncorrected_fluxes,
                             &config->comm, &config->balance, config->options->plan_ranks};
  const ForecastMesh *meshes = forecast->meshes.items + forecast->settled;
  const size_t count = forecast->meshes.count - forecast->settled;
  Census *rows = census_take(&setup, meshes, count);
  if (!config->restart.name && config->series.count > 0)
    print_largest_to_replay(&config->series, &setup);
  else
    log_census(&meshes->mesh, rows, setup.ranks);
  if (!config->restart.name && config->criteria.flow.count > 0)
    puts("\nThis is the mesh before any refinement that depends on the flow.");
  if (config->plan_cycles > 0 || config->balance.load.pattern != PATTERN_NONE) {
    log_plan(rows, count, deck_text(config->deck, "stoa/balance", "policy"));
    if (config->balance.measured)
      puts("\nWithout cells nothing is timed: these are modelled costs.");
  }
  if (path) report_write_plan(path, config->deck, rows, count, error);
  free(rows);
}

Status plan_show(const Config *config, Error *error) {
  Criteria criteria = config_criteria(config);
  Forecast forecast = {.criteria = &criteria, .max_blocks = MOST_BLOCKS};
  char *path = report_path(config, error);
  if (error->status == STATUS_OK && follow(config, &forecast, error) == STATUS_OK)
    show(config, &forecast, path, error);
  forecast_free(&forecast);
  mesh_free(&criteria.replay.target_mesh);
  free(path);
  return error->status;
}
