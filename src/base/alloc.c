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
  va_list again;
  va_copy(again, args);
  const int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  const size_t size = (size_t)GREATER(length, 0) + 1;
  char *text = NEW(char, size);
  vsnprintf(text, size, format, args);
  return text;
}

char *alloc_format(const char *format, ...) {
  va_list args;
  va_start(args, format);
  char *text = alloc_vformat(format, args);
  va_end(args);
  return text;
}
