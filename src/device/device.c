/* The accounting that all back ends share. */
#include "device/backend.h"

#include "base/alloc.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { OVERRUN_BYTES = 256 }; /* for vector loads past the end */

static double megabytes(size_t bytes) { return (double)bytes / (1 << 20); }

/* The least limit of a control group and those above it. Shortens `group`. */
static size_t group_limit(const char *root, char *group, const char *name, size_t bytes) {
  for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
    *end = '\0';
    char *path = alloc_format("%s%s/%s", root, group, name), line[32];
    FILE *file = fopen(path, "r");
    const size_t limit = file && fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    if (limit > 0) bytes = LESSER(bytes, limit);
    if (file) fclose(file);
    free(path);
  }
  return bytes;
}

size_t host_memory_bytes(void) {
  size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  FILE *groups = fopen("/proc/self/cgroup", "r");
  for (char line[1024]; groups && fgets(line, sizeof line, groups);) {
    line[strcspn(line, "\n")] = '\0';
    char *version_1 = strstr(line, ":memory:");
    if (strncmp(line, "0::", 3) == 0)
      bytes = group_limit("/sys/fs/cgroup", line + 3, "memory.max", bytes);
    else if (version_1)
      bytes = group_limit("/sys/fs/cgroup/memory", version_1 + 8, "memory.limit_in_bytes", bytes);
  }
  if (groups) fclose(groups);
  return bytes - bytes / 8;
}

Status choose_gpu(const DeviceRequest *request, int visible, const char *why_none, int *ordinal,
                  Error *error) {
  if (visible <= 0)
    return error_set(error, STATUS_FAILED,
                     "no GPU found for the %s back end (%s); run on a GPU node, or build with "
                     "-Ddevice=cpu",
                     device_backend(), why_none);
  if (request->ordinal >= visible)
    return error_set(error, STATUS_BAD_INPUT,
                     "stoa/device/map gives GPU %d to the host's rank %d, which sees %d GPU(s), "
                     "numbered from 0",
                     request->ordinal, request->node_rank, visible);
  *ordinal = request->ordinal >= 0 ? request->ordinal : request->node_rank % visible;
  return STATUS_OK;
}

void device_abort(const char *format, ...) {
  va_list args;
  va_start(args, format);
  const char *message = alloc_vformat(format, args);
  va_end(args);
  int started = 0, ended = 0, rank = 0, ranks = 1;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started && !ended) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  }
  fflush(stdout);
  fprintf(stderr, "stoa: error: rank %d, %s back end: %s\n", rank, device_backend(), message);
  if (ranks > 1) MPI_Abort(MPI_COMM_WORLD, STATUS_FAILED);
  _Exit(STATUS_FAILED);
}

Status device_create(const DeviceRequest *request, Device **out, Error *error) {
  Device *device = NEW(Device, 1);
  device->limit = request->memory_limit ? request->memory_limit : SIZE_MAX;
  device->threads = device_has_threads() && request->threads > 1 ? request->threads : 1;
  device->shapes = request->shapes;
  const Status status = backend_open(device, request, error);
  *out = status == STATUS_OK ? device : NULL;
  if (status != STATUS_OK) free(device);
  return status;
}

void device_destroy(Device *device) {
  if (!device) return;
  if (device->inbox) backend_free(device, MEMORY_PINNED, device->inbox);
  for (int i = 0; i < OUTBOX_CHUNKS && device->outbox[i]; i++)
    backend_free(device, MEMORY_PINNED, device->outbox[i]);
  backend_close(device);
  free(device);
}

const DeviceInfo *device_info(const Device *device) { return &device->info; }

const TeamShapes *device_shapes(const Device *device) { return &device->shapes; }

const DeviceStats *device_stats(const Device *device) { return &device->stats; }

size_t device_memory_limit(const Device *device) { return LESSER(device->limit, device->capacity); }

static bool is_off_device(const Device *device, MemoryKind kind) {
  return kind == MEMORY_PINNED && device->queues;
}

size_t device_memory_room(const Device *device) {
  const DeviceStats *stats = &device->stats;
  return LESSER(device->limit - stats->bytes,
                device->capacity - (stats->bytes - stats->pinned_bytes));
}

Status device_alloc(Device *device, MemoryKind kind, size_t bytes, const char *purpose,
                    DeviceMemory *memory, Error *error) {
  DeviceStats *stats = &device->stats;
  const bool off_device = is_off_device(device, kind);
  size_t room = off_device ? device->limit - stats->bytes : device_memory_room(device);
  void *data = bytes <= room ? backend_alloc(kind, bytes + OVERRUN_BYTES) : NULL;
  *memory = (DeviceMemory){.data = data, .bytes = data ? bytes : 0, .kind = kind};
  if (!data) {
    const size_t driver_free = device_driver_free(device);
    if (off_device && bytes <= room)
      return error_set(
          error, STATUS_FAILED,
          "out of memory for %s: the host cannot pin %.1f MB beside this rank's %.1f MB", purpose,
          megabytes(bytes), megabytes(stats->pinned_bytes));
    if (driver_free > 0 && !off_device) room = LESSER(room, driver_free);
    return error_set(error, STATUS_FAILED,
                     "out of memory for %s: %.1f MB needed, %.1f MB free, %.1f MB in use by this "
                     "rank%s",
                     purpose, megabytes(bytes), megabytes(room), megabytes(stats->bytes),
                     device->limit < device->capacity ? " (stoa/limits/max_memory_mb)" : "");
  }
  stats->bytes += bytes;
  if (off_device) stats->pinned_bytes += bytes;
  stats->peak_bytes = GREATER(stats->peak_bytes, stats->bytes);
  return STATUS_OK;
}

void device_free(Device *device, DeviceMemory *memory) {
  if (!memory->data) return;
  backend_free(device, memory->kind, memory->data);
  device->stats.bytes -= memory->bytes;
  if (is_off_device(device, memory->kind)) device->stats.pinned_bytes -= memory->bytes;
  *memory = (DeviceMemory){0};
}

Status device_reserve(Device *device, size_t bytes, DeviceMemory *memory, Error *error) {
  if (bytes <= memory->bytes) return STATUS_OK;
  DeviceMemory larger;
  TRY(device_alloc(device, MEMORY_DEVICE, bytes + bytes / 4, "work tables", &larger, error));
  device_free(device, memory);
  *memory = larger;
  return STATUS_OK;
}

void device_upload(Device *device, void *to, const void *from, size_t bytes) {
  device->stats.uploaded += (int64_t)bytes;
  backend_copy(device, to, from, bytes, true);
}

void device_download(Device *device, void *to, const void *from, size_t bytes) {
  device->stats.downloaded += (int64_t)bytes;
  backend_copy(device, to, from, bytes, false);
}

void device_sync(Device *device) {
  device->stats.syncs++;
  backend_sync(device);
  device->outbox_used = 0;
}

double device_phase_seconds(const Device *device, int phase) {
  return device->queues ? device->seconds[phase] : NAN;
}

double device_take_waits(Device *device, double *seconds, int phases) {
  double total = 0;
  for (int phase = 0; phase < phases && device->queues; phase++) {
    total += device->waits[phase];
    seconds[phase] += device->waits[phase];
    device->waits[phase] = 0;
  }
  return total;
}
