/* A team of many threads with one lane each, on a GPU or under `checked`. Part of launch.h.
 * Threads meet only at barriers, so nothing depends on the width of a wavefront. */
#ifndef STOA_DEVICE_TEAM_SIMT_H
#define STOA_DEVICE_TEAM_SIMT_H

/** With the reductions' scratch, about three teams fit in the 64 KB of an AMD compute unit. */
enum { TEAM_SHARED_DOUBLES = 2480 };

enum { TEAM_PARTIALS = 16, TEAM_SCRATCH_DOUBLES = TEAM_MOST_THREADS + TEAM_PARTIALS };

/* Each of these defines Team, with `thread` and `threads`, the kernel macros, team_barrier,
 * atomic_min_u64, in_device_memory, kernel_args_anew, choice_anew and:
 *
 *   team_scratch      shared memory apart from the kernel's own
 *   index_anew        as kernel_args_anew, for an index */
#ifdef STOA_CHECKED
#include "device/checked/team.h"
#else
#include "device/gpu/team.h"
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared names
#define TEAM_FOR(team, i, n) for (int i = (team).thread; i < (n); i += (team).threads)
/* Neighbouring threads take neighbouring i. The inner loop runs once, to declare the indices. */
#define TEAM_FOR_BOX(team, i, j, k, nx, ny, nz)                                                    \
  TEAM_FOR (team, box_cell, (nx) * (ny) * (nz))                                                    \
    for (int box_row = (int)((unsigned)box_cell / (unsigned)(nx)), i = box_cell - box_row * (nx),  \
             k = (int)((unsigned)box_row / (unsigned)(ny)), j = box_row - k * (ny), box_once = 1;  \
         box_once; box_once = 0)
// NOLINTEND(bugprone-macro-parentheses)

KERNEL_FN const double *opaque(const double *at) { return at; }

KERNEL_FN bool team_leader(Team team) { return team.thread == 0; }

KERNEL_FN double fold(const double *values, int count, int stride, bool sum) {
  double result = values[0];
  for (int i = stride; i < count; i += stride)
    result = sum ? result + values[i] : (values[i] > result ? values[i] : result);
  return result;
}

/* In a fixed order, so a sum has the same bits on every run. Each barrier also keeps the next
 * reduction from overwriting the array that was read before it. */
KERNEL_FN double team_reduce(Team team, double value, bool sum) {
  double *values = team_scratch(team), *partials = values + TEAM_MOST_THREADS;
  team.thread = index_anew(team.thread); /* or a caller's loop keeps this one's masks throughout */
  values[team.thread] = value;
  team_barrier(team);
  if (team.thread < TEAM_PARTIALS)
    partials[team.thread] =
        fold(values + team.thread, team.threads - team.thread, TEAM_PARTIALS, sum);
  team_barrier(team);
  return fold(partials, TEAM_PARTIALS, 1, sum);
}

KERNEL_FN double team_max(Team team, double value) { return team_reduce(team, value, false); }
KERNEL_FN double team_sum(Team team, double value) { return team_reduce(team, value, true); }

/** Whether every supported GPU can run a launch. */
static inline bool launch_fits(LaunchShape shape) {
  return shape.threads >= TEAM_GRAIN && shape.threads <= TEAM_MOST_THREADS &&
         shape.threads % TEAM_GRAIN == 0 && shape.shared_doubles <= TEAM_SHARED_DOUBLES;
}

#endif
