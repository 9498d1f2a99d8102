/* Exact bisection, as in A. Pinar and C. Aykanat, "Fast optimal load balancing algorithms for 1D
 * partitioning", J. Parallel Distrib. Comput. 64 (2004). */
#include "mesh/chain.h"

#include "base/alloc.h"

#include <math.h>

/* The furthest cut from `from` towards `to` that leaves a cost of at most `limit` between. */
static int reach(const double *sums, int from, int to, double limit) {
  const int step = to < from ? -1 : 1;
  /* A part is short beside the whole, so bracketing it first keeps the search in the cache. */
  int span = 1, end = from;
  while (span < abs(to - from) && fabs(sums[from + step * span] - sums[from]) <= limit) span *= 2;
  for (int length = LESSER(span, abs(to - from)) + 1; length > 1; length -= length / 2) {
    const int trial = end + step * (length / 2);
    if (fabs(sums[trial] - sums[from]) <= limit) end = trial;
  }
  return end;
}

/* Each trial moves one bound to the cost of an actual part, so the bounds meet. */
static double least_limit(const double *sums, int count, int parts) {
  double low = 0, high = sums[count];
  while (low < high) {
    const double middle = (low + high) / 2, limit = middle < high ? middle : low;
    double max_load = 0, next_limit = high;
    int start = 0;
    for (int part = 0; part < parts && start < count; part++) {
      const int end = reach(sums, start, count, limit);
      max_load = fmax(max_load, sums[end] - sums[start]);
      if (end < count) next_limit = fmin(next_limit, sums[end + 1] - sums[start]);
      start = end;
    }
    if (start == count)
      high = max_load;
    else
      low = next_limit;
  }
  return high;
}

int *chain_cut(const double *sums, int count, int parts) {
  const double limit = least_limit(sums, count, parts);
  int *starts = NEW(int, parts + 1);
  starts[parts] = count;
  for (int part = parts - 1; part > 0; part--)
    starts[part] = reach(sums, starts[part + 1], 0, limit);
  /* Those are the earliest cuts that keep the limit, so the first parts may be empty. Move each cut
   * as near to an equal share as the limit allows. */
  for (int part = 1; part < parts; part++) {
    const int before = starts[part - 1], latest = reach(sums, before, count, limit);
    const int equal = reach(sums, 0, count, sums[count] * part / parts);
    const int wanted = LESSER(GREATER(equal, before + 1), count - (parts - part));
    starts[part] = LESSER(GREATER(GREATER(starts[part], before), wanted), latest);
  }
  return starts;
}
