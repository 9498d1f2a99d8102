/* This rank's share of the mesh: what surrounds each block, and whose plans the last move outdated.
 * Nothing here is collective. */
#ifndef STOA_BVALS_TOPOLOGY_H
#define STOA_BVALS_TOPOLOGY_H

#include "base/alloc.h"
#include "comm/comm.h"
#include "field/layout.h"
#include "mesh/neighbors.h"
#include "mesh/placement.h"

typedef struct {
  size_t first_neighbor;
  int neighbor_count; /* 0 unless the block is in `edited` or `border` */
  int child;          /* mesh_child_index() */
  unsigned walls;     /* bit 2 d + side: that face lies on a boundary that is not periodic */
  uint32_t finer;     /* bit direction_index(): the neighbours there are finer */
  uint32_t coarser;   /* likewise */
  bool border;        /* messages reach one of its neighbours */
} Surroundings;

/** Local indices, in order. */
typedef ARRAY(int) BlockList;

/** Start it zeroed. Owns its arrays. */
typedef struct {
  Placement placement;
  Surroundings *blocks;
  ARRAY(Neighbor) neighbors;
  BlockList edited; /* whose plans the move outdated */
  BlockList border;
  ARRAY(int) vacated; /* the slots of the blocks that went; others may have come to them */
} Topology;

/** One mesh, as this rank holds it. */
typedef struct {
  const Mesh *mesh;
  Placement placement;
  BlockRef *blocks;
} LocalMesh;

/** 0 to 26; the opposite direction is 26 minus it. */
static inline int direction_index(const int8_t offset[3]) {
  return (offset[0] + 1) + 3 * (offset[1] + 1) + 9 * (offset[2] + 1);
}

static inline void direction_offset(int index, int8_t offset[3]) {
  for (int d = 0; d < 3; d++, index /= 3) offset[d] = (int8_t)(index % 3 - 1);
}

/** Whether the offset leads out of a block, along active directions only. */
static inline bool direction_exists(const int8_t offset[3], int ndim) {
  return (offset[0] || offset[1] || offset[2]) && (ndim > 1 || !offset[1]) &&
         (ndim > 2 || !offset[2]);
}

/** How many of the offsets are not zero: 1 for a face, 2 for an edge in 3D, and so on. */
static inline int direction_order(const int8_t offset[3]) {
  return (offset[0] != 0) + (offset[1] != 0) + (offset[2] != 0);
}

/** The block `gid`, as its neighbour sees it. */
static inline Neighbor neighbor_reversed(const Neighbor *neighbor, int gid) {
  const int8_t *o = neighbor->offset;
  return (Neighbor){gid,
                    {(int8_t)-o[0], (int8_t)-o[1], (int8_t)-o[2]},
                    (int8_t)-neighbor->level_step,
                    neighbor->child};
}

/** Names what block `gid` receives from `source`, the same way on both their ranks. */
static inline uint64_t boundary_order(int gid, const Neighbor *source) {
  return (uint64_t)gid << 8 | (uint64_t)direction_index(source->offset) << 3 | source->child;
}

/** `from` is the last call's `to`. `previous` has each new block's old index if it stays, or -1.
 *  Under `refill = all`, every block counts as edited. */
void topology_update(Topology *topology, const Comm *comm, const LocalMesh *from,
                     const LocalMesh *to, const int *previous);
void topology_free(Topology *topology);

static inline const Neighbor *topology_neighbors(const Topology *topology, int block) {
  return topology->neighbors.items + topology->blocks[block].first_neighbor;
}

#endif
