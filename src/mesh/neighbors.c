#include "mesh/neighbors.h"

#include "mesh/key.h"

/* The blocks beside a block, on its level. The key at an offset is the marker plus one of `bits`
 * from each direction, so no index is ever taken out of Morton form. */
typedef struct {
  uint64_t bits[3][3];   /* [direction][offset + 1] */
  int first[3], last[3]; /* the offsets that stay in the domain */
} Vicinity;

static Vicinity surroundings(const Domain *domain, BlockKey key) {
  const int ndim = domain->ndim;
  const int depth = mesh_key_depth(ndim);
  const uint64_t marker = key_marker(key);
  const uint64_t corner_bits = ~(marker | (marker - 1));
  const uint64_t x_bits = key_dilate((UINT64_C(1) << depth) - 1, ndim) << 1;
  Vicinity around = {0};
  for (int d = 0; d < ndim; d++) {
    const uint64_t mask = x_bits << d & corner_bits;
    const uint64_t extent = (uint64_t)domain->root_blocks[d] << (depth - domain->root_level);
    const uint64_t top = key_dilate(extent - 1, ndim) << (d + 1) & mask;
    const uint64_t own = key & mask;
    const bool periodic = domain->boundary[d][0] == BOUNDARY_PERIODIC;
    around.bits[d][0] = own == 0 ? top : (own - 1) & mask;
    around.bits[d][1] = own;
    around.bits[d][2] = own == top ? 0 : ((own | ~mask) + 1) & mask;
    around.first[d] = periodic || own != 0 ? -1 : 0;
    around.last[d] = periodic || own != top ? 1 : 0;
  }
  return around;
}

typedef struct {
  const Mesh *mesh;
  uint64_t marker;
  int child;
  /* The blocks around lie in 8 families, told apart by the directions in which they leave the
   * block's own. Where each family seemed to start makes most searches succeed at once. */
  int family_start[8];
  Neighbor *next;
} Listing;

/* By balance, the children of `key` that face the block are leaves. `first` is its first leaf. */
static void list_finer(Listing *listing, BlockKey key, int first, Neighbor neighbor, int moved,
                       int downward) {
  const int ndim = listing->mesh->domain->ndim;
  neighbor.level_step = 1;
  for (int child = 0; child < 1 << ndim; child++) {
    if ((child & moved) != downward) continue;
    neighbor.gid = mesh_find(listing->mesh, key_child(key, ndim, child), first + child);
    neighbor.child = (uint8_t)child;
    *listing->next++ = neighbor;
  }
}

static void list_offset(Listing *listing, BlockKey key, int x, int y, int z) {
  const int moved = (x != 0) | (y != 0) << 1 | (z != 0) << 2;
  const int downward = (x < 0) | (y < 0) << 1 | (z < 0) << 2;
  const int leaving = moved & (listing->child ^ downward);
  const int place = listing->child ^ moved;
  const int gid = mesh_find(listing->mesh, key, listing->family_start[leaving] + place);
  const uint64_t marker = key_marker(mesh_leaf(listing->mesh, gid));
  Neighbor neighbor = {.gid = gid, .offset = {(int8_t)x, (int8_t)y, (int8_t)z}};
  listing->family_start[leaving] = gid - place;
  if (marker == listing->marker) {
    *listing->next++ = neighbor;
  } else if (marker < listing->marker) {
    list_finer(listing, key, gid, neighbor, moved, downward);
  } else if (leaving == moved) {
    neighbor.level_step = -1;
    neighbor.child = (uint8_t)listing->child;
    *listing->next++ = neighbor;
  }
}

/* `first` is the block's first leaf. */
static int list_around(const Mesh *mesh, BlockKey key, int first, Neighbor *neighbors) {
  const Vicinity around = surroundings(mesh->domain, key);
  Listing listing = {.mesh = mesh,
                     .marker = key_marker(key),
                     .child = key_child_index(key, mesh->domain->ndim),
                     .next = neighbors};
  for (int family = 0; family < 8; family++) listing.family_start[family] = first - listing.child;
  for (int z = around.first[2]; z <= around.last[2]; z++)
    for (int y = around.first[1]; y <= around.last[1]; y++)
      for (int x = around.first[0]; x <= around.last[0]; x++) {
        const uint64_t corner =
            around.bits[0][x + 1] | around.bits[1][y + 1] | around.bits[2][z + 1];
        if (x || y || z) list_offset(&listing, corner | listing.marker, x, y, z);
      }
  return (int)(listing.next - neighbors);
}

int mesh_neighbors(const Mesh *mesh, int gid, Neighbor neighbors[MAX_NEIGHBORS]) {
  return list_around(mesh, mesh_leaf(mesh, gid), gid, neighbors);
}

int mesh_family_neighbors(const Mesh *mesh, int first_child, Neighbor neighbors[MAX_NEIGHBORS]) {
  const BlockKey parent = key_parent(mesh_leaf(mesh, first_child), mesh->domain->ndim);
  return list_around(mesh, parent, first_child, neighbors);
}

int mesh_coarser_neighbors(const Mesh *mesh, int gid, int gids[MAX_COARSER_NEIGHBORS]) {
  if (mesh_level(mesh, gid) == 0) return 0;
  const Vicinity around = surroundings(mesh->domain, mesh_leaf(mesh, gid));
  const uint64_t marker = key_marker(mesh_leaf(mesh, gid));
  const int child = mesh_child_index(mesh, gid);
  int count = 0;
  for (int leaving = 1; leaving < 1 << mesh->domain->ndim; leaving++) {
    BlockKey key = marker;
    bool inside = true;
    for (int d = 0; d < 3; d++) {
      const int outward = child >> d & 1 ? 1 : -1;
      const int offset = leaving >> d & 1 ? outward : 0;
      inside = inside && around.first[d] <= offset && offset <= around.last[d];
      key |= around.bits[d][offset + 1];
    }
    if (!inside) continue;
    const int found = mesh_find(mesh, key, gid);
    if (key_marker(mesh_leaf(mesh, found)) > marker) gids[count++] = found;
  }
  return count;
}
