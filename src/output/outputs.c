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

Writer outputs_start(const Outputs *outputs, LastWords last_words) {
  const Writer writer = {outputs, NEW(OutputState, outputs->list.count), -1, -1, false, last_words};
  for (size_t i = 0; i < outputs->list.count; i++) {
    const Output *output = &outputs->list.items[i];
    writer.states[i] = (OutputState){.output = output, .schedule = output->start, .last_row = -1};
  }
  return writer;
}

#define FOR_EACH_OUTPUT(own, writer)                                                               \
  for (OutputState * (own) = (writer)->states;                                                     \
       (own) < (writer)->states + (writer)->outputs->list.count; (own)++)

void outputs_resume(Writer *writer, const Progress *progress, Error *error) {
  const int64_t cycle = progress->moment.cycle;
  const Comm *comm = progress->grid->setup.comm;
  writer->resumed_cycle = cycle;
  if (!progress->bookmark.outputs_pending) writer->served_cycle = cycle;
  FOR_EACH_OUTPUT (own, writer) {
    if (own->output->type != OUTPUT_HISTORY) continue;
    const bool begun = own->schedule.file_number > 0;
    char *path = outputs_path(writer->outputs, own->output, NULL);
    int lacks_row = comm->rank == 0 && history_rewind(path, begun ? cycle : cycle - 1, error);
    free(path);
    COLLECTIVE(comm->perf, MPI_Bcast(&lacks_row, 1, MPI_INT, 0, comm->mpi));
    if (begun && !lacks_row) own->last_row = cycle;
  }
}

static void write_row(const Writer *writer, OutputState *own, const Progress *progress,
                      const char *path, Error *error) {
  if (own->last_row == progress->moment.cycle) return;
  const bool header =
      writer->resumed_cycle < 0 && own->last_row < 0 && own->before.file_number == 0;
  const State state = grid_state(progress->grid);
  history_append(&state, progress->moment, path, own->output->data_format, header, error);
  own->last_row = progress->moment.cycle;
}

/* The deck that a restart goes on with: the run's, with the schedules as they now stand. */
static char *deck_to_store(const Writer *writer) {
  Deck *copy = deck_copy(writer->outputs->deck);
  FOR_EACH_OUTPUT (own, writer) schedule_store(&own->schedule, copy, own->output->block);
  char *text = deck_dump(copy, false);
  deck_destroy(copy);
  return text;
}

static Status write_hdf5(Writer *writer, OutputState *own, const Progress *progress,
                         Occasion occasion, const char *path, Error *error) {
  const Output *output = own->output;
  char *deck = deck_to_store(writer);
  const State state = grid_state(progress->grid);
  Dump dump = {.path = path,
               .deck = deck,
               .format = output->format,
               .state = &state,
               .moment = progress->moment,
               .bookmark = progress->bookmark,
               .last_words = writer->last_words};
  dump.bookmark.outputs_pending =
      occasion == OUTPUTS_FINAL && dump.moment.cycle != writer->served_cycle;
  if (output->format.ghosts) grid_fill_ghosts(progress->grid, HALO_ALL, STEP_OUTPUT);
  dump.checksum = checksum_blocks(&state, &output->format);
  dump.frozen_ghosts = output->type == OUTPUT_RESTART && state.physics->frozen_ghosts;
  if (dump.frozen_ghosts) dump.frozen_checksum = frozen_checksum(&state);
  const bool reused = occasion == OUTPUTS_NOW || (occasion == OUTPUTS_FINAL && output->final_label);
  if (state.world.rank == 0 && !(occasion == OUTPUTS_NOW && own->wrote_now))
    dump.keeps_old = existing_must_keep(writer, &dump, reused);
  own->wrote_now |= occasion == OUTPUTS_NOW;
  const Status status = hdf5_write(&dump, error);
  if (status == STATUS_OK && output->xdmf) xdmf_write(&dump, error);
  free(deck);
  return status;
}

static bool is_due(const Writer *writer, const Schedule *schedule, Moment moment) {
  if (moment.cycle == writer->served_cycle && schedule->file_number > 0) return false;
  return schedule_is_due(schedule, moment);
}

static void write_output(Writer *writer, OutputState *own, const Progress *progress,
                         Occasion occasion, Error *error) {
  const Output *output = own->output;
  char number[40];
  snprintf(number, sizeof number, "%0*lld", output->number_width,
           (long long)own->before.file_number);
  if (occasion == OUTPUTS_DUE) schedule_advance(&own->schedule, progress->moment);
  const char *label = occasion == OUTPUTS_FINAL && output->final_label ? "final" : number;
  char *path = outputs_path(writer->outputs, output, occasion == OUTPUTS_NOW ? "now" : label);
  if (output->type == OUTPUT_HISTORY)
    write_row(writer, own, progress, path, error);
  else
    write_hdf5(writer, own, progress, occasion, path, error);
  free(path);
}

/* Due outputs stop at the first failure, so that no restart file counts it as written. Final and
 * requested ones go on, as they will not be tried again. */
static void write_type(Writer *writer, OutputType type, const Progress *progress, Occasion occasion,
                       Error *error) {
  const Comm *comm = progress->grid->setup.comm;
  FOR_EACH_OUTPUT (own, writer) {
    if (own->output->type != type || (occasion == OUTPUTS_FINAL && !own->output->at_end)) continue;
    if (occasion == OUTPUTS_DUE &&
        (error->status != STATUS_OK || !is_due(writer, &own->schedule, progress->moment)))
      continue;
    perf_enter(comm->perf, STEP_OUTPUT);
    write_output(writer, own, progress, occasion, error);
    world_agree(comm_world(comm), error);
  }
}

/* A numbered restart goes last, to record the others as written. The final one goes first: it
 * matters most if the job is about to be killed. */
Status outputs_write(Writer *writer, const Progress *progress, Occasion occasion, Error *error) {
  const bool final = occasion == OUTPUTS_FINAL;
  FOR_EACH_OUTPUT (own, writer) {
    const Output *output = own->output;
    own->before = own->schedule;
    /* A numbered end file uses up its number, so that a restart does not replace it. */
    if (final && output->at_end && output->type != OUTPUT_HISTORY && !output->final_label)
      schedule_advance(&own->schedule, progress->moment);
  }
  if (occasion != OUTPUTS_NOW) write_type(writer, OUTPUT_HISTORY, progress, occasion, error);
  write_type(writer, final ? OUTPUT_RESTART : OUTPUT_HDF5, progress, occasion, error);
  write_type(writer, final ? OUTPUT_HDF5 : OUTPUT_RESTART, progress, occasion, error);
  if (error->status != STATUS_OK) {
    FOR_EACH_OUTPUT (own, writer) own->schedule = own->before;
  } else if (occasion == OUTPUTS_DUE) {
    writer->served_cycle = progress->moment.cycle;
  }
  return error->status;
}

void outputs_rescue(Writer *writer, const Progress *progress, Error *error) {
  Output output = {.type = OUTPUT_RESTART, .id = "restart", .final_label = true};
  FOR_EACH_OUTPUT (own, writer) {
    if (own->output->type != OUTPUT_RESTART) continue;
    output.id = own->output->id;
    output.format.compression = own->output->format.compression;
  }
  output.format.fields[FIELD_STATE] = true;
  perf_enter(progress->grid->setup.comm->perf, STEP_OUTPUT);

  Error writing = {0};
  char *path = outputs_path(writer->outputs, &output, "final");
  const bool saved = write_hdf5(writer, &(OutputState){.output = &output}, progress, OUTPUTS_FINAL,
                                path, &writing) == STATUS_OK;
  error_append(error, "; %s %s",
               saved ? "the run up to here is saved in" : "no restart file was saved:",
               saved ? path : writing.message);
  free(path);
  write_type(writer, OUTPUT_HISTORY, progress, OUTPUTS_FINAL, error);
}
