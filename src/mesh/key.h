/* Arithmetic on block keys, for mesh/ alone. A key's bits above its marker (the lowest 1) are its
 * corner: the Morton index of its first point, at the full key depth, shifted up by one. */
#ifndef STOA_MESH_KEY_H
#define STOA_MESH_KEY_H

#include "mesh/mesh.h"

/** Also the block's volume, in blocks of the deepest level that a key can name. */
static inline uint64_t key_marker(BlockKey key) { return key & (~key + 1); }
static inline uint64_t key_corner(BlockKey key) { return key & (key - 1); }
/** The last block, of the deepest level, within the block. */
static inline BlockKey key_last_point(BlockKey key) { return key | (key - 1); }

static inline int key_child_index(BlockKey key, int ndim) {
  return (int)(key >> __builtin_ctzll(key) >> 1) & ((1 << ndim) - 1);
}

static inline BlockKey key_child(BlockKey key, int ndim, int child) {
  return key_corner(key) | (2 * (uint64_t)child + 1) * (key_marker(key) >> ndim);
}

/** The block must not be the whole cube. */
static inline BlockKey key_parent(BlockKey key, int ndim) {
  const uint64_t marker = key_marker(key) << ndim;
  return (key & ~(marker - 1)) | marker;
}

/* Where an index's bits lie in 1D, 2D and 3D, in runs of 1, 2, 4 and so on to 32. */
static const uint64_t KEY_RUNS[3][6] = {
    {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX},
    {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f, 0x00ff00ff00ff00ff,
     0x0000ffff0000ffff, 0x00000000ffffffff},
    {0x1249249249249249, 0x10c30c30c30c30c3, 0x100f00f00f00f00f, 0x001f0000ff0000ff,
     0x001f00000000ffff, 0x00000000001fffff}};

/** Moves bit i of `index` to bit i * ndim. */
static inline uint64_t key_dilate(uint64_t index, int ndim) {
  for (int i = 4; i >= 0; i--) index = (index | index << ((ndim - 1) << i)) & KEY_RUNS[ndim - 1][i];
  return index;
}

/** The inverse of key_dilate(), which ignores the bits in between. */
static inline uint64_t key_contract(uint64_t bits, int ndim) {
  bits &= KEY_RUNS[ndim - 1][0];
  for (int i = 0; i < 5; i++) bits = (bits | bits >> ((ndim - 1) << i)) & KEY_RUNS[ndim - 1][i + 1];
  return bits;
}

#endif
