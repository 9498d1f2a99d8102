#include "output/hdf5/attributes.h"

#include "base/clock.h"
#include "output/checksum.h"
#include "output/frozen.h"

#include <string.h>

typedef ARRAY(uint64_t) Checksums;

/* The group or dataset that attributes are being added to. */
typedef struct {
  Draft *draft;
  hid_t id;
  Checksums *checksums; /* NULL for attributes that Stoa does not read */
} Owner;

/* As in Parthenon, a list of one is a scalar, and an empty one is left out. */
static void put(Owner owner, const char *name, hid_t type, int count, const void *values) {
  if (count == 0) return;
  const hsize_t size = (hsize_t)count;
  const hid_t space = count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &size, NULL);
  const hid_t attribute = H5Acreate2(owner.id, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t given = type == H5T_NATIVE_INT32 ? H5T_NATIVE_INT64 : type;
  draft_check(owner.draft, H5Awrite(attribute, given, values));
  draft_check(owner.draft, H5Aclose(attribute));
  H5Sclose(space);
}

/* Integers are given in 64 bits, whatever their type in the file. */
static void put_numbers(Owner owner, const char *name, hid_t type, int count, const void *values) {
  put(owner, name, type, count, values);
  const uint64_t sum = checksum_words(checksum_text(0, name), values, (size_t)count);
  if (owner.checksums) ARRAY_PUSH(owner.checksums, sum);
}

static void put_real(Owner owner, const char *name, double value) {
  put_numbers(owner, name, H5T_NATIVE_DOUBLE, 1, &value);
}

/* In 32 bits, unless it needs more. */
static void put_int(Owner owner, const char *name, int64_t value) {
  put_numbers(owner, name, value > INT32_MAX ? H5T_NATIVE_INT64 : H5T_NATIVE_INT32, 1, &value);
}

static void put_texts(Owner owner, const char *name, int count, const char *const *texts) {
  const hid_t type = library_text_type();
  put(owner, name, type, count, texts);
  H5Tclose(type);
  uint64_t sum = checksum_text(0, name);
  for (int i = 0; i < count; i++) sum = checksum_text(sum, texts[i]);
  if (owner.checksums) ARRAY_PUSH(owner.checksums, sum);
}

static void put_text(Owner owner, const char *name, const char *text) {
  put_texts(owner, name, 1, &text);
}

static void put_domain(Owner info, const Dump *dump) {
  const Domain *domain = dump->state->mesh->domain;
  int64_t block_cells[3], root_cells[3];
  double extent[3][3];
  const char *boundaries[6];
  for (int d = 0; d < 3; d++) {
    block_cells[d] = dump_cells(dump, d);
    root_cells[d] = (int64_t)domain->root_blocks[d] * domain->block_cells[d];
    memcpy(extent[d], (double[]){domain->min[d], domain->max[d], 1}, sizeof extent[d]);
    for (int side = 0; side < 2; side++)
      boundaries[2 * d + side] = boundary_name(domain->boundary[d][side]);
  }
  put_int(info, "NumDims", domain->ndim);
  put_int(info, "NGhost", domain->nghost);
  put_int(info, "IncludesGhost", dump->format.ghosts);
  put_text(info, "Coordinates", "UniformCartesian");
  put_int(info, "RootLevel", domain->root_level);
  put_int(info, "Refine", domain->refinement == REFINEMENT_ADAPTIVE);
  put_int(info, "Multilevel", domain->refinement != REFINEMENT_NONE);
  put_numbers(info, "MeshBlockSize", H5T_NATIVE_INT32, 3, block_cells);
  put_numbers(info, "RootGridSize", H5T_NATIVE_INT32, 3, root_cells);
  put_numbers(info, "RootGridDomain", H5T_NATIVE_DOUBLE, 9, extent);
  put_texts(info, "BoundaryConditions", 6, boundaries);
}

/* What rank 0 finds out for all: its clock, and whatever takes a pass over the whole mesh. */
typedef struct {
  double wall_time;
  int finest_level;
  uint64_t levels_checksum, indices_checksum; /* sequential, so one rank must compute them */
} RootFacts;

static RootFacts root_facts(const Mesh *mesh, World world) {
  RootFacts facts = {.wall_time = wall_clock() - world.perf->started,
                     .levels_checksum = checksum_text(0, "/Levels"),
                     .indices_checksum = checksum_text(0, "/LogicalLocations")};
  for (int gid = 0; world.rank == 0 && gid < mesh->count; gid++) {
    const Location at = mesh_location(mesh, gid);
    const int64_t indices[] = {at.index[0], at.index[1], at.index[2]};
    facts.finest_level = GREATER(facts.finest_level, at.level);
    facts.levels_checksum = checksum_words(facts.levels_checksum, &(int64_t){at.level}, 1);
    facts.indices_checksum = checksum_words(facts.indices_checksum, indices, 3);
  }
  COLLECTIVE(world.perf, MPI_Bcast(&facts, sizeof facts, MPI_BYTE, 0, world.mpi));
  return facts;
}

static void put_mesh(Owner info, const State *state, int finest_level) {
  put_int(info, "NumMeshBlocks", state->mesh->count);
  put_int(info, "MaxLevel", finest_level);
  put_int(info, "NBNew", state->created);
  put_int(info, "NBDel", state->destroyed);
  /* HDF5 wants all of an attribute from every rank. */
  int64_t *shares = NEW(int64_t, state->world.ranks);
  for (int rank = 0; rank < state->world.ranks; rank++)
    shares[rank] = placement_of(&state->placement, rank).count;
  put(info, "BlocksPerPE", H5T_NATIVE_INT32, state->world.ranks, shares);
  free(shares);
}

static void put_field_names(Owner info, const Dump *dump) {
  const Package *package = dump->state->physics->package;
  const int nvar = dump->state->physics->nvar;
  const char *names[FIELD_KINDS];
  uint64_t sizes[FIELD_KINDS];
  char **components = NEW(char *, FIELD_KINDS *nvar);
  int count = 0, total = 0;
  for (FieldKind field = 0; field < FIELD_KINDS; field++) {
    if (!dump->format.fields[field]) continue;
    const int size = physics_components(dump->state->physics, field);
    for (int v = 0; v < size; v++) components[total++] = package->component_name(field, v);
    names[count] = package->field_names[field];
    sizes[count++] = (uint64_t)size;
  }
  put_texts(info, "OutputDatasetNames", count, names);
  put(info, "NumComponents", H5T_NATIVE_UINT64, count, sizes);
  put_texts(info, "ComponentNames", total, (const char *const *)components);
  for (int i = 0; i < total; i++) free(components[i]);
  free((void *)components);
}

/* Adds those of the datasets to those of the attributes so far. hdf5_read_identity() relies on the
 * order. */
static void put_checksums(Owner info, const Dump *dump, const RootFacts *facts) {
  ARRAY_PUSH(info.checksums, facts->levels_checksum);
  ARRAY_PUSH(info.checksums, facts->indices_checksum);
  ARRAY_PUSH(info.checksums, dump->checksum);
  if (dump->frozen_ghosts) ARRAY_PUSH(info.checksums, dump->frozen_checksum);
  put(info, CHECKSUMS, H5T_NATIVE_UINT64, (int)info.checksums->count, info.checksums->items);
}

static void put_info(Owner info, const Dump *dump) {
  const RootFacts facts = root_facts(dump->state->mesh, info.draft->world);
  put_int(info, "OutputFormatVersion", PARTHENON_FORMAT_VERSION);
  put_real(info, "Time", dump->moment.time);
  put_real(info, "dt", dump->moment.dt);
  put_int(info, "NCycle", dump->moment.cycle);
  put_real(info, "WallTime", facts.wall_time);
  put_domain(info, dump);
  put_mesh(info, dump->state, facts.finest_level);
  put_field_names(info, dump);

  const Bookmark *mark = &dump->bookmark;
  put_int(info, "StoaFormatVersion", STOA_FORMAT_VERSION);
  put_real(info, "StoaUnclippedDt", mark->unclipped_dt);
  put_int(info, "StoaShortSteps", mark->short_steps);
  put_int(info, "StoaLongSteps", mark->long_steps);
  put_int(info, "StoaReplayTarget", mark->replay_target);
  put_int(info, "StoaReplayWaited", mark->replay_waited);
  put_int(info, "StoaOutputsPending", mark->outputs_pending);
  if (mark->rebuild_pending) put_int(info, "StoaRebuildPending", 1);
  if (dump->frozen_ghosts) put_int(info, FROZEN_GHOSTS, 1);
  put_checksums(info, dump, &facts);
}

static void put_params(Owner params, const Dump *dump) {
  const Parameter *all = dump->state->physics->parameters;
  for (const Parameter *one = all; one < all + MOST_PARAMETERS && one->name; one++) {
    if (one->is_integer)
      put_int(params, one->name, (int64_t)one->value);
    else
      put_real(params, one->name, one->value);
  }
}

static void put_input(Owner input, const Dump *dump) { put_text(input, "File", dump->deck); }

static void write_group(Draft *draft, const char *name, void (*fill)(Owner, const Dump *),
                        Checksums *checksums) {
  const hid_t group = H5Gcreate2(draft->file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  fill((Owner){draft, group, checksums}, draft->dump);
  draft_check(draft, H5Gclose(group));
}

Status attributes_write(Draft *draft) {
  const Dump *dump = draft->dump;
  const double name_bytes = 128.0 * FIELD_KINDS * dump->state->field->shape.fine.nvar;
  TRY(draft_reserve(draft, (double)strlen(dump->deck) + name_bytes + 4.0 * draft->world.ranks));
  Checksums checksums = {0};
  write_group(draft, "Input", put_input, &checksums);
  write_group(draft, "Info", put_info, &checksums);
  write_group(draft, "Params", put_params, NULL);
  free(checksums.items);
  return STATUS_OK;
}

void attributes_mark_cell_field(Draft *draft, hid_t dataset) {
  put_text((Owner){draft, dataset, NULL}, "TopologicalLocation", "Cell");
}
