/* Turns Stoa's own objects into a program with one mistake, named by STOA_FAULT, of the kind that a
 * CPU forgives. The linker's --wrap sends these calls here.
 *
 *   sync       no sync between packing and MPI_Start
 *   host_read  memcpy in place of a download
 *   hoard      freed memory stays taken, as in an IPC cache
 *   barrierN   the stage lacks the Nth of the barriers in its source */
#include "device/backend.h"
#include "device/launch.h"
#include "perf/phase.h"

#include <stdlib.h>
#include <string.h>

static int current_phase;

static bool is_fault(const char *name) {
  const char *fault = getenv("STOA_FAULT");
  return fault && strcmp(fault, name) == 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
__typeof__(device_enter_phase) __real_device_enter_phase, __wrap_device_enter_phase;
__typeof__(device_sync) __real_device_sync, __wrap_device_sync;
__typeof__(device_download) __real_device_download, __wrap_device_download;
__typeof__(checked_barrier) __real_checked_barrier, __wrap_checked_barrier;
__typeof__(backend_free) __real_backend_free, __wrap_backend_free;

void __wrap_backend_free(Device *device, MemoryKind kind, void *data) {
  if (!is_fault("hoard")) __real_backend_free(device, kind, data);
}

void __wrap_device_enter_phase(Device *device, int phase, const char *name) {
  current_phase = phase;
  __real_device_enter_phase(device, phase, name);
}

void __wrap_device_sync(Device *device) {
  if (current_phase != STEP_PACK || !is_fault("sync")) __real_device_sync(device);
}

void __wrap_device_download(Device *device, void *to, const void *from, size_t bytes) {
  if (is_fault("host_read"))
    memcpy(to, from, bytes);
  else
    __real_device_download(device, to, from, bytes);
}

void __wrap_checked_barrier(Fibers *fibers, const char *file, int line) {
  static int lines[16], dropped = -1;
  if (dropped < 0) {
    const char *fault = getenv("STOA_FAULT");
    dropped = fault && strncmp(fault, "barrier", 7) == 0 ? (int)strtol(fault + 7, NULL, 10) : 0;
  }
  if (dropped > 0 && strstr(file, "physics/gpu/")) {
    int n = 0;
    while (lines[n] && lines[n] != line) n++;
    lines[n] = line;
    if (n + 1 == dropped) return;
  }
  __real_checked_barrier(fibers, file, line);
}
// NOLINTEND(bugprone-reserved-identifier)
