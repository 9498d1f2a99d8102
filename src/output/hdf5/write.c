/* The datasets of an HDF5 file. Each has a row for each block, and is written in batches. */
#include "output/frozen.h"
#include "output/hdf5/attributes.h"
#include "output/hdf5/files.h"

#include <math.h>
#include <string.h>

#ifndef H5_HAVE_PARALLEL
#error "Stoa needs a parallel HDF5"
#endif

enum { MOST_SCATTERED_ROWS = 256 };  /* in one selection, whose cost grows as their square */
enum { CHUNK_OVERHEAD_BYTES = 192 }; /* its place in a half-full index, and deflate's frame */
enum { FEW_CHUNKS = 1 << 14, MOST_CHUNK_BYTES = 1 << 20 }; /* the second is a reader's cache */

typedef enum { CORNER, INDEX, LEVEL, IDENTITY, COUNTER, FACES, CENTERS, CELLS, FROZEN } Content;

typedef struct {
  const char *name;
  Content content;
  hid_t type;
  int dimensions; /* the one for the blocks included */
  int row[4];
  int which; /* a direction or a field */
} Table;

static void read_field(const Dump *dump, FieldKind field, int block, double *row) {
  const Physics *physics = dump->state->physics;
  const size_t cells = (size_t)dump_cells(dump, 0) * dump_cells(dump, 1) * dump_cells(dump, 2);
  double *values = field == FIELD_STATE ? row : NEW(double, cells *(size_t)physics->nvar);
  field_read(dump->state->field, block, dump->format.ghosts, values);
  if (field == FIELD_STATE) return;
  physics->package->derive(physics, (ptrdiff_t)cells, values);
  memcpy(row, values, cells * (size_t)physics->derived_components * sizeof *row);
  free(values);
}

/* Rows are made as doubles, which hold every integer here exactly, and HDF5 converts them. */
static void fill_row(const Dump *dump, const Table *table, int block, double *row) {
  const State *state = dump->state;
  const int which = table->which;
  if (table->content == FROZEN) frozen_read(state, block, row);
  if (table->content == CELLS) read_field(dump, which, block, row);
  if (table->content == FROZEN || table->content == CELLS) return;
  const Domain *domain = state->mesh->domain;
  const Location at = state_location(state, block);
  const BlockGeometry geometry = domain_block_geometry(domain, at);
  const int identity[] = {domain->root_level + at.level, placement_gid(&state->placement, block),
                          block, (domain->nghost + 1) / 2 + 1, 0};
  const double first =
      (dump->format.ghosts ? 0 : geometry.ghosts[which]) + (table->content == CENTERS ? 0.5 : 0);
  for (int i = 0; i < table->row[0]; i++) {
    switch (table->content) {
    case CORNER: row[i] = geometry.origin[i]; break;
    case INDEX: row[i] = at.index[i]; break;
    case LEVEL: row[i] = at.level; break;
    case IDENTITY: row[i] = identity[i]; break;
    case COUNTER: row[i] = state->amr[block].derefine_count; break;
    default: row[i] = geometry.origin[which] + (first + i) * geometry.width[which]; break;
    }
  }
}

static size_t row_length(const Table *table) {
  size_t length = 1;
  for (int i = 1; i < table->dimensions; i++) length *= (size_t)table->row[i - 1];
  return length;
}

static void shape_of(const Table *table, int blocks, hsize_t shape[5]) {
  shape[0] = (hsize_t)blocks;
  for (int i = 1; i < table->dimensions; i++) shape[i] = (hsize_t)table->row[i - 1];
}

static bool is_compressed(const Draft *draft, const Table *table) {
  return table->dimensions >= 4 && draft->dump->format.compression > 0;
}

static int components(const Table *table) { return table->dimensions == 5 ? table->row[0] : 1; }

static double row_bytes(const Table *table) {
  return (double)row_length(table) * (double)H5Tget_size(table->type);
}

/* HDF5 has every rank allocate and index every chunk. So a chunk, which is one component of one
 * block as in Parthenon, takes in more blocks where that keeps the chunks few. Scattered blocks
 * would have each batch write such chunks again. */
static int blocks_per_chunk(const Table *table, const Placement *placement) {
  if (!placement_is_runs(placement)) return 1;
  const int blocks = placement->blocks;
  const double wanted = ceil((double)blocks * components(table) / FEW_CHUNKS);
  const double fitting = floor(MOST_CHUNK_BYTES / (row_bytes(table) / components(table)));
  return (int)fmax(1, fmin(blocks, fmin(wanted, fitting)));
}

static hid_t create_dataset(Draft *draft, const Table *table) {
  hsize_t shape[5];
  shape_of(table, draft->dump->state->mesh->count, shape);
  const hid_t space = H5Screate_simple(table->dimensions, shape, NULL);
  const hid_t link = H5Pcreate(H5P_LINK_CREATE), properties = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_create_intermediate_group(link, 1);
  H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
  if (is_compressed(draft, table)) {
    shape[table->dimensions - 4] = 1;
    shape[0] = (hsize_t)blocks_per_chunk(table, &draft->dump->state->placement);
    H5Pset_chunk(properties, table->dimensions, shape);
    H5Pset_deflate(properties, (unsigned)draft->dump->format.compression);
  }
  const hid_t dataset = draft_check(draft, H5Dcreate2(draft->file, table->name, table->type, space,
                                                      link, properties, H5P_DEFAULT));
  if (table->content == CELLS) attributes_mark_cell_field(draft, dataset);
  H5Pclose(properties);
  H5Pclose(link);
  H5Sclose(space);
  return dataset;
}

static void select_rows(hid_t space, const Table *table, const Placement *placement, int first,
                        int count) {
  H5Sselect_none(space);
  for (int b = first, run = 0; b < first + count; b += run) {
    run = placement_run(placement, b, first + count - b);
    hsize_t start[5] = {(hsize_t)placement_gid(placement, b)}, shape[5];
    shape_of(table, run, shape);
    H5Sselect_hyperslab(space, b == first ? H5S_SELECT_SET : H5S_SELECT_OR, start, NULL, shape,
                        NULL);
  }
}

/* Writes `count` local blocks from `first` on. A rank with none must still take part. */
static void write_batch(Draft *draft, const Table *table, hid_t dataset, int first, int count) {
  const size_t length = row_length(table);
  double *rows = NEW(double, length *(size_t)count);
  for (int b = 0; b < count; b++)
    fill_row(draft->dump, table, first + b, rows + (size_t)b * length);
  /* HDF5 would give up collective I/O if it had to convert during the write. */
  draft_check(draft, H5Tconvert(H5T_NATIVE_DOUBLE, table->type, length * (size_t)count, rows, NULL,
                                H5P_DEFAULT));
  hsize_t shape[5];
  shape_of(table, GREATER(count, 1), shape);
  const hid_t memory = H5Screate_simple(table->dimensions, shape, NULL);
  const hid_t file = H5Dget_space(dataset);
  if (count == 0) H5Sselect_none(memory);
  select_rows(file, table, &draft->dump->state->placement, first, count);
  draft_check(draft, H5Dwrite(dataset, table->type, memory, file, draft->transfer, rows));
  H5Sclose(file);
  H5Sclose(memory);
  free(rows);
}

static Status write_table(Draft *draft, const Table *table) {
  const State *state = draft->dump->state;
  const Placement *placement = &state->placement;
  const int most = placement_fullest(placement).count;
  const int fit = (int)GREATER(1, HDF5_BATCH_BYTES / sizeof(double) / row_length(table));
  const int batch = placement_is_runs(placement) ? fit : LESSER(fit, MOST_SCATTERED_ROWS);
  /* Compressed rows take their space as they come, and at worst are a little larger. */
  const bool compressed = is_compressed(draft, table);
  const int chunk = blocks_per_chunk(table, placement);
  const double bytes = row_bytes(table);
  const double overhead = (double)CHUNK_OVERHEAD_BYTES * components(table) / chunk + 0.005 * bytes;
  TRY(draft_reserve(draft, placement->blocks * (compressed ? overhead : bytes)));

  const hid_t dataset = create_dataset(draft, table);
  Status status = STATUS_OK;
  for (int first = 0; first < most && status == STATUS_OK; first += batch) {
    /* The chunks at a batch's two ends are written whole. */
    const double reach = LESSER(batch, most - first) + 2.0 * (chunk - 1);
    const double rows = fmin(placement->blocks, placement->ranks * reach);
    if (compressed || first > 0)
      status = draft_reserve(draft, compressed ? rows * (bytes + overhead) : 0);
    const int count = GREATER(0, LESSER(batch, state->field->count - first));
    if (status == STATUS_OK) write_batch(draft, table, dataset, first, count);
  }
  draft_check(draft, H5Dclose(dataset));
  return status;
}

static Status write_field(Draft *draft, FieldKind field, const int n[3]) {
  const Physics *physics = draft->dump->state->physics;
  const char *name = physics->package->field_names[field];
  const hid_t type = draft->dump->format.single_precision ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const int components = physics_components(physics, field);
  if (dump_is_scalar(draft->dump, field))
    return write_table(draft, &(Table){name, CELLS, type, 4, {n[2], n[1], n[0]}, field});
  return write_table(draft, &(Table){name, CELLS, type, 5, {components, n[2], n[1], n[0]}, field});
}

static Status write_tables(Draft *draft) {
  const Dump *dump = draft->dump;
  const Layout *layout = &dump->state->field->shape.fine;
  const int n[3] = {dump_cells(dump, 0), dump_cells(dump, 1), dump_cells(dump, 2)};
  const hid_t real = H5T_NATIVE_DOUBLE, int32 = H5T_NATIVE_INT32, int64 = H5T_NATIVE_INT64;
  const Table tables[] = {{"Blocks/xmin", CORNER, real, 2, {layout->ndim}, 0},
                          {"Blocks/loc.lx123", INDEX, int64, 2, {3}, 0},
                          {"Blocks/loc.level-gid-lid-cnghost-gflag", IDENTITY, int32, 2, {5}, 0},
                          {"Blocks/derefinement_count", COUNTER, int32, 2, {1}, 0},
                          {"Locations/x", FACES, real, 2, {n[0] + 1}, 0},
                          {"Locations/y", FACES, real, 2, {n[1] + 1}, 1},
                          {"Locations/z", FACES, real, 2, {n[2] + 1}, 2},
                          {"VolumeLocations/x", CENTERS, real, 2, {n[0]}, 0},
                          {"VolumeLocations/y", CENTERS, real, 2, {n[1]}, 1},
                          {"VolumeLocations/z", CENTERS, real, 2, {n[2]}, 2},
                          {"Levels", LEVEL, int64, 1, {1}, 0},
                          {"LogicalLocations", INDEX, int64, 2, {3}, 0}};
  for (size_t i = 0; i < COUNT_OF(tables); i++) TRY(write_table(draft, &tables[i]));
  for (FieldKind field = 0; field < FIELD_KINDS; field++)
    if (dump->format.fields[field]) TRY(write_field(draft, field, n));
  Table frozen = {FROZEN_GHOSTS, FROZEN, real, 5, {layout->nvar}, 0};
  for (int d = 0; d < 3; d++) frozen.row[3 - d] = layout->cells[d] + 2 * layout->ghosts[d];
  return dump->frozen_ghosts ? write_table(draft, &frozen) : STATUS_OK;
}

bool hdf5_is_available(void) { return true; }

Status hdf5_write(const Dump *dump, Error *error) {
  Draft draft;
  if (draft_open(&draft, dump) == STATUS_OK && attributes_write(&draft) == STATUS_OK)
    write_tables(&draft);
  return draft_close(&draft, error);
}
