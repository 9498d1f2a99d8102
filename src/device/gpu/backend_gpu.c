/* CUDA and HIP: one stream, which does not wait for the default stream that MPI may use. */
#include "device/gpu/runtime.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "device/gpu/queue.h"

#include <stdio.h>
#include <string.h>

/* Device time comes from events on the stream, which are read after a sync and never waited for.
 * A lap runs from a phase's start, or its first work, to the next change of phase or sync. */
typedef struct {
  GpuEvent event;
  int phase; /* of the lap that it starts, or -1 */
} Mark;

struct Backend {
  int ordinal;
  GpuStream stream;
  ARRAY(Mark) marks; /* their events are reused */
  size_t recorded;   /* marks that wait to be read */
  bool in_lap;
  bool lap_just_ended; /* the last mark can also start the next */
  double waited;       /* by the host, in this phase, since the last sync */
  bool in_range;       /* of the profiler's */
};

static void record_mark(Backend *backend) {
  if (backend->recorded == backend->marks.count) {
    Mark mark = {0};
    GPU_CALL(EventCreate, &mark.event);
    ARRAY_PUSH(&backend->marks, mark);
  }
  Mark *mark = &backend->marks.items[backend->recorded++];
  mark->phase = -1;
  GPU_CALL(EventRecord, mark->event, backend->stream);
}

static void begin_lap(Backend *backend, int phase) {
  if (backend->in_lap) return;
  if (!backend->lap_just_ended) record_mark(backend);
  backend->marks.items[backend->recorded - 1].phase = phase;
  backend->in_lap = true;
}

static void end_lap(Backend *backend) {
  if (backend->in_lap) record_mark(backend);
  backend->lap_just_ended = backend->in_lap;
  backend->in_lap = false;
}

const char *device_backend(void) { return GPU_BACKEND; }

int device_vector_width(void) { return 1; }

bool device_mpi_aware(void) {
  static const char *const queries[] = {GPU_MPI_QUERIES, NULL};
  return mpi_support_declared(mpi_support_detected(queries));
}

static GpuError start_gpu(Device *device, Backend *backend) {
  GpuProperties properties;
  GpuError code = GPU(SetDevice)(backend->ordinal);
  if (code == GPU(Success)) code = GPU(GetDeviceProperties)(&properties, backend->ordinal);
  if (code == GPU(Success))
    code = GPU(DeviceGetPCIBusId)(device->info.bus_id, (int)sizeof device->info.bus_id,
                                  backend->ordinal);
  if (code != GPU(Success)) return code;
  snprintf(device->info.name, sizeof device->info.name, "%s", properties.name);
  /* With per-task binding a rank cannot tell how many share its GPU, so the driver is left to
   * refuse what does not fit. */
  device->capacity = properties.totalGlobalMem;
  return GPU(StreamCreateWithFlags)(&backend->stream, GPU(StreamNonBlocking));
}

void device_preselect(const DeviceRequest *request) {
  int visible = 0, ordinal = 0;
  if (GPU(GetDeviceCount)(&visible) == GPU(Success) &&
      choose_gpu(request, visible, "", &ordinal, &(Error){0}) == STATUS_OK)
    (void)GPU(SetDevice)(ordinal);
  (void)GPU(GetLastError)(); /* or MPI might take an error for its own */
}

static void warn_of_far_nic(const DeviceRequest *request, int ordinal) {
  const char *policy = getenv("MPICH_OFI_NIC_POLICY");
  int current = 0;
  if (policy && strcmp(policy, "GPU") == 0 && GPU(GetDevice)(&current) == GPU(Success) &&
      current != ordinal)
    fprintf(stderr,
            "stoa: warning: the host's rank %d uses GPU %d, but MPI chose its NIC for GPU %d; give "
            "stoa/device/map on the command line, which is read before MPI starts\n",
            request->node_rank, ordinal, current);
}

Status backend_open(Device *device, const DeviceRequest *request, Error *error) {
  Backend backend = {0};
  GpuError code = GPU(GetDeviceCount)(&device->info.visible);
  if (code != GPU(Success)) device->info.visible = 0;
  TRY(choose_gpu(request, device->info.visible,
                 code == GPU(Success) ? "none is visible" : GPU(GetErrorString)(code),
                 &backend.ordinal, error));
  warn_of_far_nic(request, backend.ordinal);
  code = start_gpu(device, &backend);
  if (code != GPU(Success))
    return error_set(error, STATUS_FAILED, "cannot use GPU %d: %s", backend.ordinal,
                     GPU(GetErrorString)(code));
  device->backend = NEW(Backend, 1);
  *device->backend = backend;
  device->queues = true;
  return STATUS_OK;
}

void backend_close(Device *device) {
  Backend *backend = device->backend;
  backend_sync(device);
  if (backend->in_range) range_pop();
  for (size_t i = 0; i < backend->marks.count; i++)
    GPU_CALL(EventDestroy, backend->marks.items[i].event);
  free(backend->marks.items);
  GPU_CALL(StreamDestroy, backend->stream);
  free(backend);
}

void *backend_alloc(MemoryKind kind, size_t bytes) {
  void *data = NULL;
  const GpuError code =
      kind == MEMORY_PINNED ? gpu_alloc_pinned(&data, bytes) : GPU(Malloc)(&data, bytes);
  if (code == GPU(ErrorMemoryAllocation)) {
    (void)GPU(GetLastError)(); /* or MPI might take the error for its own */
    return NULL;
  }
  gpu_check(code, "an allocation");
  return data;
}

void backend_free(Device *device, MemoryKind kind, void *data) {
  backend_sync(device);
  gpu_check(kind == MEMORY_PINNED ? gpu_free_pinned(data) : GPU(Free)(data), "freeing memory");
}

void backend_sync(Device *device) {
  Backend *backend = device->backend;
  end_lap(backend);
  const double started = wall_clock();
  GPU_CALL(StreamSynchronize, backend->stream);
  /* The host was blocked during the last `waited` seconds of the laps. */
  double waited = backend->waited + wall_clock() - started;
  while (backend->recorded > 0) {
    const Mark *mark = &backend->marks.items[--backend->recorded];
    if (mark->phase < 0) continue;
    float milliseconds = 0;
    GPU_CALL(EventElapsedTime, &milliseconds, mark->event, mark[1].event);
    const double lap = 1e-3 * milliseconds, share = LESSER(lap, waited);
    device->seconds[mark->phase] += lap;
    device->waits[mark->phase] += share;
    waited -= share;
  }
  backend->lap_just_ended = false;
  backend->waited = 0;
}

size_t device_driver_free(const Device *device) {
  size_t free_bytes = 0, total_bytes = 0;
  /* The watchdog's thread may ask, and each thread has its own current GPU. */
  const bool known = GPU(SetDevice)(device->backend->ordinal) == GPU(Success) &&
                     GPU(MemGetInfo)(&free_bytes, &total_bytes) == GPU(Success);
  return known ? free_bytes : 0;
}

void backend_copy(Device *device, void *to, const void *from, size_t bytes, bool upload) {
  Backend *backend = device->backend;
  if (bytes == 0) return;
  begin_lap(backend, device->phase);
  const double started = wall_clock();
  GPU_CALL(MemcpyAsync, to, from, bytes, upload ? GPU(MemcpyHostToDevice) : GPU(MemcpyDeviceToHost),
           backend->stream);
  /* A copy to memory that is not pinned returns only when all earlier work is done. */
  if (!upload) backend->waited += wall_clock() - started;
}

void gpu_launch(Device *device, const void *kernel, const char *name, LaunchShape shape,
                const void *args) {
  Backend *backend = device->backend;
  device->stats.launches++;
  if (shape.groups == 0) return;
  const dim3 groups = {(unsigned)shape.groups, 1, 1}, threads = {(unsigned)shape.threads, 1, 1};
  void *parameters[] = {(void *)args};
  begin_lap(backend, device->phase);
  const GpuError code = GPU(LaunchKernel)(kernel, groups, threads, parameters,
                                          shape.shared_doubles * sizeof(double), backend->stream);
  if (code != GPU(Success))
    device_abort("cannot launch %s on %s: %s (this build has gpu_arch=%s)", name, device->info.name,
                 GPU(GetErrorString)(code), STOA_GPU_ARCH);
}

void device_enter_phase(Device *device, int phase, const char *name) {
  Backend *backend = device->backend;
  end_lap(backend);
  device->phase = phase;
  backend->waited = 0;
  if (backend->in_range) range_pop();
  range_push(name);
  backend->in_range = true;
}
