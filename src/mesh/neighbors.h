/* The leaves that touch a leaf by a face, an edge or a corner. */
#ifndef STOA_MESH_NEIGHBORS_H
#define STOA_MESH_NEIGHBORS_H

#include "mesh/mesh.h"

enum { MAX_NEIGHBORS = 56, MAX_COARSER_NEIGHBORS = 7 };

/** The relation is symmetric: if A lists B at `offset`, B lists A at `-offset`, with the opposite
 *  `level_step` and the same `child`. So a coarser neighbour is listed only at offsets that leave
 *  the block's parent in every non-zero direction. Across periodic boundaries a block can be listed
 *  at several offsets, and can be its own neighbour. */
typedef struct {
  int gid;
  int8_t offset[3];
  int8_t level_step; /* +1 if the neighbour is finer, -1 if coarser */
  uint8_t child;     /* mesh_child_index() of the finer of the two; 0 on one level */
} Neighbor;

/** Where a family of siblings begins, which saves searching for each of them. */
typedef struct {
  BlockKey first_key;
  int first_gid; /* a guess, unless all the siblings are leaves */
  bool all_leaves;
} CachedFamily;

/** For listing the neighbours of many blocks in gid order. Start it zeroed, for one mesh only. */
typedef struct {
  CachedFamily families[1 << 15];
} NeighborCache;

/** Both return the count. */
int mesh_neighbors(const Mesh *mesh, int gid, Neighbor neighbors[MAX_NEIGHBORS]);
int mesh_neighbors_cached(const Mesh *mesh, int gid, NeighborCache *cache,
                          Neighbor neighbors[MAX_NEIGHBORS]);
/** Whether the leaf is the first of a family that has only families of leaves on its own level all
 *  round it. If so, `firsts` has the first gid of each, by offset: [z + 1][y + 1][x + 1]. */
bool mesh_uniform_families(const Mesh *mesh, int gid, NeighborCache *cache, int firsts[27]);
/** What the parent of a family of leaves would list. Where a finer neighbour is itself refined, its
 *  first leaf stands for it. */
int mesh_family_neighbors(const Mesh *mesh, int first_child, Neighbor neighbors[MAX_NEIGHBORS]);
/** The gids of the coarser leaves that touch the leaf, possibly with repeats. Returns the count.
 *  The leaves must tile the domain, but need not be in balance. */
int mesh_coarser_neighbors(const Mesh *mesh, int gid, int gids[MAX_COARSER_NEIGHBORS]);

#endif
