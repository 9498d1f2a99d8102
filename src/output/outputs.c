/* When each output is due, and what its file is called. */
#include "output/outputs.h"

#include "output/checksum.h"
#include "output/existing.h"
#include "output/frozen.h"
#include "output/hdf5/files.h"
#include "output/history.h"
#include "output/xdmf.h"

char *outputs_path(const Outputs *outputs, const Output *output, const char *label) {
  if (output->type == OUTPUT_HISTORY)
    return alloc_format("%s.%s.hst", outputs->base_name, output->id);
  return alloc_format("%s.%s.%s.%s", outputs->base_name, output->id, label,
                      output->type == OUTPUT_RESTART ? "rhdf" : "phdf");
}

void outputs_resume(Outputs *outputs, const Progress *progress, Error *error) {
  const int64_t cycle = progress->moment.cycle;
  const Comm *comm = progress->grid->setup.comm;
  outputs->resumed_cycle = cycle;
  if (!progress->bookmark.outputs_pending) outputs->served_cycle = cycle;
  for (size_t i = 0; i < outputs->list.count; i++) {
    Output *output = &outputs->list.items[i];
    if (output->type != OUTPUT_HISTORY) continue;
    const bool begun = output->schedule.file_number > 0;
    char *path = outputs_path(outputs, output, NULL);
    int lacks_row = comm->rank == 0 && history_rewind(path, begun ? cycle : cycle - 1, error);
    free(path);
    COLLECTIVE(comm->perf, MPI_Bcast(&lacks_row, 1, MPI_INT, 0, comm->mpi));
    if (begun && !lacks_row) output->last_row = cycle;
  }
}

static void write_row(const Outputs *outputs, Output *output, const Progress *progress,
                      Error *error) {
  if (output->last_row == progress->moment.cycle) return;
  const bool header =
      outputs->resumed_cycle < 0 && output->last_row < 0 && output->before.file_number == 0;
  char *path = outputs_path(outputs, output, NULL);
  const State state = grid_state(progress->grid);
  history_append(&state, progress->moment, path, output->data_format, header, error);
  free(path);
  output->last_row = progress->moment.cycle;
}

/* The deck that a restart goes on with: the run's, with the schedules as they now stand. */
static char *deck_to_store(const Outputs *outputs) {
  Deck *copy = deck_copy(outputs->deck);
  for (size_t i = 0; i < outputs->list.count; i++)
    schedule_store(&outputs->list.items[i].schedule, copy, outputs->list.items[i].block);
  char *text = deck_dump(copy, false);
  deck_destroy(copy);
  return text;
}

static Status write_hdf5(Outputs *outputs, const Output *output, const Progress *progress,
                         Occasion occasion, const char *path, Error *error) {
  const bool is_root = progress->grid->setup.comm->rank == 0;
  char *deck = deck_to_store(outputs);
  const State state = grid_state(progress->grid);
  Dump dump = {.path = path,
               .deck = deck,
               .format = output->format,
               .state = &state,
               .moment = progress->moment,
               .bookmark = progress->bookmark,
               .last_words = outputs->last_words};
  if (output->format.ghosts) grid_fill_ghosts(progress->grid, HALO_ALL, STEP_OUTPUT);
  dump.checksum = checksum_blocks(&state, &output->format);
  dump.frozen_ghosts = output->type == OUTPUT_RESTART && state.physics->frozen_ghosts;
  if (dump.frozen_ghosts) dump.frozen_checksum = frozen_checksum(&state);
  const bool reused = occasion == OUTPUTS_NOW || (occasion == OUTPUTS_FINAL && output->final_label);
  if (is_root && !(occasion == OUTPUTS_NOW && output->wrote_now))
    dump.keeps_old = existing_must_keep(outputs, &dump, reused);
  const Status status = hdf5_write(&dump, error);
  if (status == STATUS_OK && output->xdmf) xdmf_write(&dump, error);
  free(deck);
  return status;
}

static bool is_due(const Outputs *outputs, const Output *output, Moment moment) {
  if (moment.cycle == outputs->served_cycle && output->schedule.file_number > 0) return false;
  return schedule_is_due(&output->schedule, moment);
}

static void write_output(Outputs *outputs, Output *output, const Progress *progress,
                         Occasion occasion, Error *error) {
  char number[40];
  snprintf(number, sizeof number, "%0*lld", output->number_width,
           (long long)output->before.file_number);
  if (occasion == OUTPUTS_DUE) schedule_advance(&output->schedule, progress->moment);
  if (output->type == OUTPUT_HISTORY) {
    write_row(outputs, output, progress, error);
    return;
  }
  const char *label = occasion == OUTPUTS_FINAL && output->final_label ? "final" : number;
  char *path = outputs_path(outputs, output, occasion == OUTPUTS_NOW ? "now" : label);
  write_hdf5(outputs, output, progress, occasion, path, error);
  output->wrote_now |= occasion == OUTPUTS_NOW;
  free(path);
}

/* Due outputs stop at the first failure, so that no restart file counts it as written. Final and
 * requested ones go on, as they will not be tried again. */
static void write_type(Outputs *outputs, OutputType type, const Progress *progress,
                       Occasion occasion, Error *error) {
  const Comm *comm = progress->grid->setup.comm;
  for (size_t i = 0; i < outputs->list.count; i++) {
    Output *output = &outputs->list.items[i];
    if (output->type != type || (occasion == OUTPUTS_FINAL && !output->at_end)) continue;
    if (occasion == OUTPUTS_DUE &&
        (error->status != STATUS_OK || !is_due(outputs, output, progress->moment)))
      continue;
    perf_enter(comm->perf, STEP_OUTPUT);
    write_output(outputs, output, progress, occasion, error);
    world_agree(comm_world(comm), error);
  }
}

static Progress marked_pending(const Outputs *outputs, const Progress *progress) {
  Progress marked = *progress;
  marked.bookmark.outputs_pending = progress->moment.cycle != outputs->served_cycle;
  return marked;
}

/* A numbered restart goes last, to record the others as written. The final one goes first: it
 * matters most if the job is about to be killed. */
Status outputs_write(Outputs *outputs, const Progress *progress, Occasion occasion, Error *error) {
  const bool final = occasion == OUTPUTS_FINAL;
  const Progress marked = final ? marked_pending(outputs, progress) : *progress;
  Output *list = outputs->list.items;
  for (size_t i = 0; i < outputs->list.count; i++) {
    list[i].before = list[i].schedule;
    /* A numbered end file uses up its number, so that a restart does not replace it. */
    if (final && list[i].at_end && list[i].type != OUTPUT_HISTORY && !list[i].final_label)
      schedule_advance(&list[i].schedule, progress->moment);
  }
  if (occasion != OUTPUTS_NOW) write_type(outputs, OUTPUT_HISTORY, &marked, occasion, error);
  write_type(outputs, final ? OUTPUT_RESTART : OUTPUT_HDF5, &marked, occasion, error);
  write_type(outputs, final ? OUTPUT_HDF5 : OUTPUT_RESTART, &marked, occasion, error);
  if (error->status != STATUS_OK)
    for (size_t i = 0; i < outputs->list.count; i++) list[i].schedule = list[i].before;
  else if (occasion == OUTPUTS_DUE)
    outputs->served_cycle = progress->moment.cycle;
  return error->status;
}

void outputs_rescue(Outputs *outputs, const Progress *progress, Error *error) {
  Output output = {.type = OUTPUT_RESTART, .id = "restart"};
  for (size_t i = 0; i < outputs->list.count; i++)
    if (outputs->list.items[i].type == OUTPUT_RESTART) output = outputs->list.items[i];
  output.format =
      (DumpFormat){.fields[FIELD_STATE] = true, .compression = output.format.compression};
  output.xdmf = false;
  output.final_label = true;
  const Progress marked = marked_pending(outputs, progress);
  perf_enter(progress->grid->setup.comm->perf, STEP_OUTPUT);

  Error writing = {0};
  char *path = outputs_path(outputs, &output, "final");
  const bool saved =
      write_hdf5(outputs, &output, &marked, OUTPUTS_FINAL, path, &writing) == STATUS_OK;
  error_append(error, "; %s %s",
               saved ? "the run up to here is saved in" : "no restart file was saved:",
               saved ? path : writing.message);
  free(path);
  write_type(outputs, OUTPUT_HISTORY, &marked, OUTPUTS_FINAL, error);
}
