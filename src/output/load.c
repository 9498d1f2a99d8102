#include "output/load.h"

#include "mesh/patch.h"
#include "output/hdf5/files.h"
#include "physics/mimic/mimic.h"

#include <string.h>

/* Rank 0's `items`, which the other ranks get a copy of. */
static void *share(void *items, size_t count, MPI_Datatype type, int bytes, World world) {
  if (count == 0) return NULL;
  if (world.rank != 0) items = alloc_array(count, (size_t)bytes);
  COLLECTIVE(world.perf, MPI_Bcast(items, (int)count, type, 0, world.mpi));
  return items;
}

/* Broadcasts rank 0's mesh. On entry the other ranks have only its count. */
static void share_mesh(Mesh *mesh, World world) {
  const Mesh empty = {0};
  MeshPatch all = world.rank == 0 ? mesh_difference(&empty, mesh) : (MeshPatch){NULL, mesh->count};
  all.keys = share(all.keys, (size_t)all.count, MPI_UINT64_T, sizeof(BlockKey), world);
  if (world.rank != 0) *mesh = mesh_patched(&empty, all);
  free(all.keys);
}

Status load_snapshot(Snapshot *snapshot, const char *path, SnapshotUse use, World world,
                     Error *error) {
  *snapshot = (Snapshot){0};
  Error cause = {0};
  if (world.rank == 0 && hdf5_read_snapshot(path, use, snapshot, &cause) != STATUS_OK)
    error_set(error, STATUS_BAD_INPUT, "cannot %s %s: %s",
              use == FOR_RESTART ? "restart from" : "replay", path, cause.message);
  TRY(world_agree(world, error));

  uint64_t deck_size = snapshot->deck ? strlen(snapshot->deck) + 1 : 0;
  COLLECTIVE(world.perf, MPI_Bcast(&deck_size, 1, MPI_UINT64_T, 0, world.mpi));
  COLLECTIVE(world.perf, MPI_Bcast(snapshot, sizeof *snapshot, MPI_BYTE, 0, world.mpi));
  share_mesh(&snapshot->mesh, world);
  LastOutputs *last = &snapshot->last_outputs;
  last->items = share(last->items, last->count * sizeof(LastOutput), MPI_BYTE, 1, world);
  snapshot->deck = share(snapshot->deck, deck_size, MPI_CHAR, 1, world);
  return STATUS_OK;
}

char *load_mimic_fields(Deck *deck, World world) {
  const char *path = deck_text(deck, MIMIC_BLOCK, "like");
  Error error = {0};
  FileFields fields = {0};
  if (world.rank == 0) hdf5_read_fields(path, &fields, &error);
  world_agree(world, &error);
  COLLECTIVE(world.perf, MPI_Bcast(&fields, offsetof(FileFields, list), MPI_BYTE, 0, world.mpi));
  long long total = 0;
  char *components = NEW(char, fields.count * sizeof ", 2147483647" + 1), *end = components;
  for (int i = 0; i < fields.count; i++) {
    total += fields.components[i];
    end += sprintf(end, "%s%d", i > 0 ? ", " : "", fields.components[i]);
  }
  if (error.status != STATUS_OK) {
    deck_reject(deck, MIMIC_BLOCK, "like", "%s", error.message);
  } else if (total == 0) {
    deck_reject(deck, MIMIC_BLOCK, "like", "it has no fields; name a restart file of the run");
  } else if (deck_has(deck, MIMIC_BLOCK, "variables") &&
             deck_int(deck, MIMIC_BLOCK, "variables") != total) {
    deck_reject(deck, MIMIC_BLOCK, "variables", "but the file that `like` names has %lld; give one",
                total);
  } else {
    deck_set(deck, MIMIC_BLOCK, "variables", "%lld", total);
    if (!deck_has(deck, MIMIC_BLOCK, "components"))
      deck_set(deck, MIMIC_BLOCK, "components", "%s", components);
  }
  free(components);
  return fields.list;
}
