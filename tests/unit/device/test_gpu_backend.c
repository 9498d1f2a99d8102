/* The CUDA and HIP back end's host code, on a mock of the runtime: four GPUs with 8 MB free, where
 * a launch takes 1 ms a team and a copy 1 ms a byte. */
#include "../unit.h"

#include "base/alloc.h"
#include "device/gpu/queue.h"
#include "device/gpu/runtime.h"
#include "report/binding.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef STOA_HIP
typedef hipMemcpyKind CopyKind;
#define ALLOC_PINNED hipHostMalloc
#define FREE_PINNED hipHostFree
#else
typedef enum cudaMemcpyKind CopyKind;
#define ALLOC_PINNED cudaHostAlloc
#define FREE_PINNED cudaFreeHost
#endif

enum { GPUS = 4, FREE_BYTES = 8 << 20 };

static struct {
  int ordinal, events, records, pinned;
  float queued, finished; /* milliseconds of work */
  GpuError last_error;
  CopyKind last_copy;
  size_t threads, shared_bytes;
  int argument;
  unsigned sync_us; /* what a sync takes the host */
} gpu;

#define STREAM ((GpuStream)&gpu)

GpuError GPU(GetDeviceCount)(int *count) { return *count = GPUS, GPU(Success); }
GpuError GPU(SetDevice)(int ordinal) { return gpu.ordinal = ordinal, GPU(Success); }
GpuError GPU(GetDevice)(int *ordinal) { return *ordinal = gpu.ordinal, GPU(Success); }
const char *GPU(GetErrorString)(GpuError code) { return (void)code, "mock error"; }
GpuError GPU(GetLastError)(void) { return gpu.last_error = GPU(Success); }
GpuError GPU(StreamDestroy)(GpuStream stream) { return (void)stream, GPU(Success); }
GpuError GPU(EventSynchronize)(GpuEvent event) {
  fail_msg("waited for an event");
  return (void)event, GPU(Success);
}
GpuError GPU(EventDestroy)(GpuEvent event) { return free(event), gpu.events--, GPU(Success); }
GpuError FREE_PINNED(void *data) { return free(data), gpu.pinned--, GPU(Success); }

GpuError GPU(GetDeviceProperties)(GpuProperties *properties, int ordinal) {
  *properties = (GpuProperties){.totalGlobalMem = 8 * (size_t)FREE_BYTES};
  snprintf(properties->name, sizeof properties->name, "mock %d", ordinal);
  return GPU(Success);
}

GpuError GPU(DeviceGetPCIBusId)(char *id, int length, int ordinal) {
  snprintf(id, (size_t)length, "0000:c%d:00.0", ordinal);
  return GPU(Success);
}

GpuError GPU(MemGetInfo)(size_t *free_bytes, size_t *total_bytes) {
  return *free_bytes = *total_bytes = FREE_BYTES, GPU(Success);
}

GpuError GPU(StreamCreateWithFlags)(GpuStream *stream, unsigned flags) {
  assert_int_equal(flags, GPU(StreamNonBlocking));
  return *stream = STREAM, GPU(Success);
}

GpuError GPU(StreamSynchronize)(GpuStream stream) {
  assert_ptr_equal(stream, STREAM);
  usleep(gpu.sync_us);
  return gpu.finished = gpu.queued, GPU(Success);
}

GpuError GPU(Malloc)(void **data, size_t bytes) {
  if (bytes > FREE_BYTES) return gpu.last_error = GPU(ErrorMemoryAllocation);
  return *data = malloc(bytes), GPU(Success);
}

GpuError ALLOC_PINNED(void **data, size_t bytes, unsigned flags) {
  return (void)flags, gpu.pinned++, GPU(Malloc)(data, bytes);
}

GpuError GPU(Free)(void *data) {
  assert_true(gpu.finished == gpu.queued);
  return free(data), GPU(Success);
}

GpuError GPU(EventCreate)(GpuEvent *event) {
  return *event = (GpuEvent)NEW(float, 1), gpu.events++, GPU(Success);
}

GpuError GPU(EventRecord)(GpuEvent event, GpuStream stream) {
  assert_ptr_equal(stream, STREAM);
  return *(float *)event = gpu.queued, gpu.records++, GPU(Success);
}

GpuError GPU(EventElapsedTime)(float *milliseconds, GpuEvent start, GpuEvent stop) {
  assert_true(*(float *)stop <= gpu.finished);
  return *milliseconds = *(float *)stop - *(float *)start, GPU(Success);
}

GpuError GPU(MemcpyAsync)(void *to, const void *from, size_t bytes, CopyKind kind,
                          GpuStream stream) {
  (void)to, (void)from;
  assert_ptr_equal(stream, STREAM);
  return gpu.last_copy = kind, gpu.queued += (float)bytes, GPU(Success);
}

GpuError GPU(LaunchKernel)(const void *kernel, dim3 groups, dim3 threads, void **parameters,
                           size_t shared_bytes, GpuStream stream) {
  (void)kernel;
  assert_ptr_equal(stream, STREAM);
  assert_true(groups.x > 0);
  gpu.queued += (float)(groups.x * groups.y * groups.z);
  gpu.threads = threads.x * threads.y * threads.z;
  gpu.shared_bytes = shared_bytes;
  gpu.argument = *(const int *)parameters[0];
  return GPU(Success);
}

static Device *open_device(int node_rank, int ordinal) {
  Device *device = NULL;
  const DeviceRequest request = {.node_rank = node_rank, .node_ranks = 8, .ordinal = ordinal};
  assert_int_equal(device_create(&request, &device, &(Error){0}), STATUS_OK);
  return device;
}

static void launch(Device *device, int groups) {
  gpu_launch(device, NULL, "mock", launch_shape(groups, 128, 10), &(int){42});
}

static void a_rank_gets_its_gpu_by_local_rank_or_by_the_map(void **state) {
  (void)state;
  Device *device = open_device(6, -1);
  assert_int_equal(gpu.ordinal, 2);
  assert_string_equal(device_info(device)->bus_id, "0000:c2:00.0");
  device_destroy(device);
  device = open_device(6, 3);
  assert_int_equal(gpu.ordinal, 3);
  assert_string_equal(device_info(device)->name, "mock 3");
  device_destroy(device);
}

static void the_gpu_is_current_before_mpi_starts(void **state) {
  (void)state;
  Deck *deck = deck_create((const Key *const[]){binding_keys, NULL});
  setenv("SLURM_LOCALID", "0", 1);
  setenv("OMPI_COMM_WORLD_LOCAL_RANK", "5", 1);
  binding_before_mpi(deck);
  assert_int_equal(gpu.ordinal, 1);
  deck_override(deck, "stoa/device/map=3,2,1,0");
  binding_before_mpi(deck);
  assert_int_equal(gpu.ordinal, 2);
  deck_destroy(deck);
}

static void pinned_memory_leaves_the_room_on_the_gpu_as_it_was(void **state) {
  (void)state;
  Device *device = open_device(0, -1);
  const size_t room = device_memory_room(device);
  DeviceMemory pinned, own;
  device_alloc(device, MEMORY_PINNED, 1000, "test", &pinned, &(Error){0});
  device_alloc(device, MEMORY_DEVICE, 64, "test", &own, &(Error){0});
  assert_int_equal(device_memory_room(device), room - 64);
  assert_int_equal(device_stats(device)->bytes, 1064);
  device_free(device, &pinned);
  device_free(device, &own);
  assert_int_equal(device_memory_room(device), room);
  device_destroy(device);
}

static void a_refused_allocation_names_the_need_and_what_the_driver_has_free(void **state) {
  (void)state;
  Device *device = open_device(0, -1);
  DeviceMemory memory;
  Error error = {0};
  assert_int_equal(device_alloc(device, MEMORY_DEVICE, 20 << 20, "blocks", &memory, &error),
                   STATUS_FAILED);
  assert_non_null(strstr(error.message, "out of memory for blocks: 20.0 MB needed, 8.0 MB free"));
  assert_int_equal(gpu.last_error, GPU(Success));
  device_destroy(device);
}

static void memory_is_freed_by_its_kind_after_queued_work(void **state) {
  (void)state;
  Device *device = open_device(0, -1);
  for (MemoryKind kind = MEMORY_DEVICE; kind <= MEMORY_PINNED; kind++) {
    DeviceMemory memory;
    device_alloc(device, kind, 64, "test", &memory, &(Error){0});
    assert_int_equal(gpu.pinned, kind == MEMORY_PINNED);
    launch(device, 1);
    device_free(device, &memory);
    assert_true(gpu.pinned == 0 && gpu.finished == gpu.queued);
  }
  device_destroy(device);
}

static void work_is_timed_by_the_phase_that_queued_it_with_reused_events(void **state) {
  (void)state;
  Device *device = open_device(0, -1);
  gpu.records = 0;
  for (int step = 0; step < 10; step++) {
    device_enter_phase(device, 1, "one");
    launch(device, 3);
    launch(device, 0);
    device_upload(device, NULL, NULL, 20);
    assert_int_equal(gpu.last_copy, GPU(MemcpyHostToDevice));
    device_enter_phase(device, 2, "two");
    device_download(device, NULL, NULL, 100);
    assert_int_equal(gpu.last_copy, GPU(MemcpyDeviceToHost));
    assert_true(gpu.finished < gpu.queued - 122);
    device_sync(device);
  }
  assert_true(gpu.threads == 128 && gpu.shared_bytes == 80 && gpu.argument == 42);
  assert_true(fabs(device_phase_seconds(device, 1) - 0.23) < 1e-12);
  assert_true(fabs(device_phase_seconds(device, 2) - 1) < 1e-12);
  assert_int_equal(gpu.events, 3);
  assert_int_equal(gpu.records, 30);
  device_destroy(device);
  assert_int_equal(gpu.events, 0);
}

static void a_wait_goes_to_the_phases_of_the_last_work(void **state) {
  (void)state;
  Device *device = open_device(0, -1);
  const int milliseconds[] = {5, 100000, 2};
  for (int phase = 0; phase < 3; phase++) {
    device_enter_phase(device, phase, "work");
    launch(device, milliseconds[phase]);
  }
  device_enter_phase(device, 3, "wait");
  gpu.sync_us = 10000;
  device_sync(device);
  gpu.sync_us = 0;
  double seconds[4] = {0};
  const double total = device_take_waits(device, seconds, 4);
  assert_true(total >= 0.01 && fabs(seconds[1] + 0.002 - total) < 1e-9);
  assert_true(seconds[0] == 0 && seconds[2] == 0.002 && seconds[3] == 0);
  assert_true(device_take_waits(device, seconds, 4) == 0);
  device_destroy(device);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_rank_gets_its_gpu_by_local_rank_or_by_the_map),
      cmocka_unit_test(the_gpu_is_current_before_mpi_starts),
      cmocka_unit_test(pinned_memory_leaves_the_room_on_the_gpu_as_it_was),
      cmocka_unit_test(a_refused_allocation_names_the_need_and_what_the_driver_has_free),
      cmocka_unit_test(memory_is_freed_by_its_kind_after_queued_work),
      cmocka_unit_test(a_wait_goes_to_the_phases_of_the_last_work),
      cmocka_unit_test(work_is_timed_by_the_phase_that_queued_it_with_reused_events)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
