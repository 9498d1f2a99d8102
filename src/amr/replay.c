#include "amr/replay.h"

#include <stdlib.h>

Mesh series_mesh(const MeshSeries *series, int index) {
  Mesh mesh = mesh_copy(&series->first);
  for (int i = 0; i < index; i++) {
    Mesh before = mesh;
    mesh = mesh_patched(&before, series->patches[i]);
    mesh_free(&before);
  }
  return mesh;
}

void series_free(MeshSeries *series) {
  for (int i = 0; series->files && i < series->count; i++) free(series->files[i]);
  free((void *)series->files);
  for (int i = 0; i < series->count - 1; i++) free(series->patches[i].keys);
  free(series->patches);
  mesh_free(&series->first);
}

Replay replay_start(const MeshSeries *series, int target, int64_t waited) {
  return series->count > 0 ? (Replay){series, target, series_mesh(series, target), waited}
                           : (Replay){0};
}

void replay_advance(Replay *replay, const Mesh *mesh) {
  const MeshSeries *series = replay->series;
  if (!series) return;
  if (replay->waited == 0) {
    if (!mesh_equal(mesh, &replay->target_mesh)) return;
    /* The same keys, but in the run's own pieces, which the next comparison need not read. */
    mesh_free(&replay->target_mesh);
    replay->target_mesh = mesh_copy(mesh);
  }
  const bool is_last = replay->target == series->count - 1;
  if (++replay->waited < series->cycles_per_mesh || (is_last && !series->repeats)) return;
  Mesh reached = replay->target_mesh;
  replay->target_mesh =
      is_last ? mesh_copy(&series->first) : mesh_patched(&reached, series->patches[replay->target]);
  mesh_free(&reached);
  replay->target = is_last ? 0 : replay->target + 1;
  replay->waited = 0;
}

/* The target is balanced, so no split that balance adds takes a block past it. */
Vote replay_vote(const Replay *replay, const Mesh *mesh, int gid) {
  const Mesh *target = &replay->target_mesh;
  const int wanted = mesh_level(target, mesh_find(target, mesh_leaf(mesh, gid), gid));
  const int level = mesh_level(mesh, gid);
  if (wanted == level) return VOTE_KEEP;
  return wanted > level ? VOTE_REFINE : VOTE_DEREFINE;
}
