/* copy-bandwidth [MEGABYTES]: times copies to, within and from GPU 0, and checks what comes back.
 * The copy within is the solver's box kernel, and counts bytes read plus bytes written. */
#include "base/clock.h"
#include "field/box.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { VARIABLES = 5, BOX_CELLS = 1024, BOX_DOUBLES = VARIABLES * BOX_CELLS, REPEATS = 5 };

typedef enum { UPLOAD, WITHIN, DOWNLOAD, LEGS } Leg;

typedef struct {
  Device *device;
  DeviceMemory host, from, to;
  WorkList boxes;
} Copies;

static Status prepare(Copies *copies, size_t boxes, Error *error) {
  const size_t bytes = boxes * BOX_DOUBLES * sizeof(double);
  TRY(device_alloc(copies->device, MEMORY_PINNED, bytes, "the host's copy", &copies->host, error));
  TRY(device_alloc(copies->device, MEMORY_DEVICE, bytes, "the source", &copies->from, error));
  TRY(device_alloc(copies->device, MEMORY_DEVICE, bytes, "the target", &copies->to, error));
  const int size[3] = {BOX_CELLS, 1, 1};
  for (size_t at = 0; at < boxes * BOX_DOUBLES; at += BOX_DOUBLES)
    *WORKLIST_ADD(&copies->boxes, 0, BoxOp) =
        box_transfer(box_dense((double *)copies->from.data + at, size),
                     box_dense((double *)copies->to.data + at, size), size, 0);
  return worklist_upload(&copies->boxes, copies->device, error);
}

/* The best of a few, in GB/s. */
static double measure(const Copies *copies, Leg leg) {
  double best = 0;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    device_sync(copies->device);
    const double started = wall_clock();
    if (leg == UPLOAD)
      device_upload(copies->device, copies->from.data, copies->host.data, copies->host.bytes);
    if (leg == WITHIN)
      box_run((Launcher){.device = copies->device, .pack_size = 1}, &copies->boxes, VARIABLES, 0,
              0);
    if (leg == DOWNLOAD)
      device_download(copies->device, copies->host.data, copies->to.data, copies->to.bytes);
    device_sync(copies->device);
    const double rate = 1e-9 * (double)copies->host.bytes / (wall_clock() - started);
    best = GREATER(best, rate);
  }
  return leg == WITHIN ? 2 * best : best;
}

static Status round_trip(const Copies *copies, Error *error) {
  static const char *const names[LEGS] = {"upload", "within", "download"};
  double *values = copies->host.data;
  const size_t count = copies->host.bytes / sizeof *values;
  for (size_t i = 0; i < count; i++) values[i] = (double)i;
  for (Leg leg = 0; leg < LEGS; leg++) {
    if (leg == DOWNLOAD) memset(values, 0, copies->host.bytes);
    printf("%s GB/s: %.4g\n", names[leg], measure(copies, leg));
  }
  for (size_t i = 0; i < count; i++)
    if (values[i] != (double)i)
      return error_set(error, STATUS_FAILED, "value %zu came back as %g", i, values[i]);
  return STATUS_OK;
}

static Status run(const char *megabytes, Error *error) {
  char *end = NULL;
  const long amount = strtol(megabytes, &end, 10);
  if (*end || amount < 1 || amount > 1 << 20)
    return error_set(error, STATUS_BAD_INPUT, "`%s` is not a number of megabytes", megabytes);
  Copies copies = {0};
  TRY(device_create(&(DeviceRequest){.node_ranks = 1}, &copies.device, error));
  printf("device: %s\nfree bytes: %zu\nGPU-aware MPI: %s\n", device_info(copies.device)->name,
         device_driver_free(copies.device), device_mpi_aware() ? "yes" : "no");
  if (prepare(&copies, ((size_t)amount << 20) / (BOX_DOUBLES * sizeof(double)), error) == STATUS_OK)
    round_trip(&copies, error);
  worklist_free(&copies.boxes, copies.device);
  device_free(copies.device, &copies.host);
  device_free(copies.device, &copies.from);
  device_free(copies.device, &copies.to);
  device_destroy(copies.device);
  return error->status;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  Error error = {0};
  if (run(argc > 1 ? argv[1] : "1024", &error) != STATUS_OK)
    fprintf(stderr, "copy-bandwidth: error: %s\n", error.message);
  MPI_Finalize();
  return (int)error.status;
}
