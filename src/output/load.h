/* A file that a run starts from, replays or stands in for: read and checked by rank 0, and known to
 * all. */
#ifndef STOA_OUTPUT_LOAD_H
#define STOA_OUTPUT_LOAD_H

#include "output/snapshot.h"
#include "perf/world.h"

/** Collective; every rank gets the same status, with a message that names the file. Only rank 0
 *  needs `path`. Free `snapshot` whatever the status. */
Status load_snapshot(Snapshot *snapshot, const char *path, SnapshotUse use, World world,
                     Error *error);
/** Collective; errors stay in the deck. Sets `stoa/mimic/variables` and `components` from the
 *  fields of the file that `stoa/mimic/like` names, and returns which those are. The caller frees
 *  that text, which is NULL but on rank 0. */
char *load_mimic_fields(Deck *deck, World world);

#endif
