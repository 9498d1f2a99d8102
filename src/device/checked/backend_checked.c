/* A pretend GPU, as strict as a real one may be: nothing that is queued happens before a sync. */
#include "device/backend.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "device/checked/fibers.h"
#include "device/checked/guarded.h"
#include "device/checked/poison.h"

#include <stdio.h>

enum { CACHE_LINE = 64 };

/* A launch if it has a kernel, and otherwise a copy. */
typedef struct {
  int phase;
  const CheckedKernel *kernel;
  LaunchShape shape;
  void *args; /* owned */
  void *to;
  const void *from;
  size_t bytes;
} Work;

struct Backend {
  Fibers *fibers;
  ARRAY(Work) queue;
};

const char *device_backend(void) { return "checked"; }

int device_vector_width(void) { return 1; }

bool device_mpi_aware(void) { return mpi_support_declared(true); }

/* Leaves `*value` alone if the variable is not set. */
static Status read_variable(const char *name, int *value, Error *error) {
  const char *text = getenv(name);
  if (!text || !*text) return STATUS_OK;
  char *end = NULL;
  const long number = strtol(text, &end, 10);
  if (*end || number < 0 || number > INT32_MAX)
    return error_set(error, STATUS_BAD_INPUT, "%s is `%s`, not a count", name, text);
  *value = (int)number;
  return STATUS_OK;
}

void device_preselect(const DeviceRequest *request) { (void)request; }

Status backend_open(Device *device, const DeviceRequest *request, Error *error) {
  int ordinal = 0, seed = 1;
  device->info.visible = 1;
  TRY(read_variable("STOA_CHECKED_GPUS", &device->info.visible, error));
  TRY(read_variable("STOA_CHECKED_SEED", &seed, error));
  TRY(choose_gpu(request, device->info.visible, "STOA_CHECKED_GPUS is 0", &ordinal, error));
  device->capacity = host_memory_bytes() / (size_t)request->node_ranks;
  TRY(guarded_create(device->capacity, error));
  snprintf(device->info.name, sizeof device->info.name, "pretend GPU %d", ordinal);
  snprintf(device->info.bus_id, sizeof device->info.bus_id, "ffff:%02x:00.0", ordinal);
  device->queues = true;
  device->backend = NEW(Backend, 1);
  device->backend->fibers = fibers_create((uint64_t)seed);
  return STATUS_OK;
}

void backend_close(Device *device) {
  backend_sync(device);
  guarded_destroy();
  fibers_destroy(device->backend->fibers);
  free(device->backend->queue.items);
  free(device->backend);
}

void *backend_alloc(MemoryKind kind, size_t bytes) {
  if (kind == MEMORY_DEVICE) return guarded_alloc(bytes);
  void *data = NULL;
  if (posix_memalign(&data, CACHE_LINE, bytes) != 0) return NULL;
  poison(data, bytes);
  return data;
}

void backend_free(Device *device, MemoryKind kind, void *data) {
  backend_sync(device);
  if (kind == MEMORY_DEVICE)
    guarded_free(data);
  else
    free(data);
}

void backend_sync(Device *device) {
  Backend *backend = device->backend;
  for (size_t i = 0; i < backend->queue.count; i++) {
    const Work *work = &backend->queue.items[i];
    const double started = wall_clock();
    if (work->kernel) {
      guarded_admit(work->kernel->name);
      fibers_run(backend->fibers, work->kernel, work->shape, work->args);
      free(work->args);
    } else {
      memcpy(work->to, work->from, work->bytes);
    }
    const double seconds = wall_clock() - started;
    device->seconds[work->phase] += seconds;
    device->waits[work->phase] += seconds;
  }
  backend->queue.count = 0;
  guarded_admit(NULL);
}

size_t device_driver_free(const Device *device) {
  (void)device;
  return guarded_free_bytes();
}

void backend_copy(Device *device, void *to, const void *from, size_t bytes, bool upload) {
  Backend *backend = device->backend;
  if (bytes == 0) return;
  if (!guarded_holds(upload ? to : from, bytes) || guarded_contains(upload ? from : to))
    device_abort("%s of %zu bytes is not between host memory and one device allocation",
                 upload ? "an upload" : "a download", bytes);
  ARRAY_PUSH(&backend->queue, (Work){.phase = device->phase,
                                     .to = upload ? (char *)to + guarded_alias() : to,
                                     .from = upload ? from : (const char *)from + guarded_alias(),
                                     .bytes = bytes});
}

void checked_launch(Device *device, const CheckedKernel *kernel, LaunchShape shape,
                    const void *args) {
  Backend *backend = device->backend;
  if (shape.groups < 0 || !launch_fits(shape))
    device_abort("kernel %s asks for %d teams of %d threads with %zu shared doubles", kernel->name,
                 shape.groups, shape.threads, shape.shared_doubles);
  device->stats.launches++;
  void *copy = memcpy(alloc_array(1, kernel->args_bytes), args, kernel->args_bytes);
  ARRAY_PUSH(&backend->queue,
             (Work){.phase = device->phase, .kernel = kernel, .shape = shape, .args = copy});
}

void device_enter_phase(Device *device, int phase, const char *name) {
  (void)name;
  device->phase = phase;
}
