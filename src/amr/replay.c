#include "amr/replay.h"

#include <stdlib.h>

Mesh replay_mesh(const Replay *replay, int index) {
  Mesh mesh = mesh_copy(&replay->first);
  for (int i = 0; i < index; i++) {
    Mesh before = mesh;
    mesh = mesh_patched(&before, replay->patches[i]);
    mesh_free(&before);
  }
  return mesh;
}

void replay_seek(Replay *replay, int index) {
  mesh_free(&replay->target_mesh);
  replay->target_mesh = replay_mesh(replay, index);
  replay->target = index;
}

void replay_advance(Replay *replay, const Mesh *mesh) {
  if (replay->count == 0) return;
  if (replay->waited == 0) {
    if (!mesh_equal(mesh, &replay->target_mesh)) return;
    /* The same keys, but in the run's own pieces, which the next comparison need not read. */
    mesh_free(&replay->target_mesh);
    replay->target_mesh = mesh_copy(mesh);
  }
  if (++replay->waited < replay->cycles_per_mesh) return;
  if (replay->target < replay->count - 1) {
    Mesh reached = replay->target_mesh;
    replay->target_mesh = mesh_patched(&reached, replay->patches[replay->target++]);
    mesh_free(&reached);
    replay->waited = 0;
  } else if (replay->repeats) {
    replay_seek(replay, 0);
    replay->waited = 0;
  }
}

/* The target is balanced, so no split that balance adds takes a block past it. */
Vote replay_vote(const Replay *replay, const Mesh *mesh, int gid) {
  const Mesh *target = &replay->target_mesh;
  const int wanted = mesh_level(target, mesh_find(target, mesh_leaf(mesh, gid), gid));
  const int level = mesh_level(mesh, gid);
  if (wanted == level) return VOTE_KEEP;
  return wanted > level ? VOTE_REFINE : VOTE_DEREFINE;
}

void replay_free(Replay *replay) {
  for (int i = 0; replay->files && i < replay->count; i++) free(replay->files[i]);
  free((void *)replay->files);
  for (int i = 0; i < replay->count - 1; i++) free(replay->patches[i].keys);
  free(replay->patches);
  mesh_free(&replay->first);
  mesh_free(&replay->target_mesh);
  *replay = (Replay){0};
}
