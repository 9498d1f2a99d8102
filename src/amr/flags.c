#include "amr/flags.h"

/* One MPI_Allreduce of two bits a block. That takes about log(ranks) steps at any size, where
 * libraries pass a long all-gather round a ring of all ranks. */
static Flags reduce_flags(const Comm *comm, const Mesh *mesh, const Flags *own) {
  enum { PER_WORD = 32 };
  const int count = mesh->count / PER_WORD + 1;
  uint64_t *words = NEW(uint64_t, count);
  for (const MeshFlag *flag = own->items; flag < own->items + own->count; flag++)
    words[flag->gid / PER_WORD] |= UINT64_C(1)
                                   << (2 * (flag->gid % PER_WORD) + (flag->vote == VOTE_REFINE));
  COLLECTIVE(comm->perf,
             MPI_Allreduce(MPI_IN_PLACE, words, count, MPI_UINT64_T, MPI_BOR, comm->mpi));
  Flags flags = {0};
  for (int word = 0; word < count; word++)
    for (uint64_t bits = words[word]; bits; bits &= bits - 1) {
      const int bit = __builtin_ctzll(bits);
      ARRAY_PUSH(&flags,
                 (MeshFlag){word * PER_WORD + bit / 2, bit % 2 ? VOTE_REFINE : VOTE_DEREFINE});
    }
  free(words);
  return flags;
}

enum { LOCATION_WORDS = 8 }; /* a gid travels at the length of Parthenon's LogicalLocation */

/* Adds every rank's flags of one vote to `all`, if they are at least `least`. */
static void gather_vote(const Comm *comm, const Flags *own, Vote vote, int least, int *counts,
                        Flags *all) {
  int *offsets = NEW(int, comm->ranks), total = 0;
  for (int rank = 0; rank < comm->ranks; rank++) {
    offsets[rank] = total;
    total += counts[rank] *= LOCATION_WORDS;
  }
  if (total >= least * LOCATION_WORDS) {
    int64_t *words = NEW(int64_t, total), *mine = words + offsets[comm->rank];
    for (size_t i = 0, at = 0; i < own->count; i++)
      if (own->items[i].vote == vote) mine[LOCATION_WORDS * at++] = own->items[i].gid;
    COLLECTIVE(comm->perf, MPI_Allgatherv(MPI_IN_PLACE, counts[comm->rank], MPI_INT64_T, words,
                                          counts, offsets, MPI_INT64_T, comm->mpi));
    for (int at = 0; at < total; at += LOCATION_WORDS)
      ARRAY_PUSH(all, (MeshFlag){(int)words[at], vote});
    free(words);
  }
  free(offsets);
}

static int compare_flags(const void *a, const void *b) {
  return ((const MeshFlag *)a)->gid - ((const MeshFlag *)b)->gid;
}

/* As Parthenon does: the counts of blocks to refine and to derefine, and then the lists, if there
 * is any of the first or a family's worth of the second. A negative count tells of a failure. */
static Flags gather_flags(const Comm *comm, const Mesh *mesh, const Flags *own, bool failed) {
  int refining = 0;
  for (size_t i = 0; i < own->count; i++) refining += own->items[i].vote == VOTE_REFINE;
  const int mine[2] = {failed ? -1 : refining, (int)own->count - refining};
  int *counts[2] = {NEW(int, comm->ranks), NEW(int, comm->ranks)};
  for (int n = 0; n < 2; n++)
    COLLECTIVE(comm->perf, MPI_Allgather(&mine[n], 1, MPI_INT, counts[n], 1, MPI_INT, comm->mpi));
  for (int rank = 0; rank < comm->ranks; rank++) failed |= counts[0][rank] < 0;
  Flags all = {0};
  if (!failed) {
    gather_vote(comm, own, VOTE_REFINE, 1, counts[0], &all);
    gather_vote(comm, own, VOTE_DEREFINE, 1 << mesh->domain->ndim, counts[1], &all);
  }
  if (all.count > 1) qsort(all.items, all.count, sizeof *all.items, compare_flags);
  free(counts[0]);
  free(counts[1]);
  return all;
}

Flags flags_share(const Comm *comm, const Mesh *mesh, const Flags *own, bool failed) {
  return comm->config.flags == FLAGS_ALWAYS ? gather_flags(comm, mesh, own, failed)
                                            : reduce_flags(comm, mesh, own);
}
