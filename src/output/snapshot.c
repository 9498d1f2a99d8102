#include "output/snapshot.h"

#include "mesh/domain_keys.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

static const int64_t MOST_COUNT = INT64_MAX / 4; /* leaves a run room to go on counting */

static Status require_within(const char *name, int64_t value, int64_t least, int64_t most,
                             Error *error) {
  if (value >= least && value <= most) return STATUS_OK;
  return error_set(error, STATUS_BAD_INPUT, "%s is %" PRId64 ", outside %" PRId64 " to %" PRId64,
                   name, value, least, most);
}

Status snapshot_check_versions(const SnapshotHeader *header, Error *error) {
  if (header->stoa_version > STOA_FORMAT_VERSION)
    return error_set(error, STATUS_BAD_INPUT,
                     "written by a newer Stoa, in format %" PRId64 "; this one reads up to %d",
                     header->stoa_version, STOA_FORMAT_VERSION);
  const int64_t version = header->parthenon_version;
  if (version < OLDEST_PARTHENON_FORMAT || version > PARTHENON_FORMAT_VERSION)
    return error_set(error, STATUS_BAD_INPUT,
                     "written by %s Parthenon, in format %" PRId64 "; Stoa reads %d to %d",
                     version > PARTHENON_FORMAT_VERSION ? "a newer" : "an older", version,
                     OLDEST_PARTHENON_FORMAT, PARTHENON_FORMAT_VERSION);
  return require_within("StoaFormatVersion", header->stoa_version, 0, STOA_FORMAT_VERSION, error);
}

static Status check_direction(const SnapshotHeader *header, int d, Domain *domain, Error *error) {
  const bool active = d < header->ndim;
  const int64_t ghosts = active ? 2 * header->includes_ghost * header->nghost : 0;
  const int64_t root = header->root_cells[d];
  TRY(require_within("RootGridSize", root, active ? 2 : 1, active ? INT_MAX : 1, error));
  TRY(require_within("MeshBlockSize", header->block_cells[d], ghosts + 1, ghosts + root, error));
  const int64_t cells = header->block_cells[d] - ghosts;
  if (root % cells != 0)
    return error_set(error, STATUS_BAD_INPUT,
                     "blocks of %" PRId64 " cells do not divide the root grid's %" PRId64
                     " along x%d",
                     cells, root, d + 1);
  domain->block_cells[d] = (int)cells;
  domain->root_blocks[d] = (int)(root / cells);

  domain->min[d] = header->extent[d][0];
  domain->max[d] = header->extent[d][1];
  if (!(domain->min[d] < domain->max[d]) || !isfinite(domain->max[d] - domain->min[d]))
    return error_set(error, STATUS_BAD_INPUT, "RootGridDomain runs from %g to %g along x%d",
                     domain->min[d], domain->max[d], d + 1);

  const Boundary *sides =
      memcpy(domain->boundary[d], header->boundary[d], sizeof *header->boundary);
  if (active && (sides[0] == BOUNDARY_PERIODIC) != (sides[1] == BOUNDARY_PERIODIC))
    return error_set(error, STATUS_BAD_INPUT, "only one boundary along x%d is periodic", d + 1);
  return STATUS_OK;
}

static Status check_progress(const SnapshotHeader *header, Error *error) {
  const Bookmark *mark = &header->bookmark;
  if (!(header->moment.dt > 0) || (header->stoa_version > 0 && !(mark->unclipped_dt > 0)))
    return error_set(error, STATUS_BAD_INPUT, "its time step is not positive");
  TRY(require_within("NCycle", header->moment.cycle, 0, MOST_COUNT, error));
  TRY(require_within("NBNew", header->created, 0, MOST_COUNT, error));
  TRY(require_within("NBDel", header->destroyed, 0, MOST_COUNT, error));
  TRY(require_within("StoaShortSteps", mark->short_steps, 0, MOST_COUNT, error));
  TRY(require_within("StoaLongSteps", mark->long_steps, 0, MOST_COUNT, error));
  TRY(require_within("StoaReplayTarget", mark->replay_target, 0, INT_MAX, error));
  return require_within("StoaReplayWaited", mark->replay_waited, 0, MOST_COUNT, error);
}

static Status check_state(const SnapshotHeader *header, Error *error) {
  const int64_t *shape = header->state_shape;
  bool fits = shape[0] == header->blocks;
  for (int d = 0; d < 3; d++) fits = fits && shape[4 - d] == header->block_cells[d];
  if (!fits)
    return error_set(error, STATUS_BAD_INPUT,
                     "the shape of its state does not match NumMeshBlocks and MeshBlockSize");
  return require_within("the number of variables", shape[1], 1, INT_MAX, error);
}

Status snapshot_check(const SnapshotHeader *header, SnapshotUse use, Domain *domain, Error *error) {
  TRY(snapshot_check_versions(header, error));
  TRY(require_within("NumDims", header->ndim, 1, 3, error));
  TRY(require_within("NumMeshBlocks", header->blocks, 1, MESH_MAX_BLOCKS, error));
  TRY(require_within("NGhost", header->nghost, 0, 16, error));
  TRY(require_within("IncludesGhost", header->includes_ghost, 0, 1, error));
  if (!isfinite(header->moment.time))
    return error_set(error, STATUS_BAD_INPUT, "Time is %g", header->moment.time);
  *domain = (Domain){.ndim = (int)header->ndim, .nghost = (int)header->nghost};
  for (int d = 0; d < 3; d++) TRY(check_direction(header, d, domain, error));
  domain_set_levels(domain);
  domain->max_level = mesh_key_depth(domain->ndim) - domain->root_level;
  if (domain->max_level < 0 || domain_root_count(domain) > (double)header->blocks)
    return error_set(
        error, STATUS_BAD_INPUT,
        "a root grid of %d x %d x %d blocks is too large for its %" PRId64 " blocks, or for Stoa",
        domain->root_blocks[0], domain->root_blocks[1], domain->root_blocks[2], header->blocks);
  if (use == FOR_REPLAY) return STATUS_OK;
  TRY(check_progress(header, error));
  return check_state(header, error);
}

static int saturate(int64_t value) { return (int)GREATER(INT_MIN, LESSER(value, INT_MAX)); }

Status snapshot_set_mesh(Snapshot *snapshot, const int64_t *levels, const int64_t *indices,
                         Error *error) {
  const int count = (int)snapshot->header.blocks;
  Location *leaves = NEW(Location, count);
  for (ptrdiff_t gid = 0; gid < count; gid++) {
    leaves[gid].level = saturate(levels[gid]);
    snapshot->finest_level = GREATER(snapshot->finest_level, leaves[gid].level);
    for (int d = 0; d < 3; d++) leaves[gid].index[d] = saturate(indices[3 * gid + d]);
  }
  const Status status = mesh_from_leaves(&snapshot->domain, leaves, count, &snapshot->mesh, error);
  snapshot->mesh.domain = NULL;
  free(leaves);
  return status;
}

GeometryKeys geometry_keys(const Domain *domain) {
  GeometryKeys all = {0};
  GeometryKey *key = all.items;
  for (int d = 0; d < 3; d++) {
    const double cells = (double)domain->root_blocks[d] * domain->block_cells[d];
    *key++ = (GeometryKey){MESH_BLOCK, axis_keys[d].cells, real_text(cells)};
  }
  for (int d = 0; d < 3; d++) {
    const AxisKeys *keys = &axis_keys[d];
    *key++ = (GeometryKey){MESHBLOCK_BLOCK, keys->cells, real_text(domain->block_cells[d])};
    *key++ = (GeometryKey){MESH_BLOCK, keys->min, real_text(domain->min[d] + 0.0)}; /* not -0 */
    *key++ = (GeometryKey){MESH_BLOCK, keys->max, real_text(domain->max[d] + 0.0)};
    for (int side = 0; side < 2 && d < domain->ndim; side++, key++) {
      *key = (GeometryKey){.block = MESH_BLOCK, .name = keys->boundary[side]};
      snprintf(key->value.text, sizeof key->value, "%s", boundary_name(domain->boundary[d][side]));
    }
  }
  return all;
}

GeometryKey geometry_difference(const Domain *file, const Domain *other) {
  const GeometryKeys first = geometry_keys(file), second = geometry_keys(other);
  int i = 0;
  while (first.items[i].name && !strcmp(first.items[i].value.text, second.items[i].value.text)) i++;
  return first.items[i];
}

/* Both codes store a deck with one header or key at the start of each line. */
void snapshot_drop_unknown_keys(char *deck, KeyTables tables) {
  char block[DECK_MAX_NAME_BYTES + 1] = "", key[DECK_MAX_NAME_BYTES + 1];
  for (char *line = deck; *line; line += *line == '\n') {
    const size_t length = strcspn(line, "\n");
    bool known = true;
    if (*line == '<') {
      snprintf(block, sizeof block, "%.*s", (int)strcspn(line + 1, ">\n"), line + 1);
      known = strcmp(block, "par_end") == 0 || keys_find(tables, block, NULL);
    } else if (*line != '#' && length > 0) {
      snprintf(key, sizeof key, "%.*s", (int)strcspn(line, " =\n"), line);
      known = keys_find(tables, block, key) != NULL;
    }
    if (!known) memset(line, ' ', length);
    line += length;
  }
}

void snapshot_free(Snapshot *snapshot) {
  mesh_free(&snapshot->mesh);
  free(snapshot->deck);
  free(snapshot->last_outputs.items);
  *snapshot = (Snapshot){0};
}
