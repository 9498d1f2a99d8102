#include "mesh/neighbors.h"

#include "base/alloc.h"
#include "mesh/key.h"

enum { SMALL_CACHE = 64 }; /* a place for each family round one block */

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
  int gid, child;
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

/* Searches for `key`, which is child `place` of its family, and caches what that shows of it. */
static int find_in_family(const Mesh *mesh, BlockKey key, int place, int near,
                          CachedFamily *family) {
  const uint64_t step = 2 * key_marker(key);
  const BlockKey first_key = key - step * (uint64_t)place;
  const int gid =
      mesh_find(mesh, key, family->first_key == first_key ? family->first_gid + place : near);
  const int first = gid - place, last = (1 << mesh->domain->ndim) - 1;
  *family = (CachedFamily){first_key, first,
                           first >= 0 && first + last < mesh->count &&
                               mesh_leaf(mesh, first) == first_key &&
                               mesh_leaf(mesh, first + last) == first_key + step * (uint64_t)last};
  return gid;
}

/* The general case, in which the block `key` may be refined, or lie within a coarser leaf. */
static void list_searched(Listing *listing, BlockKey key, int place, CachedFamily *family,
                          Neighbor neighbor) {
  neighbor.gid = find_in_family(listing->mesh, key, place, listing->gid, family);
  const uint64_t marker = key_marker(mesh_leaf(listing->mesh, neighbor.gid));
  const int8_t *offset = neighbor.offset;
  const int moved = (offset[0] != 0) | (offset[1] != 0) << 1 | (offset[2] != 0) << 2;
  const int downward = (offset[0] < 0) | (offset[1] < 0) << 1 | (offset[2] < 0) << 2;
  if (marker == listing->marker) {
    *listing->next++ = neighbor;
  } else if (marker < listing->marker) {
    list_finer(listing, key, neighbor.gid, neighbor, moved, downward);
  } else if ((moved & (listing->child ^ downward)) == moved) { /* it leaves the parent each way */
    neighbor.level_step = -1;
    neighbor.child = (uint8_t)listing->child;
    *listing->next++ = neighbor;
  }
}

/* `first` is the block's first leaf. A family's place in the cache is the last bits of its parent's
 * Morton index, in which the families round a block all differ. */
static int list_around(const Mesh *mesh, BlockKey key, int first, CachedFamily *cache,
                       size_t cache_size, Neighbor *neighbors) {
  const Vicinity around = surroundings(mesh->domain, key);
  const int ndim = mesh->domain->ndim, shift = __builtin_ctzll(key);
  const uint64_t marker = key_marker(key), last = (1U << ndim) - 1, place_bits = 2 * marker * last;
  Listing listing = {mesh, marker, first, key_child_index(key, ndim), NULL};
  Neighbor *next = neighbors;
  for (int z = around.first[2]; z <= around.last[2]; z++)
    for (int y = around.first[1]; y <= around.last[1]; y++)
      for (int x = around.first[0]; x <= around.last[0]; x++) {
        if (!x && !y && !z) continue;
        const BlockKey other =
            around.bits[0][x + 1] | around.bits[1][y + 1] | around.bits[2][z + 1] | marker;
        const uint64_t morton = other >> shift >> 1;
        const int place = (int)(morton & last);
        CachedFamily *family = &cache[morton >> ndim & (cache_size - 1)];
        const Neighbor neighbor = {
            family->first_gid + place, {(int8_t)x, (int8_t)y, (int8_t)z}, 0, 0};
        if (family->all_leaves && family->first_key == (other & ~place_bits)) {
          *next++ = neighbor;
        } else {
          listing.next = next;
          list_searched(&listing, other, place, family, neighbor);
          next = listing.next;
        }
      }
  return (int)(next - neighbors);
}

int mesh_neighbors_cached(const Mesh *mesh, int gid, NeighborCache *cache,
                          Neighbor neighbors[MAX_NEIGHBORS]) {
  return list_around(mesh, mesh_leaf(mesh, gid), gid, cache->families, COUNT_OF(cache->families),
                     neighbors);
}

int mesh_neighbors(const Mesh *mesh, int gid, Neighbor neighbors[MAX_NEIGHBORS]) {
  CachedFamily cache[SMALL_CACHE] = {0};
  return list_around(mesh, mesh_leaf(mesh, gid), gid, cache, SMALL_CACHE, neighbors);
}

bool mesh_uniform_families(const Mesh *mesh, int gid, NeighborCache *cache, int firsts[27]) {
  const int ndim = mesh->domain->ndim;
  const BlockKey key = mesh_leaf(mesh, gid);
  const uint64_t marker = key_marker(key);
  if (key_child_index(key, ndim) != 0 || mesh->count < 1 << ndim) return false;
  const Vicinity around = surroundings(mesh->domain, key_parent(key, ndim));
  for (int d = 0; d < ndim; d++)
    if (around.first[d] == 0 || around.last[d] == 0) return false;
  for (int z = around.first[2]; z <= around.last[2]; z++)
    for (int y = around.first[1]; y <= around.last[1]; y++)
      for (int x = -1; x <= 1; x++) {
        const BlockKey first_key =
            around.bits[0][x + 1] | around.bits[1][y + 1] | around.bits[2][z + 1] | marker;
        const uint64_t parent = first_key >> __builtin_ctzll(marker) >> 1 >> ndim;
        CachedFamily *family = &cache->families[parent % COUNT_OF(cache->families)];
        if (family->first_key != first_key || !family->all_leaves)
          find_in_family(mesh, first_key, 0, gid, family);
        if (!family->all_leaves) return false;
        firsts[9 * (z + 1) + 3 * (y + 1) + x + 1] = family->first_gid;
      }
  return true;
}

int mesh_family_neighbors(const Mesh *mesh, int first_child, Neighbor neighbors[MAX_NEIGHBORS]) {
  const BlockKey parent = key_parent(mesh_leaf(mesh, first_child), mesh->domain->ndim);
  CachedFamily cache[SMALL_CACHE] = {0};
  return list_around(mesh, parent, first_child, cache, SMALL_CACHE, neighbors);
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
