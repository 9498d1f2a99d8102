/* Writing a mesh's keys in gid order, for mesh/ alone. */
#ifndef STOA_MESH_PIECES_H
#define STOA_MESH_PIECES_H

#include "mesh/mesh.h"

/* A piece is cut well inside its limits, so that a few edits seldom spill into the next. */
enum { PIECE_KEYS = 2 * PIECE_MIN_KEYS, PIECE_MAX_KEYS = 3 * PIECE_MIN_KEYS };

typedef struct {
  const Mesh *old;
  Mesh mesh; /* the pieces so far */
  int pending;
  BlockKey keys[PIECE_MAX_KEYS]; /* the first `pending` are in no piece yet */
} MeshWriter;

/** For a mesh of at most `most` leaves, on the domain of `old`, which is borrowed and may be empty.
 */
void writer_start(MeshWriter *writer, const Mesh *old, int most);
void writer_add(MeshWriter *writer, BlockKey key);
/** Adds the leaves of `old` from gid `first` up to `end`, sharing its pieces where it can. */
void writer_keep(MeshWriter *writer, int first, int end);
/** The caller frees the mesh. */
Mesh writer_finish(MeshWriter *writer);

#endif
