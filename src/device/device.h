/* One rank's device: its memory and its single queue of copies and launches. Host code must not
 * touch device memory, and queued work has happened only after device_sync(). MPI does not see
 * the queue. Nothing here is collective. */
#ifndef STOA_DEVICE_DEVICE_H
#define STOA_DEVICE_DEVICE_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Device Device;

enum { MOST_TILE_SIDE = 32 };

/** The most that a GPU's team may take. Which is fastest, only hardware can tell. */
typedef struct {
  int stage_team, survey_team; /* threads */
  int tile_width, tile_planes; /* cells of a stage's tile, along x and z */
} TeamShapes;

typedef struct {
  int node_rank, node_ranks; /* among the ranks on this host */
  int ordinal;               /* the GPU to use, or -1 to choose by node_rank */
  size_t memory_limit;       /* bytes, or 0 for whatever the device has */
  int threads;               /* to run launches on, if device_has_threads(); 0 means 1 */
  TeamShapes shapes;
} DeviceRequest;

typedef struct {
  char name[96];
  char bus_id[24]; /* the PCI id of a GPU; empty otherwise */
  int visible;     /* GPUs that this rank can see */
} DeviceInfo;

typedef struct {
  int64_t launches, syncs;
  int64_t uploaded, downloaded; /* bytes */
  size_t bytes, peak_bytes;     /* allocated, pinned host memory included */
  size_t pinned_bytes;          /* those of `bytes` that lie on a GPU's host */
} DeviceStats;

typedef enum { MEMORY_DEVICE, MEMORY_PINNED } MemoryKind;

/** Start it zeroed. `data` is 64-byte aligned, and a vector load may run past its end. */
typedef struct {
  void *data;
  size_t bytes;
  MemoryKind kind;
} DeviceMemory;

/** "cpu", "cuda", "hip" or "checked". */
const char *device_backend(void);
/** Doubles per vector in the kernels. */
int device_vector_width(void);
/** Whether this build can share a launch among host threads. */
bool device_has_threads(void);
/** Whether the MPI library accepts this back end's memory in point-to-point calls. */
bool device_mpi_aware(void);

/** Before MPI_Init, which may choose a NIC by the GPU that is current. Failures are left for
 *  device_create() to meet. */
void device_preselect(const DeviceRequest *request);
/** The caller owns `*out`, which is NULL on failure. */
Status device_create(const DeviceRequest *request, Device **out, Error *error);
/** Accepts NULL. Free the device's memory first. */
void device_destroy(Device *device);
const DeviceInfo *device_info(const Device *device);
const TeamShapes *device_shapes(const Device *device);
const DeviceStats *device_stats(const Device *device);
int device_threads(const Device *device);
/** The most that this rank may allocate in all. */
size_t device_memory_limit(const Device *device);
/** What it may still allocate on the device. */
size_t device_memory_room(const Device *device);
/** Free memory by the driver's account, which shows what libraries hold on to; 0 without one. */
size_t device_driver_free(const Device *device);

/** The contents are undefined. A failure names `purpose`, the size, and what was free. */
Status device_alloc(Device *device, MemoryKind kind, size_t bytes, const char *purpose,
                    DeviceMemory *memory, Error *error);
/** Waits for queued work that may use the memory, and zeroes `*memory`. Accepts a zeroed one. */
void device_free(Device *device, DeviceMemory *memory);
/** Makes a work table's `*memory` at least `bytes`, with room to grow. Growing drops its contents;
 *  a failure leaves it as it was. */
Status device_reserve(Device *device, size_t bytes, DeviceMemory *memory, Error *error);

/** Calls `work` on each of the device's threads, with its number and its share of `count` items.
 *  A thread's share depends on the count alone, so it meets the same blocks in each launch. */
void device_share_out(const Device *device, int count,
                      void (*work)(void *context, int thread, int first, int end), void *context);

/** Queued. The host's side must be left alone until the next sync. */
void device_upload(Device *device, void *to, const void *from, size_t bytes);
void device_download(Device *device, void *to, const void *from, size_t bytes);
void device_sync(Device *device);

enum { DEVICE_MAX_PHASES = 64 };

/** Work queued from now on belongs to this phase, in profilers and in device_phase_seconds(). */
void device_enter_phase(Device *device, int phase, const char *name);
/** Device time of a phase's finished work, or NaN if the back end has no clock of its own. */
double device_phase_seconds(const Device *device, int phase);
/** The host has spent some time waiting for queued work since the last call. This adds it to
 *  `seconds`, under the phases that queued that work, and returns how much it was. */
double device_take_waits(Device *device, double *seconds, int phases);

#endif
