/* What a back end supplies, beside the calls of device.h that device.c leaves undefined. */
#ifndef STOA_DEVICE_BACKEND_H
#define STOA_DEVICE_BACKEND_H

#include "device/device.h"

typedef struct Backend Backend;

enum { OUTBOX_CHUNKS = 32 };

struct Device {
  Backend *backend;
  DeviceInfo info;
  TeamShapes shapes;
  DeviceStats stats;
  size_t capacity; /* this rank's share of the hardware's memory */
  size_t limit;    /* the deck's, or SIZE_MAX */
  int threads;
  bool queues;                         /* whether work can still be pending when a call returns */
  void *inbox, *outbox[OUTBOX_CHUNKS]; /* see staging.h */
  int phase;                           /* of the work being queued */
  double seconds[DEVICE_MAX_PHASES];   /* see device_phase_seconds(); a sync adds to them */
  double waits[DEVICE_MAX_PHASES];     /* likewise: see device_take_waits() */
  size_t inbox_bytes, outbox_used;     /* the outbox is free again after a sync */
};

/** Sets `backend`, `info`, `capacity` and `queues`. Leaves nothing to close on failure. */
Status backend_open(Device *device, const DeviceRequest *request, Error *error);
void backend_close(Device *device);
/** NULL if the memory is not to be had. */
void *backend_alloc(MemoryKind kind, size_t bytes);
void backend_free(Device *device, MemoryKind kind, void *data);
/** Queues a copy to the device, or from it. */
void backend_copy(Device *device, void *to, const void *from, size_t bytes, bool upload);
void backend_sync(Device *device);

/** The GPU, of those `visible`, that a request leads to. `why_none` explains if there are none. */
Status choose_gpu(const DeviceRequest *request, int visible, const char *why_none, int *ordinal,
                  Error *error);
/** After MPI_Init, whether the loaded library says that it accepts GPU memory. `queries` names its
 *  functions `int f(void)` that might tell, and ends with NULL. */
bool mpi_support_detected(const char *const *queries);
/** What STOA_GPU_AWARE_MPI=0 or 1 says, or else `otherwise`. */
bool mpi_support_declared(bool otherwise);
/** For a failure that shows only after the work was queued. Ends all ranks with status 1. */
_Noreturn void device_abort(const char *format, ...) PRINTF_LIKE(1);

/** Seven eighths of the host's memory, or of its control group's limit if that is lower. The rest
 *  is for MPI and bookkeeping, so that Stoa runs out before the kernel kills it. */
size_t host_memory_bytes(void);

#endif
