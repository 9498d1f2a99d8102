/* A linear octree: the sorted keys of its leaves, the same on every rank. A block's position in
 * that array is its gid. Leaves that touch differ by at most one level. Nothing here is
 * collective. */
#ifndef STOA_MESH_MESH_H
#define STOA_MESH_MESH_H

#include "mesh/domain.h"

/** The Morton index in the enclosing cube, then a 1 bit, then zeros. The place of that bit gives
 *  the level, and the keys of disjoint blocks sort in gid order. */
typedef uint64_t BlockKey;

/** A run of keys. They are never changed, and belong to all the meshes that have them. */
typedef struct {
  BlockKey *keys;
  int start; /* the gid of the first, in this mesh */
  int id;    /* among the lineage's pieces */
} KeyPiece;

/** Every piece but a mesh's last has at least this many keys. */
enum { PIECE_MIN_KEYS = 128 };

/** The array is kept in pieces, so that a mesh shares with the next all that did not change.
 *  Zeroed, it is empty. */
typedef struct {
  const Domain *domain; /* borrowed */
  int count;
  int piece_count;
  KeyPiece *pieces; /* and then one that starts at `count` */
  BlockKey *heads;  /* each piece's first key */
  int *directory;   /* the piece that holds gid i * PIECE_MIN_KEYS */
  struct Lineage *lineage;
} Mesh;

static inline int mesh_piece(const Mesh *mesh, int gid) {
  const int piece = mesh->directory[(unsigned)gid / PIECE_MIN_KEYS];
  return piece + (gid >= mesh->pieces[piece + 1].start);
}

static inline BlockKey mesh_leaf(const Mesh *mesh, int gid) {
  const KeyPiece *piece = &mesh->pieces[mesh_piece(mesh, gid)];
  return piece->keys[gid - piece->start];
}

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
 *  with the numbers, before it is allocated, and `mesh` left empty. The caller frees it. */
Status mesh_create(const Domain *domain, Deck *deck, int max_blocks, Mesh *mesh, Error *error);
/** From leaves in gid order. Refuses any that do not tile the domain in balance, or that are finer
 *  than `max_level`. Free `mesh` whatever the status. */
Status mesh_from_leaves(const Domain *domain, const Location *leaves, int count, Mesh *mesh,
                        Error *error);
/** Copies no keys. The two meshes may be freed in either order. */
Mesh mesh_copy(const Mesh *mesh);
/** Leaves the mesh empty. */
void mesh_free(Mesh *mesh);

#endif
