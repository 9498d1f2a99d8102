#include "amr/forecast.h"

#include "amr/startup.h"

/* A block that stays keeps its derefinement counter. */
static void add_mesh(Forecast *forecast, Mesh next) {
  int *counts = NEW(int, next.count);
  for (int gid = 0, old = 0; forecast->meshes.count > 0 && gid < next.count; gid++) {
    const Mesh *mesh = forecast_last(forecast);
    const BlockKey key = mesh_leaf(&next, gid);
    old = mesh_find(mesh, key, old + 1);
    if (mesh_leaf(mesh, old) == key) counts[gid] = forecast->derefine_counts[old];
  }
  free(forecast->derefine_counts);
  forecast->derefine_counts = counts;
  ARRAY_PUSH(&forecast->meshes, (ForecastMesh){forecast->cycle, next});
}

/* mesh_adapt() itself refuses a merge beside finer blocks. */
static Status tag_and_adapt(Forecast *forecast, Error *error) {
  const Mesh *mesh = forecast_last(forecast);
  if (mesh->domain->refinement != REFINEMENT_ADAPTIVE) return STATUS_OK;
  const Vote of_flow = forecast->criteria->flow.count > 0 ? VOTE_KEEP : VOTE_DEREFINE;
  ARRAY(MeshFlag) flags = {0};
  for (int gid = 0; gid < mesh->count; gid++) {
    const Vote scripted = criteria_scripted_vote(forecast->criteria, mesh, gid, forecast->cycle);
    const Vote vote =
        criteria_count_vote(mesh->domain, mesh_level(mesh, gid), GREATER(scripted, of_flow),
                            &forecast->derefine_counts[gid]);
    if (vote != VOTE_KEEP) ARRAY_PUSH(&flags, (MeshFlag){gid, vote});
  }
  Mesh next;
  MeshChange change;
  if (mesh_adapt(mesh, flags.items, (int)flags.count, forecast->max_blocks, &next, &change,
                 error) != STATUS_OK)
    error->status = STATUS_BAD_INPUT;
  free(flags.items);
  if (next.count > 0) add_mesh(forecast, next);
  return error->status;
}

Status forecast_start(Forecast *forecast, Mesh first, int64_t cycle, bool settles, Error *error) {
  forecast->cycle = cycle;
  add_mesh(forecast, first);
  const int passes = settles ? startup_most_passes(first.domain) : 0;
  for (int pass = 0, blocks = 0; pass < passes && blocks != forecast_last(forecast)->count;
       pass++) {
    blocks = forecast_last(forecast)->count;
    TRY(tag_and_adapt(forecast, error));
  }
  forecast->settled = forecast->meshes.count - 1;
  return STATUS_OK;
}

Status forecast_step(Forecast *forecast, Error *error) {
  forecast->cycle++;
  replay_advance(&forecast->criteria->replay, forecast_last(forecast));
  return tag_and_adapt(forecast, error);
}

void forecast_free(Forecast *forecast) {
  for (size_t i = 0; i < forecast->meshes.count; i++) mesh_free(&forecast->meshes.items[i].mesh);
  free(forecast->meshes.items);
  free(forecast->derefine_counts);
}
