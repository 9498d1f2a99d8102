/* Refinement that follows a series of meshes. Nothing here is collective, but every rank has the
 * same series and must advance it alike. */
#ifndef STOA_AMR_REPLAY_H
#define STOA_AMR_REPLAY_H

#include "mesh/adapt.h"
#include "mesh/patch.h"

/** Owns what it points to. The meshes share the run's domain. Zeroed if there is no replay. */
typedef struct {
  Mesh first;
  MeshPatch *patches; /* patch i makes mesh i + 1 of mesh i */
  int count;          /* of meshes */
  int largest;        /* the first of those with the most blocks */
  char **files;       /* their absolute paths, in no order; NULL but on rank 0 */
  int64_t cycles_per_mesh;
  bool repeats;
  int target; /* the mesh that the run is on, or on its way to */
  Mesh target_mesh;
  int64_t waited; /* steps taken on it */
} Replay;

/** Mesh `index` of the series. The caller frees it. */
Mesh replay_mesh(const Replay *replay, int index);
/** Makes mesh `index` the target. */
void replay_seek(Replay *replay, int index);
/** Counts a step taken on `mesh`, and turns to the next target when it is time. */
void replay_advance(Replay *replay, const Mesh *mesh);
/** What brings a block one level nearer to the target. */
Vote replay_vote(const Replay *replay, const Mesh *mesh, int gid);
void replay_free(Replay *replay);

#endif
