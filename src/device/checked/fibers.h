/* Runs launches on one host thread. Teams run one after another in a shuffled order, and so do a
 * team's threads between two barriers. */
#ifndef STOA_DEVICE_CHECKED_FIBERS_H
#define STOA_DEVICE_CHECKED_FIBERS_H

#include "device/launch.h"

/** The caller owns the result. Equal seeds give equal orders. */
Fibers *fibers_create(uint64_t seed);
void fibers_destroy(Fibers *fibers);
/** Ends the run if a team's threads disagree on a barrier, or write past their shared memory. */
void fibers_run(Fibers *fibers, const CheckedKernel *kernel, LaunchShape shape, const void *args);

#endif
