#include "mesh/adapt.h"

#include "base/alloc.h"
#include "mesh/key.h"
#include "mesh/neighbors.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  const Mesh *mesh;
  bool *splits;          /* per leaf */
  ARRAY(MeshFlag) edits; /* each leaf that splits, and the first child of each family that merges */
} Plan;

/* Recurses once per level at most. */
static void plan_split(Plan *plan, int gid) { // NOLINT(misc-no-recursion)
  if (plan->splits[gid]) return;
  plan->splits[gid] = true;
  ARRAY_PUSH(&plan->edits, (MeshFlag){gid, VOTE_REFINE});
  int coarser[MAX_COARSER_NEIGHBORS];
  const int count = mesh_coarser_neighbors(plan->mesh, gid, coarser);
  for (int i = 0; i < count; i++) plan_split(plan, coarser[i]);
}

/* Whether the first of `count` flags ask to derefine all the children of one parent. */
static bool starts_family(const Mesh *mesh, const MeshFlag *flags, int count) {
  const int ndim = mesh->domain->ndim;
  if (count < 1 << ndim || mesh_level(mesh, flags[0].gid) == 0) return false;
  const BlockKey parent = key_parent(mesh->keys[flags[0].gid], ndim);
  for (int child = 0; child < 1 << ndim; child++)
    if (flags[child].vote != VOTE_DEREFINE ||
        mesh->keys[flags[child].gid] != key_child(parent, ndim, child))
      return false;
  return true;
}

/* Siblings are neighbours, so this also finds a child that balance has split. */
static bool family_can_merge(const Plan *plan, int first) {
  for (int gid = first; gid < first + (1 << plan->mesh->domain->ndim); gid++) {
    Neighbor neighbors[MAX_NEIGHBORS];
    const int count = mesh_neighbors(plan->mesh, gid, neighbors);
    for (int i = 0; i < count; i++)
      if (neighbors[i].level_step + plan->splits[neighbors[i].gid] > 0) return false;
  }
  return true;
}

static MeshChange plan_edits(Plan *plan, const MeshFlag *flags, int flag_count) {
  const Mesh *mesh = plan->mesh;
  for (int i = 0; i < flag_count; i++)
    if (flags[i].vote == VOTE_REFINE && mesh_level(mesh, flags[i].gid) < mesh->domain->max_level)
      plan_split(plan, flags[i].gid);
  const int splits = (int)plan->edits.count;
  for (int i = 0; i < flag_count; i++)
    if (starts_family(mesh, flags + i, flag_count - i) && family_can_merge(plan, flags[i].gid))
      ARRAY_PUSH(&plan->edits, flags[i]);
  return (MeshChange){.splits = splits, .merges = (int)plan->edits.count - splits};
}

static int compare_gids(const void *a, const void *b) {
  return ((const MeshFlag *)a)->gid - ((const MeshFlag *)b)->gid;
}

/* The one pass over the key array: the runs between edits are copied whole. */
static void apply_edits(const Mesh *mesh, MeshFlag *edits, size_t edit_count, BlockKey *out) {
  const int ndim = mesh->domain->ndim;
  qsort(edits, edit_count, sizeof *edits, compare_gids);
  int done = 0;
  for (size_t i = 0; i < edit_count; i++) {
    const int gid = edits[i].gid;
    memcpy(out, mesh->keys + done, (size_t)(gid - done) * sizeof *out);
    out += gid - done;
    if (edits[i].vote == VOTE_REFINE) {
      for (int child = 0; child < 1 << ndim; child++)
        *out++ = key_child(mesh->keys[gid], ndim, child);
      done = gid + 1;
    } else {
      *out++ = key_parent(mesh->keys[gid], ndim);
      done = gid + (1 << ndim);
    }
  }
  memcpy(out, mesh->keys + done, (size_t)(mesh->count - done) * sizeof *out);
}

Status mesh_adapt(const Mesh *mesh, const MeshFlag *flags, int flag_count, int max_blocks,
                  Mesh *next, MeshChange *change, Error *error) {
  *next = (Mesh){.domain = mesh->domain};
  Plan plan = {.mesh = mesh, .splits = NEW(bool, mesh->count)};
  *change = plan_edits(&plan, flags, flag_count);
  free(plan.splits);

  const int64_t growth = (1 << mesh->domain->ndim) - 1;
  const int64_t count = mesh->count + growth * (change->splits - change->merges);
  const int limit = LESSER(max_blocks, MESH_MAX_BLOCKS);
  Status status = STATUS_OK;
  if (plan.edits.count > 0 && count > limit) {
    status =
        error_set(error, STATUS_FAILED,
                  "refining would take the mesh from %d to %" PRId64 " blocks, but the limit is %d",
                  mesh->count, count, limit);
  } else if (plan.edits.count > 0) {
    next->keys = alloc_resize(NULL, (size_t)count, sizeof *next->keys);
    next->count = (int)count;
    apply_edits(mesh, plan.edits.items, plan.edits.count, next->keys);
  }
  free(plan.edits.items);
  return status;
}
