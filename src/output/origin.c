#include "output/origin.h"

#include "output/hdf5/files.h"

#include <string.h>

static Status read_origin(Origin *origin, const char *path, SnapshotUse use, Error *error) {
  Snapshot snapshot;
  if (hdf5_read_snapshot(path, use, &snapshot, &origin->domain, error) == STATUS_OK &&
      snapshot_mesh(&snapshot, &origin->domain, &origin->mesh, error) == STATUS_OK) {
    int counts[MESH_MAX_LEVELS];
    origin->finest_level = mesh_level_counts(&origin->mesh, counts);
    origin->header = snapshot.header;
    if (snapshot.deck && strlen(snapshot.deck) > DECK_MAX_BYTES)
      error_set(error, STATUS_BAD_INPUT, "its deck is over %d bytes", DECK_MAX_BYTES);
    origin->deck = snapshot.deck;
    origin->last_outputs = snapshot.last_outputs;
    snapshot.deck = NULL;
    snapshot.last_outputs.items = NULL;
  }
  snapshot_free(&snapshot);
  origin->mesh.domain = NULL;
  return error->status;
}

static void broadcast(Origin *origin, bool is_root, MPI_Comm comm) {
  int deck_size = origin->deck ? (int)strlen(origin->deck) + 1 : 0;
  MPI_Bcast(&deck_size, 1, MPI_INT, 0, comm);
  MPI_Bcast(origin, sizeof *origin, MPI_BYTE, 0, comm);
  LastOutputs *last = &origin->last_outputs;
  if (!is_root) {
    last->items = NEW(LastOutput, last->count);
    origin->mesh.keys = NEW(BlockKey, origin->mesh.count);
    origin->deck = deck_size > 0 ? NEW(char, deck_size) : NULL;
  }
  MPI_Bcast(origin->mesh.keys, origin->mesh.count, MPI_UINT64_T, 0, comm);
  if (last->count > 0)
    MPI_Bcast(last->items, (int)(last->count * sizeof *last->items), MPI_BYTE, 0, comm);
  if (deck_size > 0) MPI_Bcast(origin->deck, deck_size, MPI_CHAR, 0, comm);
}

Status origin_load(Origin *origin, const char *path, SnapshotUse use, World world, Error *error) {
  *origin = (Origin){0};
  Error cause = {0};
  if (world.rank == 0 && read_origin(origin, path, use, &cause) != STATUS_OK)
    error_set(error, STATUS_BAD_INPUT, "cannot %s %s: %s",
              use == FOR_RESTART ? "restart from" : "replay", path, cause.message);
  TRY(world_agree(world, error));
  broadcast(origin, world.rank == 0, world.mpi);
  return STATUS_OK;
}

Mesh origin_take_mesh(Origin *origin, const Domain *domain) {
  const Mesh mesh = {domain, origin->mesh.keys, origin->mesh.count};
  origin->mesh = (Mesh){0};
  return mesh;
}

void origin_free(Origin *origin) {
  mesh_free(&origin->mesh);
  free(origin->deck);
  free(origin->last_outputs.items);
  *origin = (Origin){0};
}
