#include "app/config.h"

#include "amr/repeats.h"
#include "deck/number.h"
#include "mesh/scripted.h"
#include "output/load.h"
#include "output/series.h"
#include "perf/watchdog.h"
#include "physics/packages.h"
#include "report/binding.h"

#include <string.h>
#include <strings.h>

static const Key job_keys[] = {
    {"parthenon/job", "archive_parameters", KEY_TEXT, "false", NULL,
     "`true` writes the resolved deck to `parthinput.archive`; `timestamp` adds the time."},
    {"parthenon/job", "archive_timestamp", KEY_BOOL, "false", NULL,
     "Newer Parthenon's way to add the time."},
    {"parthenon/job", "run_only_analysis", KEY_IGNORED, NULL, NULL, "For Parthenon's `-a`."},
    {"parthenon/job", "check_orphans", KEY_IGNORED, NULL, NULL, "Unknown keys are always named."},
    {"parthenon/job", "print_parameters", KEY_IGNORED, NULL, NULL, "See `-n`."},
    {"parthenon/job", "output_params_and_exit", KEY_REFUSED, NULL, "false",
     "A table of keys in place of the run: see `-n`."},
    {"parthenon/job", "output_params_block_regex", KEY_IGNORED, NULL, NULL, "For that table."},
    {"parthenon/analysis", "*", KEY_IGNORED, NULL, NULL, "For Parthenon's `-a`."},
    {"parthenon/swarm", "*", KEY_IGNORED, NULL, NULL, "There are no particles."},
    {"parthenon/sparse", "*", KEY_IGNORED, NULL, NULL, "There are no sparse fields."},
    {"stoa/report", "file", KEY_TEXT, "(<problem_id>.report.json)", NULL,
     "Where the JSON report goes, or `none`."},
    {"stoa/report", "trace", KEY_TEXT, "off", NULL,
     "A file for the timeline of phases, or `on` for `<problem_id>.trace.json`."},
    {"stoa/report", "sync_timers", KEY_BOOL, "false", NULL,
     "Sync the device between phases, so that its time is charged to the right one."},
    {"stoa/report", "max_rebuilds", KEY_INT, "0", "[0, inf)",
     "Keep records of only this many rebuilds, the first and the slowest; 0 for all."},
    {"stoa/plan", "cycles", KEY_INT, "0", "[0, 2147483647]",
     "With `-m`, follow a scripted or replayed mesh for this many cycles, and list each. With 0, "
     "it is followed until it repeats itself, or for some seconds."},
    {"stoa/limits", "max_blocks", KEY_INT, "1073741824", "[1, 1073741824]",
     "The most blocks that one rank may hold."},
    {0}};

KeyTables config_key_tables(void) {
  static const Key *const tables[] = {
      domain_keys, timeline_keys, integrator_keys, PACKAGE_KEY_TABLES, criteria_keys, balance_keys,
      output_keys, comm_keys,     job_keys,        binding_keys,       NULL};
  return tables;
}

static Status parse_shared_file(Deck *deck, const char *path, World world, Error *error) {
  char *bytes = NULL;
  size_t size = 0;
  if (world.rank == 0) deck_read_file(path, &bytes, &size, error);
  TRY(world_agree(world, error));
  int count = (int)size;
  COLLECTIVE(world.perf, MPI_Bcast(&count, 1, MPI_INT, 0, world.mpi));
  if (world.rank != 0) bytes = NEW(char, count);
  COLLECTIVE(world.perf, MPI_Bcast(bytes, count, MPI_BYTE, 0, world.mpi));
  deck_parse(deck, path, bytes, (size_t)count);
  free(bytes);
  return STATUS_OK;
}

static bool means(const char *text, bool wanted) {
  bool value = false;
  return (strcasecmp(text, "none") == 0 || !number_parse_bool(text, &value)) && value == wanted;
}

static char *read_path(Config *config, const char *key, const char *ending) {
  const char *text = deck_text(config->deck, "stoa/report", key);
  if (means(text, false)) return NULL;
  return means(text, true) ? alloc_format("%s.%s", config->outputs.base_name, ending)
                           : alloc_format("%s", text);
}

static void read_job(Config *config) {
  Deck *deck = config->deck;
  deck_default(deck, "stoa/report", "file", "%s.report.json", config->outputs.base_name);
  config->report_path = read_path(config, "file", "report.json");
  config->trace_path = read_path(config, "trace", "trace.json");
  config->hang_path = alloc_format("%s.hang.txt", config->outputs.base_name);
  if (config->report_path && config->trace_path &&
      strcmp(config->report_path, config->trace_path) == 0)
    deck_reject(deck, "stoa/report", "trace", "the report has this name too");
  config->sync_timers = deck_bool(deck, "stoa/report", "sync_timers");
  config->max_rebuilds = (size_t)deck_int(deck, "stoa/report", "max_rebuilds");
  config->max_blocks = (int)deck_int(deck, "stoa/limits", "max_blocks");
  const char *archive = deck_text(deck, "parthenon/job", "archive_parameters");
  const bool stamped = means(archive, true) ? deck_bool(deck, "parthenon/job", "archive_timestamp")
                                            : strcasecmp(archive, "timestamp") == 0;
  if (stamped || means(archive, true))
    config->archive = stamped ? "parthinput.archive.%FT%TZ" : "parthinput.archive";
  else if (!means(archive, false))
    deck_reject(deck, "parthenon/job", "archive_parameters",
                "the choices are true, false, timestamp");
}

static void read_plan(Config *config) {
  config->plan_cycles = deck_int(config->deck, "stoa/plan", "cycles");
  if (config->plan_cycles > 0 && config->criteria.flow.count > 0)
    deck_reject(config->deck, "stoa/plan", "cycles",
                "this mesh follows the flow, and a plan has no cells; use refinement/type = "
                "sphere or moving, or replay a run's outputs");
}

static void read_modules(Config *config, World world) {
  Deck *deck = config->deck;
  const Restart *restart = &config->restart;
  config->domain = domain_read(deck);
  if (config->domain.refinement == REFINEMENT_STATIC) /* it keeps a restart file's levels */
    config->domain.max_level = GREATER(config->domain.max_level, restart->snapshot.finest_level);
  config->physics = physics_read(deck, &config->domain);
  config->integrator = config->physics.stages > 0
                           ? integrator_of_stages(config->physics.stages, &config->own_integrator)
                           : integrator_read(deck);
  config->criteria = criteria_read(deck, &config->domain, &config->physics);
  config->balance = balance_config_read(deck, &config->domain);
  config->registers = config->integrator->registers + repeats_registers(&config->balance.load);
  const double time_scale = config->physics.time_scale;
  if (restart->name)
    restart_check(restart, deck, &config->domain, &config->physics, &config->series);
  config->timeline =
      restart->name ? restart_timeline(restart, deck, time_scale) : timeline_read(deck, time_scale);
  config->outputs = outputs_read(deck, config->physics.package, config->timeline.now,
                                 config->timeline.time_limit);
  for (size_t i = 0; i < config->outputs.list.count; i++) {
    Output *output = &config->outputs.list.items[i];
    schedule_start(&output->start, restart->stored, output->block, config->timeline.now,
                   restart->stored_time_limit * time_scale);
  }
  config->comm = comm_config_read(deck);
  config->device = binding_request(deck, world);
  read_job(config);
  if (config->options->action == ACTION_PLAN) read_plan(config);
}

/* A deck may hold keys for other runs. But one that a restart changes, or that the command line
 * gives to a replay or an output, is meant for this run, and must not be passed over. */
static void refuse_if_unused(const DeckEntry *entry, void *context) {
  const Config *config = context;
  if (!entry->is_new || !entry->unused) return;
  bool is_written = false;
  for (size_t i = 0; i < config->outputs.list.count; i++)
    is_written |= strcmp(entry->block, config->outputs.list.items[i].block) == 0;
  if (!is_written && strncmp(entry->block, OUTPUT_PREFIX, strlen(OUTPUT_PREFIX)) == 0) return;
  if (config->restart.name ? restart_changes(&config->restart, entry)
                           : entry->overridden && (is_written || config->series.count > 0))
    deck_reject(config->deck, entry->block, entry->name,
                "would have no effect on this %s; remove it",
                is_written             ? "type of output"
                : config->restart.name ? "restart"
                                       : "replay");
}

static Status load(Config *config, const Options *options, World world, Error *error) {
  Deck *deck = deck_create(config_key_tables());
  *config = (Config){.options = options, .deck = deck};
  if (options->restart)
    TRY(restart_open(&config->restart, options->restart, deck, config_key_tables(), world, error));
  if (options->deck) TRY(parse_shared_file(deck, options->deck, world, error));
  for (int i = 0; i < options->override_count; i++) deck_override(deck, options->overrides[i]);
  const bool suggest_mimic = !options->restart && stand_in_would_help(deck);
  stand_in_adapt(deck, world.rank == 0 ? stderr : NULL);
  burgers_adapt(deck);
  deck_check(deck, options->strict);
  /* A restart has the number of variables in its deck, so it does not need the file. */
  if (stand_in_is_wanted(deck) && deck_has(deck, MIMIC_BLOCK, "like") && !options->restart)
    config->like_fields = load_mimic_fields(deck, world);
  if (!criteria_want_replay(deck) ||
      series_load(deck, &config->domain, world, &config->series, error) == STATUS_OK)
    read_modules(config, world);
  deck_visit(deck, refuse_if_unused, config);

  if (world.rank == 0) deck_print_warnings(deck, stderr);
  if (deck_status(deck, error) != STATUS_OK && suggest_mimic)
    error_append(error,
                 "; for this deck's mesh without its physics, add stoa/physics/package=mimic");
  return world_agree(world, error);
}

/* All that is known before any file is read. A faulty override is left for load() to report. */
static Deck *early_deck(const Options *options) {
  Deck *early = deck_create(config_key_tables());
  for (int i = 0; i < options->override_count; i++) deck_override(early, options->overrides[i]);
  return early;
}

void config_before_mpi(const Options *options) {
  /* With data sieving, one aggregator of a collective write can overwrite another's bytes in Open
   * MPI 4.1.0 to 4.1.6 and 5.0.0 to 5.0.5 (ompi#12718). */
  setenv("OMPI_MCA_fbtl_posix_write_datasieving", "0", true);
  Deck *early = early_deck(options);
  binding_before_mpi(early);
  deck_destroy(early);
}

Status config_load(Config *config, const Options *options, World world, Error *error) {
  Deck *early = early_deck(options);
  const double timeout = deck_real(early, "stoa/comm", "timeout");
  Watchdog *watchdog =
      watchdog_start(world.perf, world.rank, deck_failed(early) ? 0 : timeout, NULL, NULL);
  deck_destroy(early);
  const Status status = load(config, options, world, error);
  watchdog_stop(watchdog);
  return status;
}

Status config_first_mesh(const Config *config, int max_blocks, Mesh *mesh, Error *error) {
  const MeshSeries *replay = &config->series;
  const Sphere *sphere = &config->criteria.sphere;
  if (sphere->radii && !config->restart.name)
    TRY(sphere_check_size(&config->domain, sphere->center,
                          sphere_radius(sphere, config->timeline.now.cycle), max_blocks, error));
  if (!config->restart.name && replay->count == 0)
    return mesh_create(&config->domain, config->deck, max_blocks, mesh, error);
  const Mesh *given = config->restart.name ? &config->restart.snapshot.mesh : &replay->first;
  if (given->count > max_blocks)
    return error_set(error, STATUS_BAD_INPUT, "the mesh of %s has %d blocks, but the limit is %d",
                     config->restart.name ? config->restart.name : "the first file to replay",
                     given->count, max_blocks);
  *mesh = mesh_copy(given);
  mesh->domain = &config->domain;
  return STATUS_OK;
}

Criteria config_criteria(const Config *config) {
  const Bookmark *mark = &config->restart.snapshot.header.bookmark;
  Criteria criteria = config->criteria;
  criteria.replay = replay_start(&config->series, (int)mark->replay_target, mark->replay_waited);
  return criteria;
}

void config_free(Config *config) {
  free(config->report_path);
  free(config->trace_path);
  free(config->hang_path);
  free(config->like_fields);
  free(config->outputs.list.items);
  series_free(&config->series);
  restart_free(&config->restart);
  physics_free(&config->physics);
  deck_destroy(config->deck);
}
