#include "mesh/mesh.h"

#include "base/alloc.h"
#include "mesh/key.h"

int mesh_key_depth(int ndim) { return ndim == 3 ? 21 : 30; }

/* The deepest physical level that a key can name. */
static int level_limit(const Domain *domain) {
  return mesh_key_depth(domain->ndim) - domain->root_level;
}

BlockKey mesh_key(const Domain *domain, Location location) {
  const int ndim = domain->ndim;
  uint64_t morton = 0;
  for (int d = 0; d < 3; d++) morton |= key_dilate((uint64_t)location.index[d], ndim) << d;
  return (morton << 1 | 1) << ndim * (level_limit(domain) - location.level);
}

int mesh_level(const Mesh *mesh, int gid) {
  const int ndim = mesh->domain->ndim, zeros = __builtin_ctzll(mesh_leaf(mesh, gid));
  /* zeros / ndim, without a divide instruction. */
  return level_limit(mesh->domain) - (ndim == 3 ? zeros / 3 : zeros >> (ndim - 1));
}

Location mesh_location(const Mesh *mesh, int gid) {
  const int ndim = mesh->domain->ndim;
  const BlockKey key = mesh_leaf(mesh, gid);
  const uint64_t morton = key >> __builtin_ctzll(key) >> 1;
  Location location = {.level = mesh_level(mesh, gid)};
  for (int d = 0; d < ndim; d++) location.index[d] = (int)key_contract(morton >> d, ndim);
  return location;
}

int mesh_child_index(const Mesh *mesh, int gid) {
  return key_child_index(mesh_leaf(mesh, gid), mesh->domain->ndim);
}

/* The last of `keys` whose corner is not beyond `corner`. */
static int bisect(const BlockKey *keys, int count, uint64_t corner) {
  int low = 0;
  for (int length = count; length > 1; length -= length / 2) {
    __builtin_prefetch(&keys[low + length / 4]);
    __builtin_prefetch(&keys[low + length / 2 + length / 4]);
    low += key_corner(keys[low + length / 2]) <= corner ? length / 2 : 0;
  }
  return low;
}

/* A galloping search, so the cost is the logarithm of its distance from `near`. */
static int find_piece(const Mesh *mesh, uint64_t corner, int near) {
  const BlockKey *heads = mesh->heads;
  int low = near, high = near + 1;
  for (int stride = 1; low > 0 && key_corner(heads[low]) > corner; stride *= 8) {
    high = low;
    low = GREATER(0, low - stride);
  }
  for (int stride = 1; high < mesh->piece_count && key_corner(heads[high]) <= corner; stride *= 8) {
    low = high;
    high = LESSER(mesh->piece_count, high + stride);
  }
  return low + bisect(heads + low, high - low, corner);
}

int mesh_find(const Mesh *mesh, BlockKey key, int near) {
  near = GREATER(0, LESSER(near, mesh->count - 1));
  const uint64_t corner = key_corner(key);
  /* A walk through another mesh wants the next leaf, or after a split the same one again. */
  for (int gid = near; gid >= GREATER(0, near - 1); gid--) {
    const BlockKey leaf = mesh_leaf(mesh, gid);
    if (key_corner(leaf) <= corner && corner <= key_last_point(leaf)) return gid;
  }
  const KeyPiece *piece = &mesh->pieces[find_piece(mesh, corner, mesh_piece(mesh, near))];
  return piece->start + bisect(piece->keys, piece[1].start - piece->start, corner);
}
