#include "app/plan.h"

#include "base/file.h"
#include "report/log.h"
#include "report/report.h"

#include <math.h>

#define GIB 1073741824.0

/* 1.2 GB of keys, and as much again while the mesh is refined. */
enum { MOST_BLOCKS = 150000000 };
/* Unasked, a mesh is followed for some seconds at most: so many blocks tagged, where counting a
 * block's neighbours costs as much as a few taggings. */
enum { MOST_TAGGINGS = 100000000, TAGGINGS_PER_COUNT = 4, MOST_CYCLES = 10000 };

/* Where a run would put it. The caller frees it. */
static char *report_path(const Config *config, Error *error) {
  const char *folder = config->options->directory, *name = config->report_path;
  if (!name || !deck_has(config->deck, "stoa/report", "file")) return NULL;
  if (folder) make_directories(folder, error);
  char *path =
      folder && *name != '/' ? alloc_format("%s/%s", folder, name) : alloc_format("%s", name);
  whole_file_check(path, error);
  return path;
}

/* The cycles after which the run has ended, or its mesh only repeats itself. The second lap of a
 * script starts from what the first left in the pools, so there are two. */
static double cycles_that_matter(const Config *config) {
  const Criteria *criteria = &config->criteria;
  const Timeline *timeline = &config->timeline;
  const MeshSeries *series = &config->series;
  const double levels = config->domain.max_level + 1;
  const double merging = levels * (config->domain.derefine_count + 1.0);
  double cycles = 0;
  if (criteria->sphere.radius_count > 1 || (criteria->sphere.radii && config->restart.name))
    cycles =
        2.0 * criteria->sphere.radius_count * (double)criteria->sphere.cycles_per_radius + merging;
  if (series->count > 0)
    cycles = (1 + series->repeats) * series->count * ((double)series->cycles_per_mesh + levels);
  if (criteria->moving) cycles = INFINITY;
  if (criteria->flow.count > 0 || !timeline_continues(timeline)) return 0;
  return timeline->cycle_limit < 0
             ? cycles
             : fmin(cycles, (double)(timeline->cycle_limit - timeline->now.cycle));
}

static Status follow(const Config *config, Forecast *forecast, Error *error) {
  Mesh first = {0};
  TRY(config_first_mesh(config, MOST_BLOCKS, &first, error));
  TRY(forecast_start(forecast, first, config->timeline.now.cycle, !config->restart.name, error));
  for (int64_t step = 0; step < config->plan_cycles; step++) TRY(forecast_step(forecast, error));
  const int cycles =
      config->plan_cycles > 0 ? 0 : (int)fmin(cycles_that_matter(config), MOST_CYCLES);
  for (int64_t step = 0, work = 0; step < cycles && work < MOST_TAGGINGS; step++) {
    const size_t meshes = forecast->meshes.count;
    TRY(forecast_step(forecast, error));
    work += (int64_t)forecast_last(forecast)->count *
            (1 + TAGGINGS_PER_COUNT * (forecast->meshes.count > meshes));
  }
  return STATUS_OK;
}

/* A count that fits, where one fewer does not; 0 if a rank for each block is too few. Each trial
 * takes fullness to fall as 1 / ranks, but narrows the bracket by an eighth at least. */
static int fewest_ranks(CensusSetup trial, const Forecast *forecast, double full) {
  int most = trial.ranks, too_few = 0, enough = 0;
  for (size_t i = 0; i < forecast->meshes.count; i++)
    most = GREATER(most, forecast->meshes.items[i].mesh.count);
  Census *rows = NEW(Census, forecast->meshes.count);
  for (;; full = census_take(&trial, forecast, rows).fullness) {
    *(full <= 1 ? &enough : &too_few) = trial.ranks;
    if (enough ? enough - too_few == 1 : too_few == most) break;
    const int margin = GREATER(1, enough ? (enough - too_few) / 8 : too_few / 8);
    trial.ranks = (int)fmin(fmax(ceil(trial.ranks * full), too_few + margin),
                            enough ? enough - margin : most);
  }
  free(rows);
  return enough;
}

static void print_largest_to_replay(const MeshSeries *series, const CensusSetup *setup) {
  ForecastMesh largest = {.mesh = series_mesh(series, series->largest)};
  Census census;
  census_take(setup, &(Forecast){.meshes = {&largest, 1, 1}}, &census);
  log_census(&largest.mesh, &census, setup->ranks);
  printf("\nThis is the largest of the %d meshes to replay.\n", series->count);
  mesh_free(&largest.mesh);
}

/* No mesh has more blocks than the finest everywhere, but a run would seldom come near that. */
static void print_flow_bound(const Domain *domain, int ranks, double bytes_per_block) {
  const double blocks =
      ceil(ldexp(domain_root_count(domain), domain->ndim * domain->max_level) / ranks);
  printf("\nThese figures are for the mesh before any refinement that depends on the flow.\n"
         "Refined everywhere, it would put %.0f blocks on a rank, and need about %.4g GiB.\n"
         "For the real peak, save a run's meshes, on any ranks, and plan their replay:\n"
         "  stoa ... parthenon/output99/file_type=hdf5 parthenon/output99/dn=10\n"
         "  stoa ... -m %d refinement/type=replay 'refinement/files=*.out99.*.phdf'\n",
         blocks, blocks * bytes_per_block / GIB, ranks);
}

static void print_meshes(const Config *config, const CensusSetup *setup, const Forecast *forecast,
                         const Census *rows, size_t count) {
  if (!config->restart.name && config->series.count > 0)
    print_largest_to_replay(&config->series, setup);
  else
    log_census(&forecast->meshes.items[forecast->settled].mesh, rows, setup->ranks);
  if (config->plan_cycles == 0 && config->balance.load.pattern == PATTERN_NONE) return;
  log_plan(rows, count, deck_text(config->deck, "stoa/balance", "policy"));
  if (config->balance.measured) puts("\nWithout cells nothing is timed: these are modelled costs.");
}

static RankModel model_of(const Config *config) {
  const GridSetup grid = {.domain = &config->domain,
                          .physics = &config->physics,
                          .criteria = &config->criteria,
                          .registers = config->registers,
                          .outputs_ghosts = config->outputs.has_ghosts};
  const Integrator *integrator = config->integrator;
  RankModel model = {.shape = grid_block_shape(&grid),
                     .readers = grid_ghost_readers(&grid),
                     .variables = grid_variables(&grid),
                     .refined = config->domain.max_level > 0,
                     .corrects_fluxes =
                         !config->physics.uncorrected_fluxes && config->domain.max_level > 0,
                     .comm = &config->comm,
                     .stages = integrator->stage_count};
  /* A cycle that ends in another register than it began in goes through them all. */
  const bool rotates = integrator->stages[model.stages - 1].out != 0;
  model.last_registers = rotates ? (1U << integrator->registers) - 1 : 1;
  for (int stage = 0; stage < model.stages - 1; stage++)
    model.stage_registers |= 1U << integrator->stages[stage].out;
  return model;
}

static void show(const Config *config, const Forecast *forecast, const char *path, Error *error) {
  const size_t limit = config->device.memory_limit;
  const CensusSetup setup = {model_of(config),
                             &config->balance,
                             config->options->plan_ranks,
                             config->timeline.cycle_limit,
                             limit > 0 ? (double)limit : INFINITY,
                             config->max_blocks};
  Census *all = NEW(Census, forecast->meshes.count);
  Outlook outlook = census_take(&setup, forecast, all);
  const Census *rows = all + forecast->settled;
  const size_t count = config->plan_cycles > 0 ? forecast->meshes.count - forecast->settled : 1;
  print_meshes(config, &setup, forecast, rows, count);

  outlook.has_limit =
      isfinite(setup.memory_limit) || deck_has(config->deck, "stoa/limits", "max_blocks");
  outlook.is_whole =
      config->criteria.flow.count == 0 &&
      (double)(forecast->cycle - config->timeline.now.cycle) >= cycles_that_matter(config);
  if (outlook.has_limit) outlook.fewest_ranks = fewest_ranks(setup, forecast, outlook.fullness);
  log_outlook(&outlook, setup.ranks);
  if (config->criteria.flow.count > 0)
    print_flow_bound(&config->domain, setup.ranks,
                     outlook.peak_bytes / rows->figures[CENSUS_BLOCKS].max);
  else if (!outlook.is_whole)
    printf("The mesh goes on changing after cycle %lld; stoa/plan/cycles follows it further.\n",
           (long long)forecast->cycle);
  if (path) report_write_plan(path, config->deck, rows, count, &outlook, error);
  if (outlook.fullness > 1)
    error_set(error, STATUS_BAD_INPUT,
              "this does not fit on %d rank(s): one would pass stoa/limits/%s", setup.ranks,
              outlook.most_blocks > config->max_blocks ? "max_blocks" : "max_memory_mb");
  free(all);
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
