/* Which rank owns which blocks. Ranks may be empty. A rank's blocks have local indices from 0, in
 * gid order. Nothing else does arithmetic on gids and ranks.
 *
 * Parthenon's even split takes no memory, other runs of gids an int for each rank, and only
 * scattered blocks need tables as long as the mesh. */
#ifndef STOA_MESH_PLACEMENT_H
#define STOA_MESH_PLACEMENT_H

#include <stdbool.h>

/** As one rank sees it. A copy borrows the tables: whoever made the placement frees it. */
typedef struct {
  int blocks, ranks, rank;
  int count;   /* of that rank's blocks */
  int first;   /* how many the ranks before it own */
  int *starts; /* `first` of each rank, and then `blocks`; NULL for the even split */
  /* NULL for runs of gids. */
  int *owners, *locals; /* by gid */
  int *gids;            /* by rank, then local index */
} Placement;

/** As in Parthenon: runs of gids, and the last `blocks % ranks` own one more than the others. */
Placement placement_even(int blocks, int ranks, int rank);
/** Runs of gids. Takes `starts`. */
Placement placement_from_starts(int *starts, int ranks, int rank);
/** Takes `owners`. */
Placement placement_from_owners(int *owners, int blocks, int ranks, int rank);
/** Accepts a zeroed one. */
void placement_free(Placement *placement);

/** The same placement as another rank sees it. */
Placement placement_of(const Placement *placement, int rank);
/** As the rank with the most blocks sees it. */
Placement placement_fullest(const Placement *placement);
/** For assertions: whether every block has one owner, whom this rank knows. */
bool placement_is_valid(const Placement *placement);

/** Whether the ranks' blocks, one rank after another, are in gid order. */
static inline bool placement_is_runs(const Placement *placement) { return !placement->owners; }

static inline int placement_gid(const Placement *placement, int local) {
  return placement->gids ? placement->gids[placement->first + local] : placement->first + local;
}

/** How many of the `most` blocks from `local` on have consecutive gids. */
int placement_run(const Placement *placement, int local, int most);

/** -1 for another rank's block. */
static inline int placement_local(const Placement *placement, int gid) {
  if (placement->owners)
    return placement->owners[gid] == placement->rank ? placement->locals[gid] : -1;
  const int local = gid - placement->first;
  return local >= 0 && local < placement->count ? local : -1;
}

/** For placement_owner(). */
int placement_search(const Placement *placement, int gid);

static inline int placement_owner(const Placement *placement, int gid) {
  if (placement->owners) return placement->owners[gid];
  return placement_local(placement, gid) >= 0 ? placement->rank : placement_search(placement, gid);
}

#endif
