/* Device time by phase, from events on a stream. A phase is timed from its start, or its first
 * work, to the next change of phase or sync. It never waits for the device. */
#ifndef STOA_DEVICE_GPU_STOPWATCH_H
#define STOA_DEVICE_GPU_STOPWATCH_H

#include "base/alloc.h"
#include "device/gpu/runtime.h"

typedef struct {
  GpuEvent event;
  int phase; /* of the work that follows, or -1 if none does */
} Mark;

/** Start it zeroed but for `stream`, which it borrows. */
typedef struct {
  GpuStream stream;
  ARRAY(Mark) marks; /* their events are reused */
  size_t recorded;   /* marks that wait to be read */
  bool running;
  bool just_stopped; /* the last mark can also start the next lap */
} Stopwatch;

/** Comes before each piece of work. */
void stopwatch_start(Stopwatch *watch, int phase);
/** Comes at each change of phase, and before each sync. */
void stopwatch_stop(Stopwatch *watch);
/** Adds the laps to the device's `seconds`, and to its `waits` the last `waited` seconds of them,
 *  during which the host was blocked. The watch must be stopped, and the stream synced since. */
void stopwatch_read(Stopwatch *watch, double waited, Device *device);
void stopwatch_free(Stopwatch *watch);

#endif
