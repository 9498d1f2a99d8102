/* A package's first CORE_VARS variables are its core: they are coupled, and are handled together in
 * registers. Any after them are carried along by the core's flux, one at a time. The package
 * defines CORE_VARS and FLUX_TERMS before it includes this. Valid in kernels. */
#ifndef STOA_PHYSICS_CORE_H
#define STOA_PHYSICS_CORE_H

#include "device/lane.h"

#include <float.h>
#include <stddef.h>

typedef struct {
  Lane q[CORE_VARS];
} Core;

/** The core's flux, then whatever else the package needs to carry other variables. */
typedef struct {
  Lane q[FLUX_TERMS];
} Flux;

/** What the first half of a solve passes to the second, such as its outermost waves. */
typedef struct {
  Lane left, right;
} Fan;

typedef struct {
  Core primitive, conserved; /* as the floors leave them */
  Lane scale;                /* makes a carried variable primitive */
  Lane terms[2];             /* what all of a cell's faces can share, without reconstruction */
} Cell;

KERNEL_FN void lanes_load(Lane *to, int count, const double *from, ptrdiff_t stride) {
  UNROLL
  for (int v = 0; v < count; v++) to[v] = lane_load(from + v * stride);
}

KERNEL_FN void lanes_store(double *to, ptrdiff_t stride, const Lane *from, int count) {
  UNROLL
  for (int v = 0; v < count; v++) lane_store(to + v * stride, from[v]);
}

KERNEL_FN Core core_load(const double *from, ptrdiff_t stride) {
  Core core;
  lanes_load(core.q, CORE_VARS, from, stride);
  return core;
}

KERNEL_FN Flux flux_load(const double *from, ptrdiff_t stride) {
  Flux flux;
  lanes_load(flux.q, FLUX_TERMS, from, stride);
  return flux;
}

#endif
