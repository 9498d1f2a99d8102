#include "io/outputs.h"

#include "base/agree.h"
#include "io/hdf5/files.h"
#include "io/history.h"
#include "io/xdmf.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define PREFIX "parthenon/output"
#define BLOCK PREFIX "*"

const Key output_keys[] = {
    {"parthenon/job", "problem_id", KEY_TEXT, "parthenon", NULL, "The base name of all files."},
    {BLOCK, "file_type", KEY_WORD, NULL, "hst hdf5 rst | vtk histogram ascent openpmd",
     "History, field data or restart."},
    {BLOCK, "dt", KEY_REAL, "(tlim)", "[-inf, inf]",
     "Time between outputs; 0 for every cycle, negative for never."},
    {BLOCK, "id", KEY_TEXT, "(outN)", NULL, "The middle of the file's name."},
    {BLOCK, "next_time", KEY_REAL, "(the start time)", "[-inf, inf]", "When the next one is due."},
    {BLOCK, "file_number", KEY_INT, "0", "[0, 2147483647]",
     "The next file's number. A history gets its header at 0."},
    {BLOCK, "data_format", KEY_TEXT, "%12.5e", NULL, "How a history prints its reals."},
    {BLOCK, "packages", KEY_IGNORED, NULL, NULL, "There is only the hydro package."},
    {BLOCK, "variables", KEY_TEXTS, "(none: the mesh alone)", NULL,
     "The fields of an `hdf5` output: `cons`, `prim` or both."},
    {BLOCK, "file_number_width", KEY_INT, "5", "[0, 32]", "Digits of the number in a file's name."},
    {BLOCK, "use_final_label", KEY_BOOL, "true", NULL,
     "Whether the last file has `final` for its number."},
    {BLOCK, "ghost_zones", KEY_BOOL, "false", NULL,
     "Whether blocks are written with their ghosts."},
    {BLOCK, "single_precision_output", KEY_BOOL, "false", NULL,
     "Whether fields are written as floats. Restart files never are."},
    {BLOCK, "hdf5_compression_level", KEY_INT, "5", "[0, 9]", "Deflate level; 0 for none."},
    {BLOCK, "write_xdmf", KEY_BOOL, "true", NULL,
     "Whether each HDF5 file gets an XDMF file, for ParaView and VisIt."},
    {BLOCK, "analysis_output", KEY_IGNORED, NULL, NULL, "For Parthenon's `-a`."},
    {BLOCK, "sparse_seed_nans", KEY_IGNORED, NULL, NULL, "For sparse fields."},
    {BLOCK, "write_swarm_xdmf", KEY_IGNORED, NULL, NULL, "For particles."},
    {BLOCK, "swarms", KEY_IGNORED, NULL, NULL, "For particles."},
    {BLOCK, "swarm_variables", KEY_IGNORED, NULL, NULL, "For particles."},
    {0}};

/* As in Parthenon, an item selects each field whose name starts with it. */
static void read_variables(Deck *deck, const char *block, DumpFormat *format) {
  if (!deck_has(deck, block, "variables")) return;
  int count = 0;
  const char *const *items = deck_texts(deck, block, "variables", &count);
  for (int i = 0; i < count; i++) {
    bool found = false;
    for (FieldKind field = 0; field < FIELD_KINDS; field++)
      if (strncasecmp(field_names[field], items[i], strlen(items[i])) == 0)
        found = format->fields[field] = true;
    if (!found)
      deck_warn(deck, block, "variables", "%.40s is left out: the fields are cons and prim",
                items[i]);
  }
}

static void read_hdf5_keys(Deck *deck, Output *output) {
  const char *block = output->block;
  DumpFormat *format = &output->format;
  output->number_width = (int)deck_int(deck, block, "file_number_width");
  output->final_label = deck_bool(deck, block, "use_final_label");
  output->xdmf = deck_bool(deck, block, "write_xdmf");
  format->ghosts = deck_bool(deck, block, "ghost_zones");
  format->compression = (int)deck_int(deck, block, "hdf5_compression_level");
  const bool single = deck_bool(deck, block, "single_precision_output");
  if (output->type == OUTPUT_HDF5) {
    format->single_precision = single;
    read_variables(deck, block, format);
    return;
  }
  format->fields[FIELD_CONS] = true;
  if (single)
    deck_warn(deck, block, "single_precision_output", "a restart file keeps double precision");
}

static void read_output(Outputs *outputs, const char *block, double start_time, double time_limit) {
  Deck *deck = outputs->deck;
  deck_default(deck, block, "dt", "%.17g", time_limit);
  Output output = {.block = block, .dt = deck_real(deck, block, "dt"), .last_row = -1};
  if (output.dt < 0) return;
  output.type = deck_choice(deck, block, "file_type");
  if (output.type != OUTPUT_HISTORY && !hdf5_is_available()) {
    deck_warn(deck, block, "file_type", "skipped: this build has no HDF5");
    return;
  }
  deck_default(deck, block, "id", "out%ld", strtol(block + strlen(PREFIX), NULL, 10));
  deck_default(deck, block, "next_time", "%.17g", start_time);
  output.id = deck_text(deck, block, "id");
  output.schedule.next_time = deck_real(deck, block, "next_time");
  output.schedule.file_number = deck_int(deck, block, "file_number");
  output.first_schedule = output.schedule;
  if (output.type == OUTPUT_HISTORY) {
    output.data_format = deck_text(deck, block, "data_format");
    if (!history_format_is_valid(output.data_format))
      deck_reject(deck, block, "data_format",
                  "not a format for one real, such as %%12.5e or %%.16e");
  } else {
    read_hdf5_keys(deck, &output);
  }
  for (size_t i = 0; i < outputs->list.count; i++) {
    const Output *other = &outputs->list.items[i];
    if (other->type == output.type && strcmp(other->id, output.id) == 0)
      deck_reject(deck, block, "id", "<%s> writes files of the same name", other->block);
  }
  ARRAY_PUSH(&outputs->list, output);
}

Outputs outputs_read(Deck *deck, double start_time, double time_limit) {
  Outputs outputs = {.deck = deck,
                     .base_name = deck_text(deck, "parthenon/job", "problem_id"),
                     .served_cycle = -1};
  const char *block = NULL;
  for (int i = 0; (block = deck_block(deck, PREFIX, i)); i++)
    read_output(&outputs, block, start_time, time_limit);
  return outputs;
}

void outputs_free(Outputs *outputs) { free(outputs->list.items); }

bool outputs_include(const Outputs *outputs, OutputType type) {
  for (size_t i = 0; i < outputs->list.count; i++)
    if (outputs->list.items[i].type == type) return true;
  return false;
}

bool outputs_use_hdf5(const Outputs *outputs) {
  return outputs_include(outputs, OUTPUT_HDF5) || outputs_include(outputs, OUTPUT_RESTART);
}

static char *history_path(const Outputs *outputs, const Output *output) {
  return alloc_format("%s.%s.hst", outputs->base_name, output->id);
}

void outputs_resume(Outputs *outputs, const RunState *state, Error *error) {
  const int64_t cycle = state->moment.cycle;
  outputs->resumed = true;
  if (!state->bookmark.outputs_pending) outputs->served_cycle = cycle;
  for (size_t i = 0; i < outputs->list.count; i++) {
    Output *output = &outputs->list.items[i];
    if (output->type != OUTPUT_HISTORY) continue;
    if (output->schedule.file_number > 0) output->last_row = cycle;
    char *path = history_path(outputs, output);
    if (state->grid->setup.comm->rank == 0)
      history_rewind(path, output->last_row == cycle ? cycle : cycle - 1, error);
    free(path);
  }
}

static void write_row(const Outputs *outputs, Output *output, const RunState *state, Error *error) {
  if (output->last_row == state->moment.cycle) return;
  const bool header =
      !outputs->resumed && output->last_row < 0 && output->first_schedule.file_number == 0;
  char *path = history_path(outputs, output);
  history_append(state->grid, state->moment, path, output->data_format, header, error);
  free(path);
  output->last_row = state->moment.cycle;
}

static void set_schedules(const Outputs *outputs, bool first) {
  for (size_t i = 0; i < outputs->list.count; i++) {
    const Output *output = &outputs->list.items[i];
    const Schedule *schedule = first ? &output->first_schedule : &output->schedule;
    deck_set(outputs->deck, output->block, "next_time", "%.17g", schedule->next_time);
    deck_set(outputs->deck, output->block, "file_number", "%lld", (long long)schedule->file_number);
  }
}

/* The deck that a restart goes on with. The report keeps the one that this run began with. */
static char *deck_to_store(const Outputs *outputs) {
  set_schedules(outputs, false);
  char *text = deck_dump(outputs->deck, false);
  set_schedules(outputs, true);
  return text;
}

static char *hdf5_path(const Outputs *outputs, const Output *output, const char *label) {
  return alloc_format("%s.%s.%s.%s", outputs->base_name, output->id, label,
                      output->type == OUTPUT_RESTART ? "rhdf" : "phdf");
}

bool outputs_could_replace(const Outputs *outputs, const char *path) {
  const char *end = strrchr(path, '.'), *start = end;
  struct stat file, other;
  if (!end || stat(path, &file) != 0) return false;
  while (start > path && start[-1] != '.') start--;
  char *label = alloc_format("%.*s", (int)(end - start), start);
  bool same = false;
  for (size_t i = 0; i < outputs->list.count && !same; i++) {
    if (outputs->list.items[i].type == OUTPUT_HISTORY) continue;
    char *name = hdf5_path(outputs, &outputs->list.items[i], label);
    same = stat(name, &other) == 0 && other.st_dev == file.st_dev && other.st_ino == file.st_ino;
    free(name);
  }
  free(label);
  return same;
}

static Status write_hdf5(const Outputs *outputs, const Output *output, const RunState *state,
                         const char *path, Error *error) {
  char *deck = deck_to_store(outputs);
  const Dump dump = {
      path, deck, output->format, state->grid, state->moment, state->bookmark, outputs->last_words};
  if (output->format.ghosts) grid_fill_ghosts(state->grid, STEP_OUTPUT);
  const Status status = hdf5_write(&dump, error);
  if (status == STATUS_OK && output->xdmf && state->grid->setup.comm->rank == 0)
    xdmf_write(&dump, error);
  free(deck);
  return status;
}

static bool is_due(const Outputs *outputs, const Output *output, Moment moment) {
  if (moment.cycle == outputs->served_cycle && output->schedule.file_number > 0) return false;
  return moment.cycle == 0 || moment.time >= output->schedule.next_time;
}

/* Returns how many were due. */
static int write_type(Outputs *outputs, OutputType type, const RunState *state, Occasion occasion,
                      Error *error) {
  int due = 0;
  for (size_t i = 0; i < outputs->list.count; i++) {
    Output *output = &outputs->list.items[i];
    if (output->type != type) continue;
    if (occasion == OUTPUTS_DUE && !is_due(outputs, output, state->moment)) continue;
    due++;
    perf_enter(state->grid->setup.comm->perf, STEP_OUTPUT);
    char number[40];
    snprintf(number, sizeof number, "%0*lld", output->number_width,
             (long long)output->schedule.file_number);
    if (occasion == OUTPUTS_DUE) {
      output->schedule.file_number++;
      output->schedule.next_time += output->dt;
    }
    if (type == OUTPUT_HISTORY) {
      write_row(outputs, output, state, error);
      continue;
    }
    const char *label = occasion == OUTPUTS_FINAL && output->final_label ? "final" : number;
    char *path = hdf5_path(outputs, output, occasion == OUTPUTS_NOW ? "now" : label);
    write_hdf5(outputs, output, state, path, error);
    free(path);
  }
  return due;
}

/* A numbered restart goes last, to record the others as written. The final one goes first: it
 * matters most if the job is about to be killed. */
Status outputs_write(Outputs *outputs, const RunState *state, Occasion occasion, Error *error) {
  const bool final = occasion == OUTPUTS_FINAL;
  RunState marked = *state;
  marked.bookmark.outputs_pending = final && state->moment.cycle != outputs->served_cycle;
  int due = 0;
  if (occasion != OUTPUTS_NOW) due += write_type(outputs, OUTPUT_HISTORY, &marked, occasion, error);
  due += write_type(outputs, final ? OUTPUT_RESTART : OUTPUT_HDF5, &marked, occasion, error);
  due += write_type(outputs, final ? OUTPUT_HDF5 : OUTPUT_RESTART, &marked, occasion, error);
  if (occasion == OUTPUTS_DUE) outputs->served_cycle = state->moment.cycle;
  return due > 0 ? error_agree(error, state->grid->setup.comm->mpi) : STATUS_OK;
}

void outputs_rescue(Outputs *outputs, const RunState *state, Error *error) {
  Output output = {.type = OUTPUT_RESTART, .id = "restart"};
  for (size_t i = 0; i < outputs->list.count; i++)
    if (outputs->list.items[i].type == OUTPUT_RESTART) output = outputs->list.items[i];
  output.format =
      (DumpFormat){.fields[FIELD_CONS] = true, .compression = output.format.compression};
  output.xdmf = false;
  RunState marked = *state;
  marked.bookmark.outputs_pending = true;
  perf_enter(state->grid->setup.comm->perf, STEP_OUTPUT);

  Error writing = {0};
  char *path = hdf5_path(outputs, &output, "final");
  const bool saved = write_hdf5(outputs, &output, &marked, path, &writing) == STATUS_OK;
  error_append(error, "; %s %s",
               saved ? "the run up to here is saved in" : "no restart file was saved:",
               saved ? path : writing.message);
  free(path);
  write_type(outputs, OUTPUT_HISTORY, &marked, OUTPUTS_FINAL, error);
}
