#include "mesh/adapt.h"

#include "base/alloc.h"
#include "mesh/key.h"
#include "mesh/neighbors.h"
#include "mesh/pieces.h"

#include <inttypes.h>

typedef struct {
  const Mesh *mesh;
  uint64_t *splits; /* a bit for each leaf */
  int split_count;
  ARRAY(int) merges; /* the first child of each family that merges, in gid order */
} Plan;

static bool splits(const Plan *plan, int gid) { return plan->splits[gid / 64] >> gid % 64 & 1; }

/* Recurses once per level at most. */
static void plan_split(Plan *plan, int gid) { // NOLINT(misc-no-recursion)
  if (splits(plan, gid)) return;
  plan->splits[gid / 64] |= UINT64_C(1) << gid % 64;
  plan->split_count++;
  int coarser[MAX_COARSER_NEIGHBORS];
  const int count = mesh_coarser_neighbors(plan->mesh, gid, coarser);
  for (int i = 0; i < count; i++) plan_split(plan, coarser[i]);
}

/* Whether the first of `count` flags ask to derefine all the children of one parent. If as many
 * leaves reach from its first child to its last, they are its children. */
static bool starts_family(const Mesh *mesh, const MeshFlag *flags, int count) {
  const int ndim = mesh->domain->ndim, last = (1 << ndim) - 1;
  if (count <= last || flags[last].gid != flags[0].gid + last) return false;
  const BlockKey key = mesh_leaf(mesh, flags[0].gid);
  if (key_child_index(key, ndim) != 0 || mesh_level(mesh, flags[0].gid) == 0) return false;
  for (int child = 0; child <= last; child++)
    if (flags[child].vote != VOTE_DEREFINE) return false;
  return mesh_leaf(mesh, flags[last].gid) == key_child(key_parent(key, ndim), ndim, last);
}

/* Balance splits a child only for a finer leaf that touches it, so that case is found too. */
static bool family_can_merge(const Plan *plan, int first_child) {
  const Mesh *mesh = plan->mesh;
  if (mesh_level(mesh, first_child) == mesh->domain->max_level) return true;
  const uint64_t size = key_marker(mesh_leaf(mesh, first_child));
  Neighbor neighbors[MAX_NEIGHBORS];
  const int count = mesh_family_neighbors(mesh, first_child, neighbors);
  for (int i = 0; i < count; i++) {
    const int gid = neighbors[i].gid;
    if (neighbors[i].level_step <= 0) continue;
    if (splits(plan, gid) || key_marker(mesh_leaf(mesh, gid)) < size) return false;
  }
  return true;
}

static void plan_edits(Plan *plan, const MeshFlag *flags, int flag_count) {
  const Mesh *mesh = plan->mesh;
  for (int i = 0; i < flag_count; i++)
    if (flags[i].vote == VOTE_REFINE && mesh_level(mesh, flags[i].gid) < mesh->domain->max_level)
      plan_split(plan, flags[i].gid);
  for (int i = 0; i < flag_count; i++) {
    if (!starts_family(mesh, flags + i, flag_count - i)) continue;
    if (family_can_merge(plan, flags[i].gid)) ARRAY_PUSH(&plan->merges, flags[i].gid);
    i += (1 << mesh->domain->ndim) - 1;
  }
}

/* The first leaf from `gid` on that splits, or else the number of leaves. */
static int next_split(const Plan *plan, int gid) {
  const int last = plan->mesh->count / 64;
  int word = gid / 64;
  uint64_t ahead = plan->splits[word] >> gid % 64 << gid % 64;
  while (!ahead && word < last) ahead = plan->splits[++word];
  return ahead ? 64 * word + __builtin_ctzll(ahead) : plan->mesh->count;
}

static Mesh apply_edits(const Plan *plan, int count) {
  const Mesh *mesh = plan->mesh;
  const int ndim = mesh->domain->ndim;
  MeshWriter writer;
  writer_start(&writer, mesh, count);
  size_t merged = 0;
  for (int done = 0;;) {
    const int split = next_split(plan, done);
    for (; merged < plan->merges.count && plan->merges.items[merged] < split; merged++) {
      const int first_child = plan->merges.items[merged];
      writer_keep(&writer, done, first_child);
      writer_add(&writer, key_parent(mesh_leaf(mesh, first_child), ndim));
      done = first_child + (1 << ndim);
    }
    writer_keep(&writer, done, split);
    if (split == mesh->count) return writer_finish(&writer);
    const BlockKey parent = mesh_leaf(mesh, split);
    for (int child = 0; child < 1 << ndim; child++)
      writer_add(&writer, key_child(parent, ndim, child));
    done = split + 1;
  }
}

Status mesh_adapt(const Mesh *mesh, const MeshFlag *flags, int flag_count, int max_blocks,
                  Mesh *next, MeshChange *change, Error *error) {
  *next = (Mesh){.domain = mesh->domain};
  Plan plan = {.mesh = mesh, .splits = NEW(uint64_t, mesh->count / 64 + 1)};
  plan_edits(&plan, flags, flag_count);
  *change = (MeshChange){.splits = plan.split_count, .merges = (int)plan.merges.count};

  const bool changes = change->splits + change->merges > 0;
  const int64_t growth = (1 << mesh->domain->ndim) - 1;
  const int64_t count = mesh->count + growth * (change->splits - change->merges);
  const int limit = LESSER(max_blocks, MESH_MAX_BLOCKS);
  Status status = STATUS_OK;
  if (changes && count > limit)
    status =
        error_set(error, STATUS_FAILED,
                  "refining would take the mesh from %d to %" PRId64 " blocks, but the limit is %d",
                  mesh->count, count, limit);
  else if (changes)
    *next = apply_edits(&plan, (int)count);
  free(plan.splits);
  free(plan.merges.items);
  return status;
}
