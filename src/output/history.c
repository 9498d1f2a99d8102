#include "output/history.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void history_sums(const State *state, double sums[MOST_SUMS]) {
  const Field *field = state->field;
  const size_t each = (size_t)block_slabs(&field->shape.fine) * MOST_SUMS;
  const size_t count = (size_t)field->count * each;
  double *partial = NEW(double, count);
  const Physics *physics = state->physics;
  physics->kernels.sums(field_pass(field, &field->all), physics->constants, state->results);
  device_download(field->device, partial, state->results, count * sizeof(double));
  device_sync(field->device);

  /* The extra bits keep the order of ranks out of all but the last place. */
  long double totals[MOST_SUMS] = {0};
  for (int b = 0; b < field->count; b++) {
    double volume = 1;
    for (int d = 0; d < 3; d++)
      volume *= domain_cell_width(state->mesh->domain, field->blocks[b].level, d);
    for (size_t slab = (size_t)b * each; slab < (size_t)(b + 1) * each; slab += MOST_SUMS)
      for (size_t s = 0; physics->package->sum_names[s]; s++)
        totals[s] += volume * partial[slab + s];
  }
  free(partial);
  COLLECTIVE(state->world.perf, MPI_Allreduce(MPI_IN_PLACE, totals, MOST_SUMS, MPI_LONG_DOUBLE,
                                              MPI_SUM, state->world.mpi));
  for (int s = 0; s < MOST_SUMS; s++) sums[s] = (double)totals[s];
}

static void print_header(FILE *file, const char *const *names) {
  fputs("#  History data\n# [1]=time     [2]=dt       [3]=cycle    [4]=nbtotal ", file);
  for (int s = 0; names[s]; s++) fprintf(file, " [%d]=%-8s", s + 5, names[s]);
  fputc('\n', file);
}

static void print_real(FILE *file, const char *format, double value) {
  fputc(' ', file);
  fprintf(file, format, value);
}

void history_append(const State *state, Moment moment, const char *path, const char *format,
                    bool header, Error *error) {
  const char *const *names = state->physics->package->sum_names;
  double sums[MOST_SUMS];
  history_sums(state, sums);
  GrowingFile file;
  if (state->world.rank != 0 || growing_file_open(&file, path, error) != STATUS_OK) return;
  if (header || file.length == 0) print_header(file.stream, names);
  print_real(file.stream, format, moment.time);
  print_real(file.stream, format, moment.dt);
  fprintf(file.stream, " %12lld %12d", (long long)moment.cycle, state->mesh->count);
  for (int s = 0; names[s]; s++) print_real(file.stream, format, sums[s]);
  fputc('\n', file.stream);
  growing_file_close(&file, error);
}

/* The length of the file without the last run's rows after `cycle`, or an unfinished last line. */
static off_t length_up_to(FILE *file, int64_t cycle, bool *has_cycle) {
  char *line = NULL;
  size_t room = 0;
  off_t position = 0, cut = -1;
  for (ssize_t length; (length = getline(&line, &room, file)) > 0; position += length) {
    char *rest = line;
    double column = 0;
    for (int i = 0; i < 3; i++) column = strtod(rest, &rest);
    if (strncmp(line, "#  History", strlen("#  History")) == 0) cut = -1;
    if (cut < 0 && (column > (double)cycle || line[length - 1] != '\n')) cut = position;
    if (cut < 0) *has_cycle = *line != '#' && column == (double)cycle;
  }
  free(line);
  return cut < 0 ? position : cut;
}

bool history_lacks(const char *path, const char *column) {
  FILE *file = fopen(path, "r");
  char *line = NULL;
  bool named = false, lacks = false;
  for (size_t room = 0; file && !lacks && getline(&line, &room, file) > 0;) {
    if (*line == '#') named = strstr(line, column) != NULL;
    lacks = *line != '#' && !named;
  }
  if (file) fclose(file);
  free(line);
  return lacks;
}

static Status cut_and_keep(FILE *file, const char *path, off_t length, const char *backup,
                           Error *error) {
  WholeFile copy;
  TRY(whole_file_open(&copy, backup, error));
  rewind(file);
  for (int byte; (byte = getc(file)) != EOF;) putc(byte, copy.stream);
  TRY(whole_file_close(&copy, error));
  if (ferror(file)) return error_set(error, STATUS_FAILED, "cannot make the copy %s", backup);
  if (truncate(path, length) == 0) return STATUS_OK;
  return error_set(error, STATUS_FAILED, "cannot write %s: %s", path, strerror(errno));
}

bool history_rewind(const char *path, int64_t cycle, Error *error) {
  struct stat info;
  if (stat(path, &info) != 0 || !S_ISREG(info.st_mode)) return false;
  FILE *file = fopen(path, "r");
  if (!file) {
    error_set(error, STATUS_FAILED, "cannot read %s: %s", path, strerror(errno));
    return false;
  }
  bool has_cycle = false;
  const off_t length = length_up_to(file, cycle, &has_cycle);
  char *backup = backup_path(path);
  if (length < info.st_size && cut_and_keep(file, path, length, backup, error) == STATUS_OK)
    fprintf(stderr,
            "stoa: warning: %s runs past the restart file; it is cut back to cycle %lld, and "
            "kept whole as %s\n",
            path, (long long)cycle, backup);
  free(backup);
  fclose(file);
  return !has_cycle;
}
