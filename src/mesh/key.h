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

/** Moves bit i of `index` to bit i * ndim. */
static inline uint64_t key_dilate(uint64_t index, int ndim) {
  if (ndim == 2) {
    index = (index | index << 16) & 0x0000ffff0000ffff;
    index = (index | index << 8) & 0x00ff00ff00ff00ff;
    index = (index | index << 4) & 0x0f0f0f0f0f0f0f0f;
    index = (index | index << 2) & 0x3333333333333333;
    index = (index | index << 1) & 0x5555555555555555;
  } else if (ndim == 3) {
    index = (index | index << 32) & 0x001f00000000ffff;
    index = (index | index << 16) & 0x001f0000ff0000ff;
    index = (index | index << 8) & 0x100f00f00f00f00f;
    index = (index | index << 4) & 0x10c30c30c30c30c3;
    index = (index | index << 2) & 0x1249249249249249;
  }
  return index;
}

/** The inverse of key_dilate(), which ignores the bits in between. */
static inline uint64_t key_contract(uint64_t bits, int ndim) {
  if (ndim == 2) {
    bits &= 0x5555555555555555;
    bits = (bits | bits >> 1) & 0x3333333333333333;
    bits = (bits | bits >> 2) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits >> 4) & 0x00ff00ff00ff00ff;
    bits = (bits | bits >> 8) & 0x0000ffff0000ffff;
    bits = (bits | bits >> 16) & 0x00000000ffffffff;
  } else if (ndim == 3) {
    bits &= 0x1249249249249249;
    bits = (bits | bits >> 2) & 0x10c30c30c30c30c3;
    bits = (bits | bits >> 4) & 0x100f00f00f00f00f;
    bits = (bits | bits >> 8) & 0x001f0000ff0000ff;
    bits = (bits | bits >> 16) & 0x001f00000000ffff;
    bits = (bits | bits >> 32) & 0x00000000001fffff;
  }
  return bits;
}

#endif
