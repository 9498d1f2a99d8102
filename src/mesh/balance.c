#include "mesh/balance.h"

#include "base/alloc.h"
#include "mesh/chain.h"
#include "mesh/hilbert.h"

#include <math.h>

static double cost_of(const BalanceTask *task, int gid) {
  return task->costs ? task->costs[gid] : 1;
}

double balance_mean_load(const BalanceTask *task) {
  double total = 0;
  for (int gid = 0; gid < task->mesh->count; gid++) total += cost_of(task, gid);
  return total / task->ranks;
}

double balance_limit(const BalanceTask *task) {
  double block = 0;
  for (int gid = 0; gid < task->mesh->count; gid++) block = GREATER(block, cost_of(task, gid));
  const double mean = balance_mean_load(task);
  return mean + fmax(task->tolerance * mean, block);
}

double balance_max_load(const BalanceTask *task, const Placement *placement) {
  double max_load = 0;
  for (int rank = 0; rank < task->ranks; rank++) {
    const Placement own = placement_of(placement, rank);
    double cost = 0;
    for (int b = 0; b < own.count; b++) cost += cost_of(task, placement_gid(&own, b));
    max_load = fmax(max_load, cost);
  }
  return max_load;
}

/* Along `order`, or along the gids if it is NULL. */
static int *cut_curve(const BalanceTask *task, const int *order) {
  const int blocks = task->mesh->count;
  double *sums = NEW(double, blocks + 1);
  for (int i = 0; i < blocks; i++) sums[i + 1] = sums[i] + cost_of(task, order ? order[i] : i);
  int *starts = chain_cut(sums, blocks, task->ranks);
  free(sums);
  return starts;
}

static Placement place_even(const BalanceTask *task) {
  return placement_even(task->mesh->count, task->ranks, task->rank);
}

static Placement place_weighted(const BalanceTask *task) {
  if (!task->costs) return place_even(task);
  return placement_from_starts(cut_curve(task, NULL), task->ranks, task->rank);
}

static Placement scatter(const BalanceTask *task, int *owners) {
  return placement_from_owners(owners, task->mesh->count, task->ranks, task->rank);
}

static Placement place_hilbert(const BalanceTask *task) {
  int *order = hilbert_order(task->mesh), *starts = cut_curve(task, order);
  int *owners = NEW(int, task->mesh->count);
  for (int rank = 0; rank < task->ranks; rank++)
    for (int i = starts[rank]; i < starts[rank + 1]; i++) owners[order[i]] = rank;
  free(starts);
  free(order);
  return scatter(task, owners);
}

/* A block or a rank. The index breaks ties, so that no order is left to the library. */
typedef struct {
  double cost;
  int index;
} Entry;

static bool is_cheaper(Entry a, Entry b) {
  return a.cost < b.cost || (a.cost == b.cost && a.index < b.index);
}

static int compare_entries(const void *a, const void *b) {
  const Entry first = *(const Entry *)a, second = *(const Entry *)b;
  return is_cheaper(second, first) - is_cheaper(first, second);
}

/* In a heap of ranks, the least loaded is first. This restores that after its cost has grown. */
static void sink_first(Entry *heap, int count) {
  const Entry sinking = heap[0];
  int at = 0;
  for (int child = 1; child < count; at = child, child = 2 * at + 1) {
    child += child + 1 < count && is_cheaper(heap[child + 1], heap[child]);
    if (!is_cheaper(heap[child], sinking)) break;
    heap[at] = heap[child];
  }
  heap[at] = sinking;
}

static Placement place_lpt(const BalanceTask *task) {
  const int count = task->mesh->count;
  Entry *blocks = NEW(Entry, count), *heap = NEW(Entry, task->ranks);
  for (int gid = 0; gid < count; gid++) blocks[gid] = (Entry){cost_of(task, gid), gid};
  qsort(blocks, (size_t)count, sizeof *blocks, compare_entries);
  for (int rank = 0; rank < task->ranks; rank++) heap[rank].index = rank;
  int *owners = NEW(int, count);
  for (int i = count - 1; i >= 0; i--) {
    owners[blocks[i].index] = heap->index;
    heap->cost += blocks[i].cost;
    sink_first(heap, task->ranks);
  }
  free(heap);
  free(blocks);
  return scatter(task, owners);
}

/* Takes blocks from the ranks that are over the limit, and leaves them with an owner of -1. New
 * blocks go first: they have to be made wherever they lie, and a child travels at coarse size. */
static void shed_excess(const BalanceTask *task, const bool *is_new, double limit, Entry *ranks,
                        int *owners) {
  for (int pass = 0; pass < 2; pass++)
    for (int gid = task->mesh->count - 1; gid >= 0; gid--) {
      if (is_new[gid] != (pass == 0) || ranks[owners[gid]].cost <= limit) continue;
      ranks[owners[gid]].cost -= cost_of(task, gid);
      owners[gid] = -1;
    }
}

/* The least loaded rank takes blocks until it is full, so that neighbours stay together. It is not
 * over the mean, and so has room for any one block. */
static void assign_excess(const BalanceTask *task, double limit, Entry *heap, int *owners) {
  qsort(heap, (size_t)task->ranks, sizeof *heap, compare_entries);
  for (int gid = 0; gid < task->mesh->count; gid++) {
    if (owners[gid] >= 0) continue;
    if (heap->cost + cost_of(task, gid) > limit) sink_first(heap, task->ranks);
    owners[gid] = heap->index;
    heap->cost += cost_of(task, gid);
  }
}

static Placement place_sticky(const BalanceTask *task) {
  if (!task->old_mesh) return place_weighted(task);
  const int count = task->mesh->count;
  int *owners = NEW(int, count);
  bool *is_new = NEW(bool, count);
  Entry *ranks = NEW(Entry, task->ranks);
  for (int rank = 0; rank < task->ranks; rank++) ranks[rank].index = rank;
  for (int gid = 0, old = 0; gid < count; gid++) {
    const BlockKey key = mesh_leaf(task->mesh, gid);
    old = mesh_find(task->old_mesh, key, old + 1);
    is_new[gid] = mesh_leaf(task->old_mesh, old) != key;
    owners[gid] = placement_owner(task->old_placement, old);
    ranks[owners[gid]].cost += cost_of(task, gid);
  }
  const double limit = balance_limit(task);
  shed_excess(task, is_new, limit, ranks, owners);
  assign_excess(task, limit, ranks, owners);
  free(ranks);
  free(is_new);
  return scatter(task, owners);
}

Placement balance_place(BalancePolicy policy, const BalanceTask *task) {
  static Placement (*const policies[])(const BalanceTask *) = {[POLICY_EVEN] = place_even,
                                                               [POLICY_WEIGHTED] = place_weighted,
                                                               [POLICY_HILBERT] = place_hilbert,
                                                               [POLICY_LPT] = place_lpt,
                                                               [POLICY_STICKY] = place_sticky};
  return policies[policy](task);
}
