/* A mesh as a plain list of boxes, compared pair by pair: slow, and sharing no code with mesh/. */
#ifndef STOA_TESTS_MESH_BRUTE_FORCE_H
#define STOA_TESTS_MESH_BRUTE_FORCE_H

#include "../unit.h"
#include "base/alloc.h"
#include "mesh/adapt.h"

typedef ARRAY(Location) Leaves;

static inline int random_below(uint64_t *seed, int bound) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (int)((*seed >> 33) % (uint64_t)bound);
}

/** Root grids 1 to 5 blocks wide (3 in 3D), each direction periodic or not. */
static inline Domain random_domain(uint64_t *seed, int ndim) {
  Domain domain = {.ndim = ndim, .nghost = 2, .max_level = 9 - 2 * ndim, .max = {1, 1, 1}};
  for (int d = 0; d < 3; d++) {
    domain.root_blocks[d] = d < ndim ? 1 + random_below(seed, ndim == 3 ? 3 : 5) : 1;
    domain.block_cells[d] = d < ndim ? 4 : 1;
    domain.boundary[d][0] = random_below(seed, 2) ? BOUNDARY_PERIODIC : BOUNDARY_OUTFLOW;
    domain.boundary[d][1] = domain.boundary[d][0];
  }
  domain_set_levels(&domain);
  return domain;
}

/** A block's lower edge, in units in which a root block is 2^30 wide. */
static inline int64_t lower_edge(Location block, int d) {
  return (int64_t)block.index[d] << (30 - block.level);
}

/** Bit `offset + 1` is set if, along `d`, an image of `b` ends where `a` starts (-1), overlaps it
 *  (0), or starts where it ends (+1). */
static inline int contacts(const Domain *domain, Location a, Location b, int d) {
  if (d >= domain->ndim) return 2;
  const int images = domain->boundary[d][0] == BOUNDARY_PERIODIC;
  const int64_t a_low = lower_edge(a, d);
  const int64_t a_high = a_low + (1 << (30 - a.level));
  int found = 0;
  for (int image = -images; image <= images; image++) {
    const int64_t b_low = lower_edge(b, d) + image * ((int64_t)domain->root_blocks[d] << 30);
    const int64_t b_high = b_low + (1 << (30 - b.level));
    found |= (b_high == a_low) | (b_low < a_high && a_low < b_high) << 1 | (b_low == a_high) << 2;
  }
  return found;
}

static inline bool touches(const Domain *domain, Location a, Location b) {
  return contacts(domain, a, b, 0) && contacts(domain, a, b, 1) && contacts(domain, a, b, 2);
}

static inline int compare_morton(const void *a, const void *b) {
  for (int bit = 60; bit >= 0; bit--)
    for (int d = 2; d >= 0; d--) {
      const int difference = (int)(lower_edge(*(const Location *)a, d) >> bit & 1) -
                             (int)(lower_edge(*(const Location *)b, d) >> bit & 1);
      if (difference) return difference;
    }
  return 0;
}

static inline int child_number(Location block) {
  return block.index[0] % 2 + 2 * (block.index[1] % 2) + 4 * (block.index[2] % 2);
}

static inline Location parent_of(Location block) {
  return (Location){block.level - 1, {block.index[0] / 2, block.index[1] / 2, block.index[2] / 2}};
}

static inline bool same_block(Location a, Location b) {
  return a.level == b.level && a.index[0] == b.index[0] && a.index[1] == b.index[1] &&
         a.index[2] == b.index[2];
}

static inline Leaves root_leaves(const Domain *domain) {
  const int *blocks = domain->root_blocks;
  const int count = blocks[0] * blocks[1] * blocks[2];
  Leaves leaves = {NEW(Location, count), (size_t)count, (size_t)count};
  for (int i = 0; i < count; i++)
    leaves.items[i] =
        (Location){0, {i % blocks[0], i / blocks[0] % blocks[1], i / blocks[0] / blocks[1]}};
  qsort(leaves.items, leaves.count, sizeof *leaves.items, compare_morton);
  return leaves;
}

/** Turns into VOTE_REFINE the votes of exactly those leaves that balance forces to split. */
static inline void spread_splits(const Domain *domain, Leaves leaves, int *votes) {
  for (int level = domain->max_level; level > 0; level--)
    for (size_t a = 0; a < leaves.count; a++) {
      if (leaves.items[a].level != level || votes[a] != VOTE_REFINE) continue;
      for (size_t b = 0; b < leaves.count; b++)
        if (leaves.items[b].level < level && touches(domain, leaves.items[a], leaves.items[b]))
          votes[b] = VOTE_REFINE;
    }
}

static inline bool parent_forms(const Domain *domain, Leaves leaves, const int *votes,
                                Location parent) {
  int willing = 0;
  for (size_t i = 0; i < leaves.count; i++) {
    const Location leaf = leaves.items[i];
    const int next_level = leaf.level + (votes[i] == VOTE_REFINE);
    if (next_level > parent.level + 1 && touches(domain, parent, leaf)) return false;
    willing += votes[i] == VOTE_DEREFINE && same_block(parent_of(leaf), parent);
  }
  return willing == 1 << domain->ndim;
}

/** Applies one vote per leaf. Overwrites `votes`. */
static inline MeshChange adapt_leaves(const Domain *domain, Leaves *leaves, int *votes) {
  const int children = 1 << domain->ndim;
  spread_splits(domain, *leaves, votes);
  Leaves next = {0};
  MeshChange change = {0};
  for (size_t i = 0; i < leaves->count; i++) {
    const Location leaf = leaves->items[i];
    const int *at = leaf.index;
    if (votes[i] == VOTE_REFINE) {
      for (int c = 0; c < children; c++)
        ARRAY_PUSH(&next,
                   (Location){leaf.level + 1,
                              {2 * at[0] + c % 2, 2 * at[1] + c / 2 % 2, 2 * at[2] + c / 4}});
      change.splits++;
    } else if (leaf.level > 0 && child_number(leaf) == 0 &&
               parent_forms(domain, *leaves, votes, parent_of(leaf))) {
      ARRAY_PUSH(&next, parent_of(leaf));
      change.merges++;
      i += (size_t)children - 1;
    } else {
      ARRAY_PUSH(&next, leaf);
    }
  }
  free(leaves->items);
  *leaves = next;
  return change;
}

static inline void assert_same_leaves(const Mesh *mesh, Leaves leaves) {
  assert_int_equal(mesh->count, leaves.count);
  for (size_t i = 0; i < leaves.count; i++)
    assert_true(same_block(mesh_location(mesh, (int)i), leaves.items[i]));
}

/** mesh_adapt() in place, from one vote per leaf. */
static inline MeshChange adapt_mesh(Mesh *mesh, const int *votes) {
  MeshFlag *flags = NEW(MeshFlag, mesh->count);
  int count = 0;
  for (int gid = 0; gid < mesh->count; gid++)
    if (votes[gid] != VOTE_KEEP) flags[count++] = (MeshFlag){gid, votes[gid]};
  Mesh next;
  MeshChange change;
  Error error = {0};
  assert_int_equal(mesh_adapt(mesh, flags, count, MESH_MAX_BLOCKS, &next, &change, &error), 0);
  free(flags);
  assert_int_equal(next.count > 0, change.splits + change.merges > 0);
  if (next.count > 0) {
    mesh_free(mesh);
    *mesh = next;
  }
  return change;
}

#endif
