/* stoa-probe: the solver's devices, buffers and transports, without the solver. */
#include "base/simulator.h"
#include "perf/watchdog.h"
#include "probe/study.h"

#include <string.h>
#include <unistd.h>

static Status refuse_impossible(const Probe *probe) {
  const ProbeOptions *options = &probe->options;
  if (options->memories >> 1 && !device_mpi_aware())
    error_set(probe->comm.error, STATUS_BAD_INPUT,
              "--memory device: this MPI library does not accept %s device memory; use --memory "
              "host, or a GPU-aware MPI (Cray MPICH needs MPICH_GPU_SUPPORT_ENABLED=1)",
              device_backend());
  const unsigned one_sided = 1 << PATTERN_GET | 1 << PATTERN_GETS;
  if (options->patterns && !(options->patterns & ~one_sided) && probe->comm.ranks == 1)
    error_set(probe->comm.error, STATUS_BAD_INPUT, "--pattern get needs at least two ranks");
  return study_agree(probe);
}

static Status open_device(Probe *probe, Deck *deck) {
  Comm *comm = &probe->comm;
  const DeviceRequest request = binding_request(deck, comm_world(comm));
  if (deck_status(deck, &(Error){0}) == STATUS_OK)
    device_create(&request, &comm->device, comm->error);
  else
    error_set(comm->error, STATUS_BAD_INPUT, "--gpus %.80s: expected GPU numbers, as in 3,2,1,0",
              probe->options.gpus);
  return study_agree(probe);
}

/* Returns NULL, or why a case that the options allow is left out. */
static const char *reason_to_skip(const Probe *probe, Study study, Case what) {
  for (size_t i = 0; i < probe->outcome.refusals.count; i++)
    if (strcmp(case_name(probe->outcome.refusals.items[i].row.what).text, case_name(what).text) ==
        0)
      return "the library refused it";
  if (study == STUDY_SOAK && SIMULATED) return "simulated ranks share their memory";
  const bool one_sided = case_is_one_sided(what);
  if (one_sided && probe->comm.ranks == 1) return "a window needs two ranks";
  if (what.pattern == PATTERN_GETS && what.indexed && probe->options.patterns == 0)
    return "it can take minutes; --pattern gets runs it";
  if (!what.on_device || probe->options.memories != 0) return NULL;
  if (!device_mpi_aware()) return "this MPI library does not accept device memory";
  if (one_sided && comm_auto_memory(TRANSPORT_RMA) == COMM_MEMORY_HOST)
    return "this MPI library may not accept device memory in a window; --memory device tries it";
  return NULL;
}

/* An error handler has no context. Simulated ranks, which would share this, have no handler. */
static Error *refusal;

static void note_refusal(MPI_Comm *comm, int *code, ...) {
  char cause[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  (void)comm;
  MPI_Error_string(*code, cause, &length);
  cause[strcspn(cause, "\n")] = '\0';
  error_set(refusal, STATUS_FAILED, "MPI_ERROR: %s", cause);
}

static void catch_refusals(const Comm *comm) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  refusal = comm->error;
  MPI_Comm_create_errhandler(note_refusal, &handler);
  MPI_Comm_set_errhandler(comm->mpi, handler);
  MPI_Errhandler_free(&handler);
}

/* A call that the library refuses is a finding, and ends only its case. The one-sided transport
 * wraps its cause in advice on a deck, which is dropped. */
static Status keep_refusal(Probe *probe) {
  Error *error = probe->comm.error;
  const char *cause = strstr(error->message, "MPI_");
  if (cause != error->message && !(cause && strstr(error->message, "transport = rma")))
    return error->status;
  Refusal refused = {.row = probe->outcome.running};
  snprintf(refused.cause, sizeof refused.cause, "%.*s", (int)strcspn(cause, ";"), cause);
  ARRAY_PUSH(&probe->outcome.refusals, refused);
  *error = (Error){0};
  return STATUS_OK;
}

static Status run_case(Probe *probe, Study study, Case what) {
  static Status (*const studies[STUDIES])(Probe *, Case) = {
      study_sizes, study_first_use, study_live, study_soak, study_outstanding};
  const bool printing = probe->comm.rank == 0;
  const char *reason = reason_to_skip(probe, study, what);
  if (reason && printing)
    printf("\n# %s: %s: skipped, as %s\n", study_names[study], case_name(what).text, reason);
  if (reason) return STATUS_OK;
  if (!SIMULATED) catch_refusals(&probe->comm);
  Status status = studies[study](probe, what);
  pthread_mutex_lock(&probe->comm.perf->records);
  if (status != STATUS_OK) status = keep_refusal(probe);
  if (printing) rows_print_table(&probe->outcome.rows, probe->printed, stdout);
  probe->printed = probe->outcome.rows.count;
  pthread_mutex_unlock(&probe->comm.perf->records);
  return status;
}

static Status run_study(Probe *probe, Study study, bool on_device) {
  const ProbeOptions *options = &probe->options;
  Case what = {.pattern = PATTERN_RING,
               .on_device = on_device,
               .bytes = (size_t)options->bytes,
               .fence_every = (int)options->fence_every};
  if (study == STUDY_LIVE) return run_case(probe, study, what);
  if (study == STUDY_OUTSTANDING) {
    const Case cases[] = {{PATTERN_RING, .reversed = false},
                          {PATTERN_RING, .reversed = true},
                          {PATTERN_RING, .held = true}};
    for (size_t i = 0; i < COUNT_OF(cases) && !on_device; i++)
      TRY(run_case(probe, study, cases[i]));
    return STATUS_OK;
  }
  for (what.pattern = 0; what.pattern < PATTERN_RING; what.pattern++)
    for (int indexed = 0; indexed <= (study != STUDY_SOAK); indexed++) {
      what.messages = what.pattern == PATTERN_GETS ? (int)options->gets : 0;
      what.indexed = indexed;
      if (is_chosen(options->patterns, what.pattern) && is_chosen(options->layouts, indexed))
        TRY(run_case(probe, study, what));
    }
  return STATUS_OK;
}

static Status run_studies(Probe *probe) {
  unsigned memories = probe->options.memories;
  if (memories == 0 && strcmp(device_backend(), "cpu") == 0) memories = 1; /* they are the same */
  for (Study study = 0; study < STUDIES; study++)
    for (int on_device = 0; on_device < 2; on_device++)
      if (is_chosen(probe->options.studies, study) && is_chosen(memories, on_device))
        TRY(run_study(probe, study, on_device));
  return STATUS_OK;
}

static void name_stalled_case(const char *message, void *context) {
  const Probe *probe = context;
  (void)message;
  fputs("stoa-probe: error: --timeout ran out in ", stderr);
  row_print_case(&probe->outcome.running, stderr);
  fputc('\n', stderr);
  if (probe->comm.rank == 0)
    rows_print_table(&probe->outcome.rows, probe->printed, stdout);
  else
    sleep(LAST_WORDS_SECONDS - 1); /* the first rank to exit ends the job, so let rank 0 print */
}

static void print_banner(const Probe *probe, const Environment *environment) {
  printf("# stoa-probe of ");
  environment_print_version(stdout);
  printf("# Back end: %s; %d rank(s); %s\n", device_backend(), probe->comm.ranks,
         environment->mpi_library);
  if (SIMULATED) puts("# The ranks and all times are simulated");
  bindings_print(&environment->bindings, stdout, stderr);
  fflush(stdout);
}

static void run(Probe *probe) {
  const Comm *comm = &probe->comm;
  Environment environment = environment_read();
  environment.bindings = bindings_gather(comm->device, comm_world(comm));
  probe->environment = &environment;
  /* A job should not learn at its end that it has nowhere to write. */
  study_save(probe, "unfinished");
  if (study_agree(probe) == STATUS_OK) {
    if (comm->rank == 0) print_banner(probe, &environment);
    perf_enter(comm->perf, STEP_WAIT);
    Watchdog *watchdog = watchdog_start(comm->perf, comm->rank, (double)probe->options.timeout,
                                        name_stalled_case, probe);
    const bool failed = run_studies(probe) != STATUS_OK;
    watchdog_stop(watchdog);
    if (!failed && comm->rank == 0) outcome_print(&probe->outcome, stdout);
    if (!failed) probe->outcome.running = (Result){0};
    char *status = alloc_format("%s%s", failed ? "failed: " : "completed", comm->error->message);
    study_save(probe, status);
    free(status);
  } else {
    comm->error->status = STATUS_BAD_INPUT;
  }
  probe->environment = NULL;
  free(environment.bindings.ranks);
}

int main(int argc, char **argv) {
  Error error = {0};
  ProbeOptions options = {0};
  static const Key *const tables[] = {binding_keys, NULL};
  Deck *deck = deck_create(tables);
  if (probe_options_parse(argc, argv, &options, &error) == STATUS_OK) {
    if (options.gpus) deck_set(deck, "stoa/device", "map", "%s", options.gpus);
    binding_before_mpi(deck);
  }
  Probe probe = probe_start(&error);
  probe.options = options;
  const Comm *comm = &probe.comm;
  if (error.status == STATUS_OK) {
    const bool informing = probe.options.help || probe.options.version;
    if (probe.options.help && comm->rank == 0) probe_options_print_usage(stdout);
    if (probe.options.version && comm->rank == 0) environment_print_version(stdout);
    if (!informing && refuse_impossible(&probe) == STATUS_OK &&
        open_device(&probe, deck) == STATUS_OK)
      run(&probe);
  }
  deck_destroy(deck);
  fflush(stdout);
  if (study_agree(&probe) != STATUS_OK && comm->rank == 0)
    fprintf(stderr, "stoa-probe: error: %s\n", error.message);

  if (!SIMULATED && options.timeout) watchdog_deadline((double)options.timeout);
  probe_finish(&probe);
  return (int)error.status;
}
