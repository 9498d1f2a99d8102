#include "mesh/placement.h"

#include "base/alloc.h"

Placement placement_even(int blocks, int ranks, int rank) {
  const int share = blocks / ranks, longer = rank - (ranks - blocks % ranks);
  return (Placement){.blocks = blocks,
                     .ranks = ranks,
                     .rank = rank,
                     .count = share + (longer >= 0),
                     .first = rank * share + GREATER(longer, 0)};
}

Placement placement_from_starts(int *starts, int ranks, int rank) {
  Placement all = {.blocks = starts[ranks], .ranks = ranks};
  all.starts = starts;
  return placement_of(&all, rank);
}

Placement placement_from_owners(int *owners, int blocks, int ranks, int rank) {
  int *starts = NEW(int, ranks + 1), *locals = NEW(int, blocks), *gids = NEW(int, blocks);
  for (int gid = 0; gid < blocks; gid++) locals[gid] = starts[owners[gid] + 1]++;
  for (int r = 0; r < ranks; r++) starts[r + 1] += starts[r];
  for (int gid = 0; gid < blocks; gid++) gids[starts[owners[gid]] + locals[gid]] = gid;
  Placement placement = placement_from_starts(starts, ranks, rank);
  placement.owners = owners;
  placement.locals = locals;
  placement.gids = gids;
  return placement;
}

void placement_free(Placement *placement) {
  free(placement->starts);
  free(placement->owners);
  free(placement->locals);
  free(placement->gids);
  *placement = (Placement){0};
}

Placement placement_of(const Placement *placement, int rank) {
  if (!placement->starts) return placement_even(placement->blocks, placement->ranks, rank);
  Placement other = *placement;
  other.rank = rank;
  other.first = other.starts[rank];
  other.count = other.starts[rank + 1] - other.first;
  return other;
}

Placement placement_fullest(const Placement *placement) {
  const int *starts = placement->starts;
  int fullest = placement->ranks - 1;
  for (int rank = fullest - 1; starts && rank >= 0; rank--)
    if (starts[rank + 1] - starts[rank] > starts[fullest + 1] - starts[fullest]) fullest = rank;
  return placement_of(placement, fullest);
}

int placement_run(const Placement *placement, int local, int most) {
  if (placement_is_runs(placement)) return most;
  const int gid = placement_gid(placement, local);
  int length = 1;
  while (length < most && placement_gid(placement, local + length) == gid + length) length++;
  return length;
}

int placement_search(const Placement *placement, int gid) {
  if (placement->starts) {
    int low = 0;
    for (int length = placement->ranks; length > 1; length -= length / 2)
      low += placement->starts[low + length / 2] <= gid ? length / 2 : 0;
    return low;
  }
  const int share = placement->blocks / placement->ranks;
  const int short_ranks = placement->ranks - placement->blocks % placement->ranks;
  if (share > 0 && gid < short_ranks * share) return gid / share;
  return short_ranks + (gid - short_ranks * share) / (share + 1);
}

bool placement_is_valid(const Placement *placement) {
  int owned = 0;
  for (int rank = 0; rank < placement->ranks; rank++) {
    const Placement other = placement_of(placement, rank);
    for (int b = 0; b < other.count; b++) {
      const int gid = placement_gid(&other, b);
      if (placement_owner(placement, gid) != rank || placement_local(&other, gid) != b)
        return false;
    }
    owned += other.count;
  }
  return owned == placement->blocks;
}
