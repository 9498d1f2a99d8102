/* A file that a run starts from or replays: read and checked by rank 0, and known to all. */
#ifndef STOA_OUTPUT_ORIGIN_H
#define STOA_OUTPUT_ORIGIN_H

#include "output/snapshot.h"
#include "perf/world.h"

/** Owns what it points to. Its mesh has no domain until it is taken. */
typedef struct {
  SnapshotHeader header;
  Domain domain;
  Mesh mesh;
  int finest_level;
  /* For restarts only. */
  char *deck;
  LastOutputs last_outputs;
} Origin;

/** Collective; every rank gets the same status, with a message that names the file. Only rank 0
 *  needs `path`. Free `origin` whatever the status. */
Status origin_load(Origin *origin, const char *path, SnapshotUse use, World world, Error *error);
/** Not collective. Hands over the mesh, on a domain of the same geometry. */
Mesh origin_take_mesh(Origin *origin, const Domain *domain);
/** Not collective. */
void origin_free(Origin *origin);

#endif
