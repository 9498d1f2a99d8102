/* Splitting and merging leaves. */
#ifndef STOA_MESH_ADAPT_H
#define STOA_MESH_ADAPT_H

#include "mesh/mesh.h"

typedef enum { VOTE_DEREFINE = -1, VOTE_KEEP = 0, VOTE_REFINE = 1 } Vote;

/** Two ints, so that an array of them travels as MPI_2INT. */
typedef struct {
  int gid;
  int vote; /* VOTE_REFINE, below max_level; or VOTE_DEREFINE, with no finer neighbour */
} MeshFlag;

typedef struct {
  int splits, merges;
} MeshChange;

/** Splits the flagged leaves and those that balance requires, then merges each family whose
 *  children are all flagged and would touch no finer leaf. `flags` are in gid order. A leaf changes
 *  by one level at most. The caller frees `next`, which stays empty if nothing changes or if it
 *  would exceed `max_blocks` (a failure that gives the numbers). It shares with `mesh` the pieces
 *  that did not change. */
Status mesh_adapt(const Mesh *mesh, const MeshFlag *flags, int flag_count, int max_blocks,
                  Mesh *next, MeshChange *change, Error *error);

#endif
