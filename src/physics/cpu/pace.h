/* Prefetches a list of cache lines at an even pace, a few in each turn of a kernel's loops. */
#ifndef STOA_PHYSICS_CPU_PACE_H
#define STOA_PHYSICS_CPU_PACE_H

#include "device/prefetch.h"

#include <assert.h>
#include <stdint.h>

enum { STREAM_LINES = 1024 };

/** Lines of variable 0. Empty if `count` is 0. */
typedef struct {
  int count;
  const double *lines[STREAM_LINES];
} Stream;

KERNEL_FN void stream_add(Stream *stream, const double *at, int count, ptrdiff_t step) {
  assert(stream->count + count + 4 <= STREAM_LINES);
  const double **to = stream->lines + stream->count;
  typedef intptr_t Four __attribute__((vector_size(4 * sizeof(intptr_t)), aligned(8), may_alias));
  const intptr_t bytes = step * (intptr_t)sizeof *at;
  Four four = (intptr_t)at + (Four){0, bytes, 2 * bytes, 3 * bytes};
  for (ptrdiff_t i = 0; i < count; i += 4, four += 4 * bytes) *(Four *)(to + i) = four;
  stream->count += count;
}

/** Spreads a stream over the turns of some loops. Fetches that come faster than memory answers
 *  stall the loop that makes them, and leave memory idle during the others. */
typedef struct {
  const double *const *next, *const *end;
  int credit, lines, turns; /* a turn earns `lines`, and a fetch costs `turns` */
  ptrdiff_t var_stride;
} Pace;

KERNEL_FN Pace pace_over(const Stream *stream, int turns, ptrdiff_t var_stride) {
  return (Pace){stream->lines, stream->lines + stream->count, -1, stream->count, turns, var_stride};
}

KERNEL_FN void pace_fetch(Pace *pace, int first, int count) {
  fetch_lines(*pace->next++ + first * pace->var_stride, count, pace->var_stride);
}

/** One turn, which may fetch a line of `count` variables from `first` on. */
KERNEL_FN void pace_turn(Pace *pace, int first, int count) {
  pace->credit += pace->lines;
  if (pace->credit < 0 || pace->next == pace->end) return;
  pace->credit -= pace->turns;
  pace_fetch(pace, first, count);
}

KERNEL_FN void pace_finish(Pace pace, int first, int count) {
  while (pace.next != pace.end) pace_fetch(&pace, first, count);
}

/** A loop works on a copy, which stays in registers, and then hands it back. */
KERNEL_FN void pace_keep(Pace *pace, Pace copy) {
  pace->next = copy.next;
  pace->credit = copy.credit;
}

#endif
