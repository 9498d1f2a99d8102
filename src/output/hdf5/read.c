/* Each rank opens a file by itself, so that a damaged one cannot leave any waiting. */
#include "output/checksum.h"
#include "output/frozen.h"
#include "output/hdf5/files.h"
#include "output/hdf5/texts.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEREFINE_COUNTS "/Blocks/derefinement_count"
#define FIELD_NAMES "OutputDatasetNames"

enum { MOST_CHECKSUMS = 256 };

/* After the first failure, reads go on harmlessly. */
typedef struct {
  const char *path;
  hid_t file;
  Error *error;
  uint64_t checksums[MOST_CHECKSUMS];
  int checksum_count; /* 0 in a file that has none */
} Reader;

static herr_t find_truncation(unsigned depth, const H5E_error2_t *entry, void *found) {
  (void)depth;
  *(bool *)found |= entry->min_num == H5E_TRUNCATED;
  return 0;
}

/* A lookup that fails is an error, so that damage does not pass for a missing attribute. */
static bool has_attribute(Reader *reader, const char *group, const char *name) {
  htri_t found = H5Lexists(reader->file, group, H5P_DEFAULT);
  if (found > 0) found = H5Aexists_by_name(reader->file, group, name, H5P_DEFAULT);
  if (found < 0) error_set(reader->error, STATUS_BAD_INPUT, "the group /%s is damaged", group);
  return found > 0;
}

/* Closes an attribute that could be `read`, or not. */
static void finish(Reader *reader, const char *group, const char *name, hid_t attribute,
                   bool read) {
  if (!read)
    error_set(reader->error, STATUS_BAD_INPUT, "the attribute /%s/%s is %s", group, name,
              attribute < 0 ? "missing or damaged" : "damaged, or of the wrong size or type");
  H5Aclose(attribute);
}

/* The length of a list in /Info; 0 if it is absent, or after a failure. */
static int list_length(Reader *reader, const char *name, int most) {
  if (!has_attribute(reader, "Info", name)) return 0;
  const hid_t attribute = H5Aopen_by_name(reader->file, "Info", name, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Aget_space(attribute);
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  H5Sclose(space);
  finish(reader, "Info", name, attribute, count >= 0 && count <= most);
  return reader->error->status == STATUS_OK ? (int)count : 0;
}

static void verify(Reader *reader, const char *name, uint64_t checksum) {
  for (int i = 0; i < reader->checksum_count; i++)
    if (reader->checksums[i] == checksum) return;
  if (reader->checksum_count > 0)
    error_set(reader->error, STATUS_BAD_INPUT,
              "%s is damaged or was edited: it does not match /Info/" CHECKSUMS, name);
}

static void verify_words(Reader *reader, const char *name, const void *words, size_t count) {
  verify(reader, name, checksum_words(checksum_text(0, name), words, count));
}

static Status open_file(Reader *reader, const char *path, Error *error) {
  *reader = (Reader){.path = path, .file = H5I_INVALID_HID, .error = error};
  struct stat info;
  if (stat(path, &info) != 0 || access(path, R_OK) != 0)
    return error_set(error, STATUS_BAD_INPUT, "%s", strerror(errno));
  if (!S_ISREG(info.st_mode)) return error_set(error, STATUS_BAD_INPUT, "not a plain file");
  const hid_t properties = library_file_access();
  reader->file = H5Fopen(path, H5F_ACC_RDONLY, properties);
  bool truncated = info.st_size == 0;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_truncation, &truncated);
  H5Pclose(properties);
  if (reader->file >= 0) return STATUS_OK;
  if (truncated)
    return error_set(error, STATUS_BAD_INPUT, "truncated, at %lld bytes", (long long)info.st_size);
  return error_set(error, STATUS_BAD_INPUT, "%s",
                   H5Fis_hdf5(path) > 0 ? "damaged or truncated" : "not an HDF5 file");
}

static void get_numbers(Reader *reader, const char *group, const char *name, hid_t type, int count,
                        void *values) {
  const hid_t attribute = H5Aopen_by_name(reader->file, group, name, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Aget_space(attribute);
  finish(reader, group, name, attribute,
         H5Sget_simple_extent_npoints(space) == count && H5Aread(attribute, type, values) >= 0);
  H5Sclose(space);
  verify_words(reader, name, values, (size_t)count);
}

static void get_checksums(Reader *reader) {
  const int count = list_length(reader, CHECKSUMS, MOST_CHECKSUMS);
  if (count > 0)
    get_numbers(reader, "Info", CHECKSUMS, H5T_NATIVE_UINT64, count, reader->checksums);
  reader->checksum_count = count;
}

static void get_ints(Reader *reader, const char *name, int count, int64_t *values) {
  get_numbers(reader, "Info", name, H5T_NATIVE_INT64, count, values);
}

static void get_reals(Reader *reader, const char *name, int count, void *values) {
  get_numbers(reader, "Info", name, H5T_NATIVE_DOUBLE, count, values);
}

/* The caller frees the texts. */
static void get_texts(Reader *reader, const char *group, const char *name, int count,
                      char **texts) {
  const hid_t attribute = H5Aopen_by_name(reader->file, group, name, H5P_DEFAULT, H5P_DEFAULT);
  finish(reader, group, name, attribute, texts_read(reader->path, attribute, count, texts));
  uint64_t sum = checksum_text(0, name);
  for (int i = 0; i < count; i++) sum = checksum_text(sum, texts[i]);
  verify(reader, strcmp(group, "Input") == 0 ? "its deck" : name, sum);
}

static void get_boundaries(Reader *reader, SnapshotHeader *header) {
  char *names[6];
  get_texts(reader, "Info", "BoundaryConditions", 6, names);
  for (int i = 0; i < 6; i++) {
    header->boundary[i / 2][i % 2] = BOUNDARY_OUTFLOW;
    boundary_from_name(names[i], &header->boundary[i / 2][i % 2]);
    free(names[i]);
  }
}

typedef struct {
  int dimensions; /* negative if there is no such dataset */
  hsize_t shape[H5S_MAX_RANK];
  size_t value_bytes;
  bool written;
} Dataset;

static Dataset describe(const Reader *reader, const char *name) {
  const hid_t id = H5Dopen2(reader->file, name, H5P_DEFAULT);
  const hid_t space = H5Dget_space(id), type = H5Dget_type(id);
  Dataset dataset = {.value_bytes = H5Tget_size(type), .written = H5Dget_storage_size(id) > 0};
  dataset.dimensions = H5Sget_simple_extent_dims(space, dataset.shape, NULL);
  H5Tclose(type);
  H5Sclose(space);
  H5Dclose(id);
  return dataset;
}

static void require_cartesian(Reader *reader) {
  char *name = NULL;
  get_texts(reader, "Info", "Coordinates", 1, &name);
  if (strcmp(name, "UniformCartesian") != 0)
    error_set(reader->error, STATUS_BAD_INPUT, "its Coordinates are not UniformCartesian");
  free(name);
}

static void get_restart_header(Reader *reader, SnapshotHeader *header) {
  for (int p = 1; packages[p]; p++)
    if (H5Lexists(reader->file, packages[p]->field_names[FIELD_STATE], H5P_DEFAULT) > 0)
      header->package = p;
  const char *name = packages[header->package]->field_names[FIELD_STATE];
  const Dataset state = describe(reader, name);
  for (int i = 0; i < 5; i++) header->state_shape[i] = (int64_t)state.shape[i];
  if (state.dimensions != 5 || !state.written)
    error_set(reader->error, STATUS_BAD_INPUT,
              "damaged, or not a restart file of Stoa, AthenaPK or VIBE: it has no /%s of five "
              "dimensions",
              name);
  header->real_bytes = (int64_t)state.value_bytes;
  require_cartesian(reader);
  get_reals(reader, "dt", 1, &header->moment.dt);
  get_ints(reader, "NBNew", 1, &header->created);
  get_ints(reader, "NBDel", 1, &header->destroyed);
  if (header->stoa_version == 0) return;
  if (has_attribute(reader, "Info", FROZEN_GHOSTS))
    get_ints(reader, FROZEN_GHOSTS, 1, &header->has_frozen_ghosts);
  Bookmark *mark = &header->bookmark;
  get_reals(reader, "StoaUnclippedDt", 1, &mark->unclipped_dt);
  get_ints(reader, "StoaShortSteps", 1, &mark->short_steps);
  get_ints(reader, "StoaLongSteps", 1, &mark->long_steps);
  get_ints(reader, "StoaReplayTarget", 1, &mark->replay_target);
  get_ints(reader, "StoaReplayWaited", 1, &mark->replay_waited);
  get_ints(reader, "StoaOutputsPending", 1, &mark->outputs_pending);
  mark->rebuild_pending = has_attribute(reader, "Info", "StoaRebuildPending");
}

/* Fills in the header and the domain, and checks them. */
static Status get_header(Reader *reader, SnapshotUse use, Snapshot *snapshot) {
  SnapshotHeader *header = &snapshot->header;
  if (has_attribute(reader, "Info", "StoaFormatVersion"))
    get_ints(reader, "StoaFormatVersion", 1, &header->stoa_version);
  if (has_attribute(reader, "Info", "OutputFormatVersion"))
    get_ints(reader, "OutputFormatVersion", 1, &header->parthenon_version);
  else if (header->stoa_version <= STOA_FORMAT_VERSION)
    error_set(reader->error, STATUS_BAD_INPUT,
              "an HDF5 file, but not a Parthenon one: it has no /Info/OutputFormatVersion");
  TRY(snapshot_check_versions(header, reader->error));
  get_checksums(reader); /* only now, as a later format may have others */
  get_ints(reader, "NumDims", 1, &header->ndim);
  get_ints(reader, "NumMeshBlocks", 1, &header->blocks);
  get_ints(reader, "NGhost", 1, &header->nghost);
  get_ints(reader, "IncludesGhost", 1, &header->includes_ghost);
  get_ints(reader, "RootGridSize", 3, header->root_cells);
  get_ints(reader, "MeshBlockSize", 3, header->block_cells);
  get_reals(reader, "RootGridDomain", 9, header->extent);
  get_boundaries(reader, header);
  get_reals(reader, "Time", 1, &header->moment.time);
  get_ints(reader, "NCycle", 1, &header->moment.cycle);
  if (use == FOR_RESTART) get_restart_header(reader, header);
  TRY(reader->error->status);
  return snapshot_check(header, use, &snapshot->domain, reader->error);
}

/* Reads a box of a dataset into the middle of `values`, an array of the shape `room`. */
static void get_box(Reader *reader, const char *name, hid_t type, int dimensions,
                    const hsize_t *start, const hsize_t *shape, const hsize_t *room, void *values) {
  hsize_t margin[5];
  for (int i = 0; i < dimensions; i++) margin[i] = (room[i] - shape[i]) / 2;
  const hid_t dataset = H5Dopen2(reader->file, name, H5P_DEFAULT);
  const hid_t memory = H5Screate_simple(dimensions, room, NULL), file = H5Dget_space(dataset);
  H5Sselect_hyperslab(memory, H5S_SELECT_SET, margin, NULL, shape, NULL);
  if (H5Sget_simple_extent_ndims(file) != dimensions ||
      H5Sselect_hyperslab(file, H5S_SELECT_SET, start, NULL, shape, NULL) < 0 ||
      H5Dread(dataset, type, memory, file, H5P_DEFAULT, values) < 0)
    error_set(reader->error, STATUS_BAD_INPUT, "the dataset %s is damaged", name);
  H5Sclose(file);
  H5Sclose(memory);
  H5Dclose(dataset);
}

/* Some rows of a table of integers, which the caller frees; NULL if its shape is wrong. A `width`
 * of 0 means a table of one dimension. */
static int64_t *get_rows(Reader *reader, const char *name, int64_t blocks, int width, int first,
                         int count) {
  const int dimensions = width > 0 ? 2 : 1;
  const Dataset table = describe(reader, name);
  if (table.dimensions != dimensions || !table.written || table.shape[0] != (hsize_t)blocks ||
      table.shape[1] != (hsize_t)width) {
    error_set(reader->error, STATUS_BAD_INPUT,
              "the dataset %s is missing or damaged, or does not match NumMeshBlocks", name);
    return NULL;
  }
  int64_t *rows = NEW(int64_t, (size_t)count * (size_t)GREATER(width, 1));
  const hsize_t start[] = {(hsize_t)first, 0}, shape[] = {(hsize_t)count, (hsize_t)width};
  get_box(reader, name, H5T_NATIVE_INT64, dimensions, start, shape, shape, rows);
  return rows;
}

static int64_t *get_table(Reader *reader, const char *name, int blocks, int width) {
  int64_t *rows = get_rows(reader, name, blocks, width, 0, blocks);
  if (rows) verify_words(reader, name, rows, (size_t)blocks * (size_t)GREATER(width, 1));
  return rows;
}

static double get_output_param(Reader *reader, const char *owner, const char *key) {
  char *name = alloc_format("Outputs/%s/%s", owner, key);
  double value = 0;
  if (has_attribute(reader, "Params", name))
    get_numbers(reader, "Params", name, H5T_NATIVE_DOUBLE, 1, &value);
  free(name);
  return value;
}

/* The state of <parthenon/outputN> is under Outputs/N/ in /Params, or under Outputs/outputN/. */
static void get_last_outputs(Reader *reader, const char *deck, LastOutputs *outputs) {
  for (const char *at = deck; (at = strstr(at, "<parthenon/output")); at++) {
    LastOutput last = {0};
    sscanf(at, "<%47[^>]", last.block);
    const char *owner = last.block + strlen("parthenon/");
    if (get_output_param(reader, owner, "file_number") <= 0) owner += strlen("output");
    last.file_number = get_output_param(reader, owner, "file_number");
    last.time = get_output_param(reader, owner, "last_time");
    last.cycle = get_output_param(reader, owner, "last_n");
    if (last.file_number > 0) ARRAY_PUSH(outputs, last);
  }
}

Status hdf5_read_snapshot(const char *path, SnapshotUse use, Snapshot *snapshot, Error *error) {
  Reader reader;
  TRY(open_file(&reader, path, error));
  if (get_header(&reader, use, snapshot) == STATUS_OK) {
    const int blocks = (int)snapshot->header.blocks;
    int64_t *levels = get_table(&reader, "/Levels", blocks, 0);
    int64_t *indices = get_table(&reader, "/LogicalLocations", blocks, 3);
    if (error->status == STATUS_OK) snapshot_set_mesh(snapshot, levels, indices, error);
    free(levels);
    free(indices);
    if (use == FOR_RESTART) get_texts(&reader, "Input", "File", 1, &snapshot->deck);
    if (snapshot->deck) get_last_outputs(&reader, snapshot->deck, &snapshot->last_outputs);
  }
  if (snapshot->deck && strlen(snapshot->deck) > DECK_MAX_BYTES)
    error_set(error, STATUS_BAD_INPUT, "its deck is over %d bytes", DECK_MAX_BYTES);
  H5Fclose(reader.file);
  return error->status;
}

/* A field's shape is the blocks, any axes of components, then z, y and x. Those of faces, edges and
 * nodes have one more than the cells, fine ones twice as many, and those off the mesh are small. */
static int values_per_cell(Reader *reader, const SnapshotHeader *header, const char *name) {
  const Dataset field = describe(reader, name);
  const int dimensions = field.dimensions;
  if (dimensions < 0)
    error_set(reader->error, STATUS_BAD_INPUT, "the dataset /%s is missing or damaged", name);
  double count = dimensions >= 4;
  for (int axis = 1; axis < dimensions; axis++) {
    const int d = dimensions - 1 - axis;
    const hsize_t cells = d < 3 ? (hsize_t)header->block_cells[d] : 1;
    const hsize_t factor = d < 3 && d >= header->ndim ? 1 : field.shape[axis] / cells;
    count *= (double)factor;
  }
  return (int)LESSER(count, INT32_MAX);
}

Status hdf5_read_fields(const char *path, FileFields *fields, Error *error) {
  Reader reader;
  TRY(open_file(&reader, path, error));
  Snapshot file = {0};
  const bool sound = get_header(&reader, FOR_REPLAY, &file) == STATUS_OK;
  const int count = sound ? list_length(&reader, FIELD_NAMES, MOST_FIELDS) : 0;
  char **names = NEW(char *, count);
  if (count > 0) get_texts(&reader, "Info", FIELD_NAMES, count, names);
  for (int i = 0; i < count; i++) {
    const int values = values_per_cell(&reader, &file.header, names[i]);
    if (values > 0) fields->components[fields->count++] = values;
    char *before = fields->list;
    fields->list =
        alloc_format("%s%s%s (%d)", before ? before : "", before ? ", " : "", names[i], values);
    free(before);
    free(names[i]);
  }
  free((void *)names);
  H5Fclose(reader.file);
  return error->status;
}

static void get_counters(Reader *reader, const SnapshotHeader *header, const State *state) {
  /* Older Parthenon has none, and they start from 0. */
  if (header->stoa_version == 0 && H5Lexists(reader->file, DEREFINE_COUNTS, H5P_DEFAULT) <= 0)
    return;
  const int first = placement_gid(&state->placement, 0);
  const int last = placement_gid(&state->placement, state->field->count - 1);
  int64_t *counters = get_rows(reader, DEREFINE_COUNTS, header->blocks, 1, first, last - first + 1);
  for (int b = 0; counters && b < state->field->count; b++) {
    const int gid = placement_gid(&state->placement, b);
    const int64_t counter = counters[gid - first];
    if (counter < 0 || counter > INT32_MAX)
      error_set(reader->error, STATUS_BAD_INPUT, "block %d has a derefinement count of %lld", gid,
                (long long)counter);
    state->amr[b].derefine_count = (int)counter;
  }
  free(counters);
}

/* With frozen ghosts, each block is read whole from their dataset, and its interior laid over. */
static void get_cells(Reader *reader, const SnapshotHeader *header, const State *state) {
  char *name = alloc_format("/%s", state->physics->package->field_names[FIELD_STATE]);
  const bool frozen = frozen_can_restore(header, state);
  Field *field = state->field;
  const Layout *layout = &field->shape.fine;
  hsize_t start[5] = {0}, shape[5] = {0, (hsize_t)layout->nvar}, room[5] = {0, shape[1]};
  for (int d = 0; d < 3; d++) {
    start[4 - d] = (hsize_t)(header->block_cells[d] - layout->cells[d]) / 2;
    shape[4 - d] = (hsize_t)layout->cells[d];
    room[4 - d] = shape[4 - d] + (frozen ? 2 * layout->ghosts[d] : 0);
  }
  const size_t length = room[1] * room[2] * room[3] * room[4];
  const int batch = (int)GREATER(1, HDF5_BATCH_BYTES / sizeof(double) / length);
  double *values = NEW(double, length *(size_t)LESSER(batch, field->count));
  for (int first = 0, count = 0; first < field->count && reader->error->status == STATUS_OK;
       first += count) {
    count = placement_run(&state->placement, first, LESSER(batch, field->count - first));
    start[0] = (hsize_t)placement_gid(&state->placement, first);
    shape[0] = room[0] = (hsize_t)count;
    if (frozen)
      get_box(reader, "/" FROZEN_GHOSTS, H5T_NATIVE_DOUBLE, 5, (hsize_t[5]){start[0]}, room, room,
              values);
    get_box(reader, name, H5T_NATIVE_DOUBLE, 5, start, shape, room, values);
    for (int b = 0; b < count; b++)
      field_write(field, first + b, frozen, values + (size_t)b * length);
    perf_progress(state->world.perf);
  }
  free(values);
  free(name);
}

Status hdf5_read_cells(const char *path, const SnapshotHeader *header, const State *state,
                       Error *error) {
  Reader reader = {0};
  if (state->field->count > 0 && open_file(&reader, path, error) == STATUS_OK) {
    get_checksums(&reader);
    /* The name may since have been given to a later file. */
    double time = header->moment.time;
    get_reals(&reader, "Time", 1, &time);
    if (time != header->moment.time)
      error_set(error, STATUS_BAD_INPUT, "it changed while it was being read");
    get_counters(&reader, header, state);
    get_cells(&reader, header, state);
    H5Fclose(reader.file);
  }
  TRY(world_agree(state->world, error));
  char *name =
      alloc_format("/%s or " DEREFINE_COUNTS, state->physics->package->field_names[FIELD_STATE]);
  verify(&reader, name, checksum_blocks(state, &(DumpFormat){.fields[FIELD_STATE] = true}));
  free(name);
  if (frozen_can_restore(header, state)) verify(&reader, "/" FROZEN_GHOSTS, frozen_checksum(state));
  return error->status;
}

FileIdentity hdf5_read_identity(const char *path) {
  Error error = {0};
  Reader reader;
  FileIdentity file = {0};
  if (open_file(&reader, path, &error) != STATUS_OK) return file;
  get_checksums(&reader);
  get_ints(&reader, "NCycle", 1, &file.moment.cycle);
  get_reals(&reader, "Time", 1, &file.moment.time);
  /* See put_checksums(). */
  const int blocks = reader.checksum_count - 1 - has_attribute(&reader, "Info", FROZEN_GHOSTS);
  file.is_stand_in = has_attribute(&reader, "Params", "mimic/variables");
  file.known = blocks >= 0 && error.status == STATUS_OK;
  if (file.known) file.checksum = reader.checksums[blocks];
  H5Fclose(reader.file);
  return file;
}
