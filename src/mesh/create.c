/* The two ways to a first mesh: from a deck, and from a list of leaves. */
#include "base/alloc.h"
#include "mesh/key.h"
#include "mesh/neighbors.h"
#include "mesh/pieces.h"
#include "mesh/regions.h"

static Location child_of(Location parent, int child) {
  Location location = {.level = parent.level + 1};
  for (int d = 0; d < 3; d++) location.index[d] = 2 * parent.index[d] + (child >> d & 1);
  return location;
}

/* Appends the leaves within a block. Levels below 0 lie between the cube and the root grid.
 * `regions` are the `count` that split the parent, with room behind them for the finer levels. */
// NOLINTNEXTLINE(misc-no-recursion)
static void append_leaves(MeshWriter *writer, Location block, const Region **regions, int count) {
  const Domain *domain = writer->mesh.domain;
  for (int d = 0; d < 3 && block.level <= 0; d++)
    if (block.index[d] << -block.level >= domain->root_blocks[d]) return;
  if (block.level >= 0) {
    const Region **parents = regions;
    const int parent_count = count;
    regions += count;
    count = 0;
    for (int i = 0; i < parent_count; i++)
      if (region_splits(domain, parents[i], block)) regions[count++] = parents[i];
    if (count == 0) {
      writer_add(writer, mesh_key(domain, block));
      return;
    }
  }
  for (int child = 0; child < 1 << domain->ndim; child++)
    append_leaves(writer, child_of(block, child), regions, count);
}

static Status build(Mesh *mesh, Regions regions, int max_blocks, Error *error) {
  const Domain *domain = mesh->domain;
  const double leaves = regions_count_leaves(domain, regions);
  if (leaves > max_blocks)
    return error_set(
        error, STATUS_BAD_INPUT,
        "the mesh has %.0f blocks (a root grid of %d x %d x %d%s), but the limit is %d", leaves,
        domain->root_blocks[0], domain->root_blocks[1], domain->root_blocks[2],
        regions.count > 0 ? ", and static regions" : "", max_blocks);
  MeshWriter writer;
  writer_start(&writer, mesh, (int)leaves);
  const Region **lists = NEW(const Region *, (MESH_MAX_LEVELS + 1) * regions.count);
  for (size_t i = 0; i < regions.count; i++) lists[i] = &regions.items[i];
  append_leaves(&writer, (Location){.level = -domain->root_level}, lists, (int)regions.count);
  free((void *)lists);
  *mesh = writer_finish(&writer);
  return STATUS_OK;
}

Status mesh_create(const Domain *domain, Deck *deck, int max_blocks, Mesh *mesh, Error *error) {
  *mesh = (Mesh){.domain = domain};
  const Regions regions = regions_read(deck, domain);
  Status status = deck_status(deck, error);
  if (status == STATUS_OK)
    status = build(mesh, regions, LESSER(max_blocks, MESH_MAX_BLOCKS), error);
  free(regions.items);
  return status;
}

static Status check_location(const Domain *domain, Location leaf, int gid, Error *error) {
  if (leaf.level < 0 || leaf.level > domain->max_level)
    return error_set(error, STATUS_BAD_INPUT, "block %d is on level %d, outside 0 to %d", gid,
                     leaf.level, domain->max_level);
  for (int d = 0; d < 3; d++) {
    const int extent = d < domain->ndim ? domain->root_blocks[d] << leaf.level : 1;
    if (leaf.index[d] < 0 || leaf.index[d] >= extent)
      return error_set(error, STATUS_BAD_INPUT,
                       "block %d has index %d along x%d, outside 0 to %d on level %d", gid,
                       leaf.index[d], d + 1, extent - 1, leaf.level);
  }
  return STATUS_OK;
}

/* Blocks inside the domain tile it if they are disjoint and have its volume. */
static Status check_tiling(const Mesh *mesh, Error *error) {
  uint64_t volume = key_marker(mesh_leaf(mesh, 0));
  for (int gid = 1; gid < mesh->count; gid++) {
    const BlockKey previous = mesh_leaf(mesh, gid - 1);
    if (key_corner(mesh_leaf(mesh, gid)) <= key_last_point(previous))
      return error_set(error, STATUS_BAD_INPUT, "blocks %d and %d overlap or are out of order",
                       gid - 1, gid);
    volume += key_marker(mesh_leaf(mesh, gid));
  }
  const Domain *domain = mesh->domain;
  const uint64_t root_volume = key_marker(mesh_key(domain, (Location){0}));
  if (volume != (uint64_t)domain_root_count(domain) * root_volume)
    return error_set(error, STATUS_BAD_INPUT,
                     "the %d blocks leave a hole in the root grid of %d x %d x %d", mesh->count,
                     domain->root_blocks[0], domain->root_blocks[1], domain->root_blocks[2]);
  return STATUS_OK;
}

static Status check_balance(const Mesh *mesh, Error *error) {
  for (int gid = 0; gid < mesh->count; gid++) {
    int coarser[MAX_COARSER_NEIGHBORS];
    const int count = mesh_coarser_neighbors(mesh, gid, coarser);
    for (int i = 0; i < count; i++)
      if (mesh_level(mesh, coarser[i]) < mesh_level(mesh, gid) - 1)
        return error_set(error, STATUS_BAD_INPUT,
                         "block %d on level %d touches block %d on level %d, breaking 2:1 balance",
                         gid, mesh_level(mesh, gid), coarser[i], mesh_level(mesh, coarser[i]));
  }
  return STATUS_OK;
}

Status mesh_from_leaves(const Domain *domain, const Location *leaves, int count, Mesh *mesh,
                        Error *error) {
  *mesh = (Mesh){.domain = domain};
  if (count < 1 || count > MESH_MAX_BLOCKS)
    return error_set(error, STATUS_BAD_INPUT, "a mesh has 1 to %d blocks, not %d", MESH_MAX_BLOCKS,
                     count);
  for (int gid = 0; gid < count; gid++) TRY(check_location(domain, leaves[gid], gid, error));
  MeshWriter writer;
  writer_start(&writer, mesh, count);
  for (int gid = 0; gid < count; gid++) writer_add(&writer, mesh_key(domain, leaves[gid]));
  *mesh = writer_finish(&writer);
  TRY(check_tiling(mesh, error));
  return check_balance(mesh, error);
}
