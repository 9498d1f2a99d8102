/* Asking a CPU for cache lines ahead of their use. On a GPU it does nothing. Valid in kernels. */
#ifndef STOA_DEVICE_PREFETCH_H
#define STOA_DEVICE_PREFETCH_H

#include "device/inline.h"

#include <stddef.h>

enum { LINE = 8 }; /* doubles in a cache line */

KERNEL_FN void fetch_lines(const double *at, int count, ptrdiff_t stride) {
#if defined(STOA_SIMT)
  (void)at, (void)count, (void)stride;
#elif defined(__SSE4A__) && defined(__AVX512VP2INTERSECT__)
  /* Zen 5 has room in its first level. */
  for (int i = 0; i < count; i++) __builtin_prefetch(at + i * stride, 0, 3);
#else
  for (int i = 0; i < count; i++) __builtin_prefetch(at + i * stride, 0, 2);
#endif
}

#endif
