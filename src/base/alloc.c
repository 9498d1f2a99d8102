#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for vasprintf
#include "base/alloc.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

void alloc_fail(size_t count, size_t size) {
  fprintf(stderr, "stoa: error: out of host memory for %zu items of %zu bytes\n", count, size);
  fflush(stdout);
  _Exit(STATUS_FAILED);
}

void *alloc_array(size_t count, size_t size) {
  void *items = calloc(GREATER(count, 1), size);
  if (!items) alloc_fail(count, size);
  return items;
}

void *alloc_resize(void *items, size_t count, size_t size) {
  void *resized = count <= SIZE_MAX / size ? realloc(items, GREATER(count, 1) * size) : NULL;
  if (!resized) alloc_fail(count, size);
  return resized;
}

char *alloc_vformat(const char *format, va_list args) {
  char *text = NULL;
  if (vasprintf(&text, format, args) < 0) alloc_fail(1, BUFSIZ);
  return text;
}

char *alloc_format(const char *format, ...) {
  va_list args;
  va_start(args, format);
  char *text = alloc_vformat(format, args);
  va_end(args);
  return text;
}
