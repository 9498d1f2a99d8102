/* The difference between two meshes of one domain. Either may be empty. */
#ifndef STOA_MESH_PATCH_H
#define STOA_MESH_PATCH_H

#include "mesh/mesh.h"

/** The leaves of one mesh that another lacks, in gid order. Owns `keys`. */
typedef struct {
  BlockKey *keys;
  int count;
} MeshPatch;

/** What makes `to` of `from`. Pieces that the two share are not read. */
MeshPatch mesh_difference(const Mesh *from, const Mesh *to);
/** The patch's leaves in place of those that they overlap. The caller frees the result, which
 *  shares the untouched pieces with `from`. */
Mesh mesh_patched(const Mesh *from, MeshPatch patch);
/** Pieces that the two share are not read. */
bool mesh_equal(const Mesh *a, const Mesh *b);

#endif
