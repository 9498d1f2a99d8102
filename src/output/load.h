/* A file that a run starts from or replays: read and checked by rank 0, and known to all. */
#ifndef STOA_OUTPUT_LOAD_H
#define STOA_OUTPUT_LOAD_H

#include "output/snapshot.h"
#include "perf/world.h"

/** Collective; every rank gets the same status, with a message that names the file. Only rank 0
 *  needs `path`. Free `snapshot` whatever the status. */
Status load_snapshot(Snapshot *snapshot, const char *path, SnapshotUse use, World world,
                     Error *error);

#endif
