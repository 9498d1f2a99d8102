/* A linear octree: the sorted keys of its leaves, the same on every rank. A block's position in
 * that array is its gid. Leaves that touch differ by at most one level. Nothing here is
 * collective. */
#ifndef STOA_MESH_MESH_H
#define STOA_MESH_MESH_H

#include "mesh/domain.h"

/** The Morton index in the enclosing cube, then a 1 bit, then zeros. The place of that bit gives
 *  the level, and the keys of disjoint blocks sort in gid order. */
typedef uint64_t BlockKey;

typedef struct {
  const Domain *domain; /* borrowed */
  BlockKey *keys;       /* owned */
  int count;
} Mesh;

/** The most that root_level + max_level can be. */
int mesh_key_depth(int ndim);
BlockKey mesh_key(const Domain *domain, Location location);
Location mesh_location(const Mesh *mesh, int gid);
int mesh_level(const Mesh *mesh, int gid);
/** Bit d is set if the block is the upper child of its parent along direction d. */
int mesh_child_index(const Mesh *mesh, int gid);
/** The leaf that is, or contains, the block `key`; if that block is refined, its first leaf.
 *  The search starts at the gid `near`, and is the faster the nearer that is. Any `near` is
 *  allowed, even one outside the mesh. */
int mesh_find(const Mesh *mesh, BlockKey key, int near);

/** The root grid with the deck's static regions. A mesh of more than `max_blocks` is refused,
 *  with the numbers, before it is allocated. Free `mesh` whatever the status. */
Status mesh_create(const Domain *domain, Deck *deck, int max_blocks, Mesh *mesh, Error *error);
/** From leaves in gid order. Refuses any that do not tile the domain in balance, or that are finer
 *  than `max_level`. Free `mesh` whatever the status. */
Status mesh_from_leaves(const Domain *domain, const Location *leaves, int count, Mesh *mesh,
                        Error *error);
/** Leaves the mesh empty. */
void mesh_free(Mesh *mesh);

/** Fills `counts[0 .. max_level]` and returns the finest level present. */
int mesh_level_counts(const Mesh *mesh, int *counts);

#endif
