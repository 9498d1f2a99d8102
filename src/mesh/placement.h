/* Which rank owns which blocks. As in Parthenon, ranks own runs of gids, and the last
 * `blocks % ranks` of them own one more than the others. Ranks may be empty. A rank's blocks have
 * local indices from 0, in gid order. Nothing else does arithmetic on gids and ranks. */
#ifndef STOA_MESH_PLACEMENT_H
#define STOA_MESH_PLACEMENT_H

#include <stdbool.h>

/** As one rank sees it. */
typedef struct {
  int blocks, ranks, rank;
  int count; /* of that rank's blocks */
  int first;
} Placement;

static inline Placement placement_even(int blocks, int ranks, int rank) {
  const int share = blocks / ranks, longer = rank - (ranks - blocks % ranks);
  return (Placement){blocks, ranks, rank, share + (longer >= 0),
                     rank * share + (longer > 0 ? longer : 0)};
}

/** The same placement as another rank sees it. */
static inline Placement placement_of(const Placement *placement, int rank) {
  return placement_even(placement->blocks, placement->ranks, rank);
}

static inline int placement_fullest_rank(const Placement *placement) {
  return placement->ranks - 1;
}

static inline int placement_gid(const Placement *placement, int local) {
  return placement->first + local;
}

/** -1 for another rank's block. */
static inline int placement_local(const Placement *placement, int gid) {
  const int local = gid - placement->first;
  return local >= 0 && local < placement->count ? local : -1;
}

static inline int placement_owner(const Placement *placement, int gid) {
  if (placement_local(placement, gid) >= 0) return placement->rank;
  const int share = placement->blocks / placement->ranks;
  const int short_ranks = placement->ranks - placement->blocks % placement->ranks;
  if (share > 0 && gid < short_ranks * share) return gid / share;
  return short_ranks + (gid - short_ranks * share) / (share + 1);
}

/** For assertions: whether every block has one owner, whom this rank knows. */
static inline bool placement_is_valid(const Placement *placement) {
  int owned = 0;
  for (int rank = 0; rank < placement->ranks; rank++) {
    const Placement other = placement_of(placement, rank);
    for (int b = 0; b < other.count; b++)
      owned += placement_owner(placement, placement_gid(&other, b)) == rank ? 1 : -1;
  }
  return owned == placement->blocks;
}

#endif
