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
  char **files;       /* their absolute paths, in order, on rank 0 */
  int64_t cycles_per_mesh;
  bool repeats;
} MeshSeries;

/** A run's place in a series. */
typedef struct {
  const MeshSeries *series; /* borrowed; NULL if there is no replay */
  int target;               /* the mesh that the run is on, or on its way to */
  Mesh target_mesh;         /* the caller frees it */
  int64_t waited;           /* steps taken on it */
} Replay;

/** The caller frees the mesh. */
Mesh series_mesh(const MeshSeries *series, int index);
void series_free(MeshSeries *series);

/** Zeroed if the series is. */
Replay replay_start(const MeshSeries *series, int target, int64_t waited);
/** Counts a step taken on `mesh`, and turns to the next target when it is time. */
void replay_advance(Replay *replay, const Mesh *mesh);
/** What brings a block one level nearer to the target. */
Vote replay_vote(const Replay *replay, const Mesh *mesh, int gid);

#endif
