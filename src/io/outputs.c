/* When each output is due, and what its file is called. */
#include "io/outputs.h"

#include "io/hdf5/files.h"
#include "io/history.h"
#include "io/xdmf.h"
#include "perf/agree.h"

#include <string.h>
#include <sys/stat.h>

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
  const Comm *comm = state->grid->setup.comm;
  return due > 0 ? perf_agree(comm->perf, error, comm->mpi) : STATUS_OK;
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
