/* Host memory for bookkeeping. These calls never return NULL: running out ends the process with
 * status 1, and the launcher then ends the other ranks. The caller frees results with free(). */
#ifndef STOA_BASE_ALLOC_H
#define STOA_BASE_ALLOC_H

#include "base/status.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/** For a library call that could not allocate. */
__attribute__((noreturn)) void alloc_fail(size_t count, size_t size);
/** Zeroed. A count of 0 is allowed. */
__attribute__((returns_nonnull)) void *alloc_array(size_t count, size_t size);
__attribute__((returns_nonnull)) void *alloc_resize(void *items, size_t count, size_t size);
__attribute__((returns_nonnull)) char *alloc_format(const char *format, ...) PRINTF_LIKE(1);
__attribute__((returns_nonnull)) char *alloc_vformat(const char *format, va_list args);

#define NEW(type, count) ((type *)alloc_array((size_t)(count), sizeof(type)))

/** A growable array. Start it zeroed; free `items` when done. Growing moves the items. */
#define ARRAY(type)                                                                                \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

/** Appends a value. `array` is a pointer, and is evaluated more than once. */
#define ARRAY_PUSH(array, ...)                                                                     \
  do {                                                                                             \
    if ((array)->count == (array)->capacity) {                                                     \
      (array)->capacity = 2 * (array)->capacity + 16;                                              \
      (array)->items = alloc_resize((array)->items, (array)->capacity, sizeof *(array)->items);    \
    }                                                                                              \
    (array)->items[(array)->count] = (__VA_ARGS__);                                                \
    (array)->count++;                                                                              \
  } while (0)

#endif
