#include "mesh/pieces.h"

#include "base/alloc.h"

#include <string.h>

/* The meshes that were made from one another. Their pieces' owners are counted here and not beside
 * the keys, so that sharing a piece does not fetch it from memory. */
typedef struct Lineage {
  int meshes;
  ARRAY(int) owners; /* by id */
  ARRAY(int) spare_ids;
} Lineage;

void writer_start(MeshWriter *writer, const Mesh *old, int most) {
  const size_t room = (size_t)most / PIECE_MIN_KEYS + 2;
  writer->old = old;
  writer->pending = 0;
  writer->mesh = (Mesh){.domain = old->domain,
                        .pieces = alloc_resize(NULL, room, sizeof(KeyPiece)),
                        .heads = alloc_resize(NULL, room, sizeof(BlockKey)),
                        .directory = alloc_resize(NULL, room, sizeof(int)),
                        .lineage = old->lineage ? old->lineage : NEW(Lineage, 1)};
  writer->mesh.lineage->meshes++;
}

static void append_piece(Mesh *mesh, KeyPiece piece, BlockKey head, int count) {
  piece.start = mesh->count;
  mesh->count += count;
  mesh->lineage->owners.items[piece.id]++;
  mesh->heads[mesh->piece_count] = head;
  mesh->pieces[mesh->piece_count++] = piece;
}

/* Makes a piece of the first `count` pending keys. */
static void cut_piece(MeshWriter *writer, int count) {
  Lineage *lineage = writer->mesh.lineage;
  if (lineage->spare_ids.count == 0) {
    ARRAY_PUSH(&lineage->spare_ids, (int)lineage->owners.count);
    ARRAY_PUSH(&lineage->owners, 0);
  }
  const KeyPiece piece = {.keys = alloc_resize(NULL, (size_t)count, sizeof(BlockKey)),
                          .id = lineage->spare_ids.items[--lineage->spare_ids.count]};
  memcpy(piece.keys, writer->keys, (size_t)count * sizeof(BlockKey));
  append_piece(&writer->mesh, piece, writer->keys[0], count);
  writer->pending -= count;
  memmove(writer->keys, writer->keys + count, (size_t)writer->pending * sizeof(BlockKey));
}

void writer_add(MeshWriter *writer, BlockKey key) {
  writer->keys[writer->pending++] = key;
  if (writer->pending == PIECE_MAX_KEYS) cut_piece(writer, PIECE_KEYS);
}

static void add_keys(MeshWriter *writer, const BlockKey *keys, int count) {
  for (int done = 0, part = 0; done < count; done += part) {
    part = LESSER(count - done, PIECE_MAX_KEYS - writer->pending);
    memcpy(writer->keys + writer->pending, keys + done, (size_t)part * sizeof *keys);
    writer->pending += part;
    if (writer->pending == PIECE_MAX_KEYS) cut_piece(writer, PIECE_KEYS);
  }
}

void writer_keep(MeshWriter *writer, int first, int end) {
  const Mesh *old = writer->old;
  if (first >= end) return;
  for (int index = mesh_piece(old, first); first < end; index++) {
    const KeyPiece piece = old->pieces[index];
    const int stop = old->pieces[index + 1].start;
    const bool whole = first == piece.start && stop <= end;
    if (whole && writer->pending >= PIECE_MIN_KEYS) cut_piece(writer, writer->pending);
    if (whole && writer->pending == 0)
      append_piece(&writer->mesh, piece, old->heads[index], stop - first);
    else
      add_keys(writer, piece.keys + (first - piece.start), LESSER(stop, end) - first);
    first = stop;
  }
}

Mesh writer_finish(MeshWriter *writer) {
  if (writer->pending > 0) cut_piece(writer, writer->pending);
  const Mesh mesh = writer->mesh;
  mesh.pieces[mesh.piece_count] = (KeyPiece){.start = mesh.count};
  for (int gid = 0, piece = 0; gid < mesh.count; gid += PIECE_MIN_KEYS) {
    piece += gid >= mesh.pieces[piece + 1].start;
    mesh.directory[gid / PIECE_MIN_KEYS] = piece;
  }
  return mesh;
}

Mesh mesh_copy(const Mesh *mesh) {
  MeshWriter writer;
  writer_start(&writer, mesh, mesh->count);
  writer_keep(&writer, 0, mesh->count);
  return writer_finish(&writer);
}

void mesh_free(Mesh *mesh) {
  Lineage *lineage = mesh->lineage;
  for (int i = 0; i < mesh->piece_count; i++) {
    const KeyPiece *piece = &mesh->pieces[i];
    if (--lineage->owners.items[piece->id] > 0) continue;
    free(piece->keys);
    ARRAY_PUSH(&lineage->spare_ids, piece->id);
  }
  if (lineage && --lineage->meshes == 0) {
    free(lineage->owners.items);
    free(lineage->spare_ids.items);
    free(lineage);
  }
  free(mesh->pieces);
  free(mesh->heads);
  free(mesh->directory);
  *mesh = (Mesh){.domain = mesh->domain};
}
