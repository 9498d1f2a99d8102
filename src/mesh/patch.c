#include "mesh/patch.h"

#include "base/alloc.h"
#include "mesh/key.h"
#include "mesh/pieces.h"

/* The first leaf of `to`, from `gid` on, that `from` lacks; or else the number of leaves. `near`
 * follows the place in `from`. */
static int next_new_leaf(const Mesh *from, const Mesh *to, int gid, int *near) {
  while (gid < to->count && from->count > 0) {
    const BlockKey key = mesh_leaf(to, gid);
    *near = mesh_find(from, key, *near);
    if (mesh_leaf(from, *near) != key) break;
    const KeyPiece *piece = &to->pieces[mesh_piece(to, gid)];
    const bool shared = piece->keys == from->pieces[mesh_piece(from, *near)].keys;
    const int same = shared ? piece[1].start - gid : 1;
    gid += same;
    *near += same;
  }
  return gid;
}

MeshPatch mesh_difference(const Mesh *from, const Mesh *to) {
  ARRAY(BlockKey) keys = {0};
  for (int gid = 0, near = 0; (gid = next_new_leaf(from, to, gid, &near)) < to->count; gid++)
    ARRAY_PUSH(&keys, mesh_leaf(to, gid));
  return (MeshPatch){alloc_resize(keys.items, keys.count, sizeof(BlockKey)), (int)keys.count};
}

Mesh mesh_patched(const Mesh *from, MeshPatch patch) {
  MeshWriter writer;
  writer_start(&writer, from, (int)LESSER((int64_t)from->count + patch.count, MESH_MAX_BLOCKS));
  int done = 0;
  for (int i = 0; i < patch.count; i++) {
    const BlockKey key = patch.keys[i];
    if (done < from->count) {
      const int first = mesh_find(from, key, done);
      writer_keep(&writer, done, first);
      done = mesh_find(from, key_last_point(key), first) + 1;
    }
    writer_add(&writer, key);
  }
  writer_keep(&writer, done, from->count);
  return writer_finish(&writer);
}

bool mesh_equal(const Mesh *a, const Mesh *b) {
  int near = 0;
  return a->count == b->count && next_new_leaf(a, b, 0, &near) == b->count;
}
