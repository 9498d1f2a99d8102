/* Any metadata of a restart or replay file gives either one printable error, or a mesh that a
 * replay can leave for the root grid and come back to.
 *
 * The bytes build a valid file, by splitting blocks of a small root grid, and then overwrite some
 * of its numbers. What is left over is its deck. */
#include "amr/replay.h"
#include "base/alloc.h"
#include "deck/text.h"
#include "mesh/neighbors.h"
#include "output/snapshot.h"

#include <string.h>

enum { MOST_BLOCKS = 400 };

typedef struct {
  const uint8_t *next, *end;
} Bytes;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds, const char *property) {
  if (holds) return;
  fprintf(stderr, "violated: %s\n", property);
  abort();
}

static int take(Bytes *bytes, int choices) {
  return bytes->next < bytes->end ? *bytes->next++ % choices : 0;
}

static SnapshotHeader valid_header(Bytes *bytes) {
  SnapshotHeader header = {.parthenon_version = PARTHENON_FORMAT_VERSION,
                           .blocks = 1,
                           .nghost = 2,
                           .moment.dt = 1,
                           .bookmark.unclipped_dt = 1};
  header.stoa_version = take(bytes, 2);
  header.ndim = 1 + take(bytes, 3);
  header.includes_ghost = take(bytes, 2);
  for (int d = 0; d < 3; d++) {
    const int roots = d < header.ndim ? 1 + take(bytes, 3) : 1;
    header.blocks *= roots;
    header.root_cells[d] = d < header.ndim ? 4 * roots : 1;
    header.block_cells[d] = d < header.ndim ? 4 + 4 * header.includes_ghost : 1;
    header.state_shape[4 - d] = header.block_cells[d];
    header.extent[d][1] = 1;
    header.boundary[d][0] = header.boundary[d][1] = take(bytes, 3);
  }
  header.state_shape[1] = 5;
  return header;
}

static void adapt(Mesh *mesh, const MeshFlag *flags, int count, int most) {
  Mesh next;
  MeshChange change;
  mesh_adapt(mesh, flags, count, most, &next, &change, &(Error){0});
  if (next.count == 0) return;
  mesh_free(mesh);
  *mesh = next;
}

static Mesh root_grid(const Domain *domain) {
  static const Key *const tables[] = {domain_keys, NULL};
  Deck *deck = deck_create(tables);
  Mesh mesh;
  require(mesh_create(domain, deck, MOST_BLOCKS, &mesh, &(Error){0}) == STATUS_OK, "a root grid");
  deck_destroy(deck);
  return mesh;
}

/* As in a file: one level and three indices for each block. */
typedef struct {
  int64_t *levels, *indices;
} Tables;

static Snapshot valid_snapshot(Bytes *bytes, Tables *tables) {
  Snapshot snapshot = {.header = valid_header(bytes)};
  Domain domain;
  require(snapshot_check(&snapshot.header, FOR_REPLAY, &domain, &(Error){0}) == STATUS_OK,
          "a valid header passes");
  Mesh mesh = root_grid(&domain);
  for (int splits = take(bytes, 32); splits > 0; splits--)
    adapt(&mesh, &(MeshFlag){take(bytes, mesh.count), VOTE_REFINE}, 1, MOST_BLOCKS);
  snapshot.header.blocks = snapshot.header.state_shape[0] = mesh.count;
  tables->levels = NEW(int64_t, mesh.count);
  tables->indices = NEW(int64_t, 3 * mesh.count);
  for (int gid = 0; gid < mesh.count; gid++) {
    const Location location = mesh_location(&mesh, gid);
    tables->levels[gid] = location.level;
    for (int d = 0; d < 3; d++) tables->indices[3 * gid + d] = location.index[d];
  }
  mesh_free(&mesh);
  return snapshot;
}

static void damage(Snapshot *snapshot, Tables tables, int blocks, Bytes *bytes) {
  for (int edits = take(bytes, 8); edits > 0; edits--) {
    void *const arrays[] = {&snapshot->header, tables.levels, tables.indices};
    const int words[] = {sizeof snapshot->header / 8, blocks, 3 * blocks};
    const int which = take(bytes, 3), word = take(bytes, words[which]);
    uint64_t value = 0;
    for (int length = 1 + take(bytes, 8); length > 0; length--)
      value = value << 8 | (uint64_t)take(bytes, 256);
    memcpy((char *)arrays[which] + 8 * word, &value, sizeof value);
  }
}

static bool has_finer_neighbor(const Mesh *mesh, int gid) {
  Neighbor neighbors[MAX_NEIGHBORS];
  bool finer = false;
  for (int i = mesh_neighbors(mesh, gid, neighbors); i-- > 0;) finer |= neighbors[i].level_step > 0;
  return finer;
}

static void require_replay_returns(const Mesh *first) {
  MeshSeries series = {.first = root_grid(first->domain), .count = 3, .cycles_per_mesh = 1};
  series.patches = NEW(MeshPatch, 2);
  series.patches[0] = mesh_difference(&series.first, first);
  series.patches[1] = mesh_difference(first, &series.first);
  Replay replay = replay_start(&series, 0, 0);
  Mesh mesh = root_grid(first->domain);
  for (int cycle = 0; replay.target < 2 || replay.waited == 0; cycle++) {
    require(cycle < 2 * MESH_MAX_LEVELS + 3, "a replay moves one level a cycle");
    replay_advance(&replay, &mesh);
    MeshFlag flags[MOST_BLOCKS];
    int count = 0;
    for (int gid = 0; gid < mesh.count; gid++) {
      const Vote vote = replay_vote(&replay, &mesh, gid);
      if (vote == VOTE_REFINE || (vote == VOTE_DEREFINE && !has_finer_neighbor(&mesh, gid)))
        flags[count++] = (MeshFlag){gid, vote};
    }
    adapt(&mesh, flags, count, MOST_BLOCKS);
  }
  mesh_free(&mesh);
  mesh_free(&replay.target_mesh);
  series_free(&series);
}

static void require_deck_keeps_its_lines(const Bytes *bytes) {
  static const Key *const tables[] = {domain_keys, NULL};
  const size_t size = (size_t)(bytes->end - bytes->next);
  char *deck = memcpy(NEW(char, size + 1), bytes->next, size);
  snapshot_drop_unknown_keys(deck, tables);
  for (size_t i = 0; i < size; i++)
    require((deck[i] == '\n') == (bytes->next[i] == '\n'), "lines keep their numbers");
  free(deck);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Bytes bytes = {data, data + size};
  Tables tables;
  Snapshot snapshot = valid_snapshot(&bytes, &tables);
  const int blocks = (int)snapshot.header.blocks;
  damage(&snapshot, tables, blocks, &bytes);
  /* The reader turns names into kinds, so it can give no others. */
  for (int i = 0; i < 6; i++) snapshot.header.boundary[i / 2][i % 2] %= 3U;

  Error error = {0};
  Domain *domain = &snapshot.domain;
  /* The reader refuses arrays that are shorter than the header says. */
  if (snapshot_check(&snapshot.header, take(&bytes, 2), domain, &error) == STATUS_OK &&
      snapshot.header.blocks <= blocks &&
      snapshot_set_mesh(&snapshot, tables.levels, tables.indices, &error) == STATUS_OK) {
    require(!geometry_difference(domain, domain).name, "a domain matches itself");
    snapshot.mesh.domain = domain;
    require_replay_returns(&snapshot.mesh);
  }
  if (error.status != STATUS_OK)
    require(error.status == STATUS_BAD_INPUT && !text_has_control(error.message), "one-line error");
  require_deck_keeps_its_lines(&bytes);
  free(tables.levels);
  free(tables.indices);
  snapshot_free(&snapshot);
  return 0;
}
