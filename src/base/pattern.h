/* POSIX extended regular expressions. */
#ifndef STOA_BASE_PATTERN_H
#define STOA_BASE_PATTERN_H

#include "base/alloc.h"

#include <regex.h>
#include <stdbool.h>

/** Whether the pattern, which must be valid, occurs in `text`. `flags` is 0 or REG_ICASE. */
static inline bool pattern_occurs(const char *pattern, const char *text, int flags) {
  regex_t compiled;
  if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB | flags) != 0) alloc_fail(1, 1);
  const bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
  regfree(&compiled);
  return found;
}

#endif
