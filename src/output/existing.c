#include "output/existing.h"

#include "output/hdf5/files.h"
#include "output/history.h"
#include "physics/mimic/mimic.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

static bool is_plain_file(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

static void refuse(const char *path, const char *owner, Error *error) {
  error_set(error, STATUS_BAD_INPUT,
            "this run's output could overwrite %s, which %s; choose another folder with -d, or "
            "another parthenon/job/problem_id",
            path, owner);
}

static void check_file(const char *path, const MeshSeries *replay, bool is_stand_in, Error *error) {
  char *absolute = realpath(path, NULL);
  for (int i = 0; absolute && i < replay->count; i++)
    if (replay->files[i] && strcmp(absolute, replay->files[i]) == 0)
      refuse(absolute, "it replays", error);
  free(absolute);
  if (is_stand_in && !hdf5_read_identity(path).is_stand_in)
    refuse(path, "is not a stand-in's", error);
}

/* Checks each file that has the output's name with any label. */
static void check_series(const Outputs *outputs, const Output *output, const MeshSeries *replay,
                         bool is_stand_in, Error *error) {
  char *folder = outputs_path(outputs, output, ""), *slash = strrchr(folder, '/');
  const char *name = slash ? slash + 1 : folder;
  const size_t stem = (size_t)(strrchr(name, '.') - name);
  if (slash) *slash = 0;
  DIR *listing = opendir(slash ? folder : ".");
  for (struct dirent *item; listing && error->status == STATUS_OK && (item = readdir(listing));) {
    if (strncmp(item->d_name, name, stem) != 0) continue;
    char *label = alloc_format("%.*s", (int)strcspn(item->d_name + stem, "."), item->d_name + stem);
    char *path = outputs_path(outputs, output, label);
    if (is_plain_file(path)) check_file(path, replay, is_stand_in, error);
    free(path);
    free(label);
  }
  if (listing) closedir(listing);
  free(folder);
}

void existing_check(const Outputs *outputs, const MeshSeries *replay, bool is_stand_in,
                    Error *error) {
  for (size_t i = 0; i < outputs->list.count && (is_stand_in || replay->count > 0); i++) {
    const Output *output = &outputs->list.items[i];
    char *path = outputs_path(outputs, output, "");
    if (output->type != OUTPUT_HISTORY)
      check_series(outputs, output, replay, is_stand_in, error);
    else if (is_stand_in && is_plain_file(path) && history_lacks(path, mimic_package.sum_names[0]))
      refuse(path, "is not a stand-in's", error);
    free(path);
  }
}

static bool holds(FileIdentity file, Moment moment, uint64_t checksum) {
  return file.known && file.moment.cycle == moment.cycle && file.moment.time == moment.time &&
         file.checksum == checksum;
}

static bool has_copy(const char *path, FileIdentity file) {
  bool found = false, exists = true;
  for (int number = 1; exists && !found; number++) {
    char *copy = alloc_format("%s.%d", path, number);
    exists = is_plain_file(copy);
    found = holds(hdf5_read_identity(copy), file.moment, file.checksum);
    free(copy);
  }
  return found;
}

bool existing_must_keep(Writer *writer, const Dump *dump, bool reused) {
  if (!is_plain_file(dump->path)) return false;
  const FileIdentity old = hdf5_read_identity(dump->path);
  if (holds(old, dump->moment, dump->checksum)) return false;
  /* A run that starts anew has passed through an earlier state if it has matched every file. */
  const bool passed = writer->resumed_cycle >= 0 ? old.moment.cycle <= writer->resumed_cycle
                                                 : old.moment.cycle < dump->moment.cycle &&
                                                       old.moment.time < dump->moment.time;
  const bool is_stand_in = dump->state->physics->package == &mimic_package;
  if (reused && old.known && old.is_stand_in == is_stand_in && passed && !writer->met_other_run)
    return false;
  writer->met_other_run |= !reused;
  return !has_copy(dump->path, old);
}
