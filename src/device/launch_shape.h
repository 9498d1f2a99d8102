/* The size of a launch: see launch.h. */
#ifndef STOA_DEVICE_LAUNCH_SHAPE_H
#define STOA_DEVICE_LAUNCH_SHAPE_H

#include "device/device.h"
#include "device/inline.h"

typedef struct {
  int groups;
  int threads; /* per team, where teams have more than one */
  size_t shared_doubles;
} LaunchShape;

static inline LaunchShape launch_shape(int groups, int threads, size_t shared_doubles) {
  const LaunchShape shape = {groups, threads, shared_doubles};
  return shape;
}

/** What KERNEL defines. */
typedef void Kernel(Device *device, LaunchShape shape, const void *args);

/** Teams are a whole number of the widest wavefront. */
enum { TEAM_GRAIN = 64, TEAM_MOST_THREADS = 256 };

/** The teams that share a pass over `cells`, so that a few large blocks can fill a GPU. */
KERNEL_FN int teams_for(int cells) {
#ifdef STOA_SIMT
  return ceil_div(cells, 8192);
#else
  return (void)cells, 1;
#endif
}

/** The threads for a team that has `items` to share. */
static inline int team_threads(int items) {
  return ceil_div(int_min(items, TEAM_MOST_THREADS), TEAM_GRAIN) * TEAM_GRAIN;
}

#endif
