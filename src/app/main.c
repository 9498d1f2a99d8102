/* The actions of the command line. */
#include "app/plan.h"
#include "app/run.h"
#include "perf/watchdog.h"

static void print_deck(const Deck *deck) {
  char *text = deck_dump(deck, true);
  fputs(text, stdout);
  free(text);
}

/* Without MPI_Init, which may not work on a login node. Under a launcher, only rank 0 prints. */
static void print_information(Action action) {
  static const char *const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"};
  for (size_t i = 0; i < COUNT_OF(rank_variables); i++) {
    const char *rank = getenv(rank_variables[i]);
    if (rank && strtol(rank, NULL, 10) != 0) return;
  }
  const Environment environment = environment_read();
  if (action == ACTION_HELP) options_print_usage(stdout);
  if (action == ACTION_VERSION) environment_print_version(stdout);
  if (action == ACTION_BUILD_INFO) environment_print_build(&environment, stdout);
  if (action == ACTION_KEYS) keys_print(config_key_tables(), stdout);
  if (action == ACTION_KEYS_JSON) keys_print_json(config_key_tables(), stdout);
}

static void run_solver(const Config *config, Comm comm, Error *error) {
  comm.config = config->comm;
  comm.perf->tracing = config->trace_path != NULL;
  comm.perf->reporting = config->report_path != NULL;
  comm.perf->max_rebuilds = config->max_rebuilds;
  Run run = {.config = config, .comm = comm, .environment = environment_read()};
  signals_catch();
  if (setup_run(&run, error) == STATUS_OK) driver_evolve(&run, error);
  results_finish(&run, error);
}

static void act_on_deck(const Options *options, Comm comm, Error *error) {
  Config config;
  if (config_load(&config, options, comm_world(&comm), error) == STATUS_OK) {
    if (options->action == ACTION_RUN) run_solver(&config, comm, error);
    if (comm.rank == 0 && options->action == ACTION_CHECK_DECK) print_deck(config.deck);
    if (comm.rank == 0 && options->action == ACTION_PLAN) plan_show(&config, error);
  }
  config_free(&config);
}

/* `error` may already hold a bad command line, which only rank 0 is to report. */
static void act_under_mpi(const Options *options, Error *error) {
  Comm comm = {.mpi = MPI_COMM_WORLD, .perf = perf_create(), .error = error};
  int provided = 0;
  if (options->action == ACTION_RUN) signals_survive_writes();
  if (options->action == ACTION_RUN && error->status == STATUS_OK) config_before_mpi(options);
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided); /* for the watchdog's thread */
  MPI_Comm_rank(comm.mpi, &comm.rank);
  MPI_Comm_size(comm.mpi, &comm.ranks);
  comm.perf->no_threads |= provided < MPI_THREAD_FUNNELED;
  if (comm.perf->no_threads && !SIMULATED && comm.rank == 0 && options->action == ACTION_RUN)
    fputs("stoa: warning: this MPI library does not provide MPI_THREAD_FUNNELED, so there is no "
          "watchdog: stoa/comm/timeout will not end a hang\n",
          stderr);
  perf_enter(comm.perf, SETUP_DECK);
  if (error->status == STATUS_OK) act_on_deck(options, comm, error);
  fflush(stdout);
  if (error_agree(error, comm.mpi) != STATUS_OK && comm.rank == 0)
    fprintf(stderr, "stoa: error: %s\n", error->message);
  /* MPI_Finalize can hang. A run sets a deadline of its own. */
  if ((options->action != ACTION_RUN || error->status == STATUS_BAD_INPUT) &&
      !comm.perf->no_threads)
    watchdog_deadline(60);
  perf_destroy(comm.perf);
  MPI_Finalize();
}

int main(int argc, char **argv) {
  Error error = {0};
  Options options;
  if (options_parse(argc, argv, &options, &error) == STATUS_OK &&
      !action_needs_deck(options.action))
    print_information(options.action);
  else
    act_under_mpi(&options, &error);
  options_free(&options);
  return (int)error.status;
}
