#include "output/series.h"

#include "mesh/domain_keys.h"
#include "output/load.h"

#include <glob.h>
#include <string.h>

#define BLOCK "refinement"

typedef struct {
  Snapshot snapshot;
  int position; /* among the names */
} Member;

/* A pattern such as `run.out0.*` also finds these, and the files that a restart set aside. */
static bool is_companion(const char *path) {
  const char *suffix = strrchr(path, '.');
  if (!suffix) return false;
  const bool kept = suffix - path >= 3 && strncmp(suffix - 3, "hdf", 3) == 0 &&
                    suffix[1 + strspn(suffix + 1, "0123456789")] == '\0';
  return kept || strcmp(suffix, ".xdmf") == 0 || strcmp(suffix, ".part") == 0;
}

/* Returns the number of paths, which are at the front of `found`. */
static int find_files(Deck *deck, glob_t *found) {
  int count = 0;
  if (glob(deck_text(deck, BLOCK, "files"), GLOB_TILDE, NULL, found) == 0)
    for (size_t i = 0; i < found->gl_pathc; i++) {
      char *path = found->gl_pathv[i];
      if (is_companion(path)) continue;
      found->gl_pathv[i] = found->gl_pathv[count];
      found->gl_pathv[count++] = path;
    }
  if (count == 0) deck_reject(deck, BLOCK, "files", "matches no output file");
  return count;
}

/* `paths` is NULL but on rank 0. */
static Status load_members(Member *members, char **paths, int count, World world, Error *error) {
  for (int i = 0; i < count; i++) {
    members[i].position = i;
    Snapshot *snapshot = &members[i].snapshot;
    TRY(load_snapshot(snapshot, paths ? paths[i] : NULL, FOR_REPLAY, world, error));
    const Mismatch mismatch = snapshot_compare(&snapshot->domain, &members[0].snapshot.domain);
    if (paths && mismatch.key)
      error_set(error, STATUS_BAD_INPUT, "cannot replay %s: it has %s/%s = %s, unlike %s", paths[i],
                mismatch.block, mismatch.key, mismatch.value, paths[0]);
    TRY(world_agree(world, error));
  }
  return STATUS_OK;
}

static int compare_members(const void *a, const void *b) {
  const Member *first = a, *second = b;
  const double gap = first->snapshot.header.moment.time - second->snapshot.header.moment.time;
  return gap != 0 ? (gap > 0) - (gap < 0) : first->position - second->position;
}

static void impose_domain(Deck *deck, const Domain *file, int finest_level) {
  for (int d = 0; d < 3; d++) {
    const AxisKeys *keys = &axis_keys[d];
    deck_set(deck, MESH_BLOCK, keys->cells, "%d", file->root_blocks[d] * file->block_cells[d]);
    deck_set(deck, MESH_BLOCK, keys->min, "%.17g", file->min[d]);
    deck_set(deck, MESH_BLOCK, keys->max, "%.17g", file->max[d]);
    for (int side = 0; side < 2; side++)
      deck_set(deck, MESH_BLOCK, keys->boundary[side], "%s",
               boundary_name(file->boundary[d][side]));
    deck_set(deck, MESHBLOCK_BLOCK, keys->cells, "%d", file->block_cells[d]);
  }
  deck_default(deck, MESH_BLOCK, "nghost", "%d", file->nghost > 2 ? 4 : 2);
  deck_set(deck, MESH_BLOCK, "refinement", "adaptive");
  deck_set(deck, MESH_BLOCK, "numlevel", "%d", finest_level + 1);
  deck_set(deck, MESH_BLOCK, "derefine_count", "0");
}

static void take_meshes(Member *members, size_t count, Deck *deck, const Domain *domain,
                        Replay *replay) {
  qsort(members, count, sizeof *members, compare_members);
  *replay = (Replay){.meshes = NEW(Mesh, count),
                     .count = (int)count,
                     .cycles_per_mesh = deck_int(deck, BLOCK, "cycles_per_mesh"),
                     .repeats = deck_bool(deck, BLOCK, "repeat")};
  int finest_level = 0;
  for (size_t i = 0; i < count; i++) {
    finest_level = GREATER(finest_level, members[i].snapshot.finest_level);
    replay->meshes[i] = snapshot_take_mesh(&members[i].snapshot, domain);
  }
  impose_domain(deck, &members[0].snapshot.domain, finest_level);
}

Status series_load(Deck *deck, const Domain *domain, World world, Replay *replay, Error *error) {
  *replay = (Replay){0};
  glob_t found = {0};
  int count = world.rank == 0 ? find_files(deck, &found) : 0;
  deck_status(deck, error);
  world_agree(world, error);
  MPI_Bcast(&count, 1, MPI_INT, 0, world.mpi);
  Member *members = NEW(Member, count);
  if (error->status == STATUS_OK &&
      load_members(members, found.gl_pathv, count, world, error) == STATUS_OK)
    take_meshes(members, (size_t)count, deck, domain, replay);
  if (found.gl_pathv && replay->count > 0) {
    replay->files = NEW(char *, count);
    for (int i = 0; i < count; i++) replay->files[i] = realpath(found.gl_pathv[i], NULL);
  }
  for (int i = 0; i < count; i++) snapshot_free(&members[i].snapshot);
  free(members);
  globfree(&found);
  return error->status;
}
