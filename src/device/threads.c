/* The host threads of a CPU rank. */
#include "device/backend.h"

enum { PAGE_BYTES = 4096 };

bool device_has_threads(void) {
#ifdef _OPENMP
  return true;
#else
  return false;
#endif
}

int device_threads(const Device *device) { return device->threads; }

void device_share_out(const Device *device, int count,
                      void (*work)(void *context, int thread, int first, int end), void *context) {
  const int threads = device->threads;
  if (threads == 1 || count == 1) {
    work(context, 0, 0, count);
    return;
  }
#ifdef _OPENMP
#pragma omp parallel for num_threads(threads) schedule(static, 1)
#endif
  for (int t = 0; t < threads; t++)
    work(context, t, (int)((int64_t)count * t / threads),
         (int)((int64_t)count * (t + 1) / threads));
}

typedef struct {
  char *const *starts;
  size_t bytes;
} Pieces;

static void touch(void *context, int thread, int first, int end) {
  (void)thread;
  const Pieces *pieces = context;
  for (int i = first; i < end; i++)
    for (size_t at = 0; pieces->starts[i] && at < pieces->bytes; at += PAGE_BYTES) {
      volatile char *byte = pieces->starts[i] + at;
      const char value = *byte;
      *byte = value;
    }
}

void device_first_touch(const Device *device, char *const *starts, int count, size_t bytes) {
  device_share_out(device, count, touch, &(Pieces){starts, bytes});
}
