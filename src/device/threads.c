/* The host threads of a CPU rank. */
#include "device/backend.h"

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
