/* The host as the device: work is done as it is queued. */
#include "device/backend.h"

#include "base/alloc.h"
#include "device/lane.h"
#include "device/launch.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* One for each thread: its stand-in for shared memory. */
struct Backend {
  double *scratch;
  size_t doubles;
};

const char *device_backend(void) { return "cpu"; }

int device_vector_width(void) { return LANES; }

bool device_mpi_aware(void) { return true; }

void device_preselect(const DeviceRequest *request) { (void)request; }

Status backend_open(Device *device, const DeviceRequest *request, Error *error) {
  (void)error;
  device->backend = NEW(Backend, device->threads);
  device->capacity = host_memory_bytes() / (size_t)request->node_ranks;
  snprintf(device->info.name, sizeof device->info.name, "cpu");
  return STATUS_OK;
}

void backend_close(Device *device) {
  for (int t = 0; t < device->threads; t++) free(device->backend[t].scratch);
  free(device->backend);
}

void *backend_alloc(MemoryKind kind, size_t bytes) {
  /* Huge pages, since ghost copies hop between blocks, and within a node MPI pins each page of a
   * message as it reads it. Host buffers stay on ordinary ones, where the probe's times compare
   * with those of other MPI benchmarks. */
  const bool huge = kind == MEMORY_DEVICE && bytes >= HUGE_PAGE;
  void *data = NULL;
  if (posix_memalign(&data, huge ? HUGE_PAGE : CACHE_LINE, bytes) != 0) return NULL;
#ifdef MADV_HUGEPAGE
  if (huge) madvise(data, bytes, MADV_HUGEPAGE);
#endif
  return data;
}

void backend_free(Device *device, MemoryKind kind, void *data) {
  (void)device, (void)kind;
  free(data);
}

void backend_sync(Device *device) { (void)device; }

size_t device_driver_free(const Device *device) {
  (void)device;
  return 0;
}

void backend_copy(Device *device, void *to, const void *from, size_t bytes, bool upload) {
  (void)device, (void)upload;
  if (bytes > 0) memcpy(to, from, bytes);
}

void device_enter_phase(Device *device, int phase, const char *name) {
  (void)device, (void)phase, (void)name;
}

typedef struct {
  Backend *backend;
  CpuKernel *kernel;
  size_t shared_doubles;
  const void *args;
} Launch;

static void run_share(void *context, int thread, int first, int end) {
  const Launch *launch = context;
  Backend *own = &launch->backend[thread];
  if (launch->shared_doubles > own->doubles) {
    free(own->scratch);
    *own = (Backend){NEW(double, launch->shared_doubles + CACHE_LINE), launch->shared_doubles};
  }
  const size_t gap = -(uintptr_t)own->scratch % CACHE_LINE / sizeof(double);
  launch->kernel(launch->args, (Team){first, first, end, gap ? own->scratch + gap : own->scratch});
}

void cpu_launch(Device *device, CpuKernel *kernel, LaunchShape shape, const void *args) {
  device->stats.launches++;
  device_share_out(device, shape.groups, run_share,
                   &(Launch){device->backend, kernel, shape.shared_doubles, args});
}
