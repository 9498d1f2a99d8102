#include "deck/number.h"

#include "base/alloc.h"
#include "deck/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* A copy that strtod() reads in full, with 'e' for Fortran's 'd'; or NULL. */
static char *decimal_copy(const char *text) {
  char *copy = alloc_format("%s", text), *end = NULL;
  text_fold_dashes(copy);
  char *exponent = strpbrk(copy, "dD");
  if (exponent) *exponent = 'e';
  const bool is_decimal = *copy && !isspace((unsigned char)*copy) && !strpbrk(copy, "xX");
  if (is_decimal && !isnan(strtod(copy, &end)) && *end == 0) return copy;
  free(copy);
  return NULL;
}

const char *number_parse_int(const char *text, int64_t *value) {
  char *decimal = decimal_copy(text);
  errno = 0;
  const long double real = decimal ? strtold(decimal, NULL) : NAN;
  free(decimal);
  if (real != floorl(real) || (isinf(real) && errno != ERANGE) || (real == 0 && errno == ERANGE))
    return "not an integer";
  if (fabsl(real) >= 0x1p63L) return "too large for an integer";
  *value = (int64_t)real;
  return NULL;
}

const char *number_parse_real(const char *text, double *value) {
  char *decimal = decimal_copy(text);
  if (!decimal)
    return strchr(text, ',') ? "not a number (write a decimal point, and no commas)"
                             : "not a number";
  errno = 0;
  const double real = strtod(decimal, NULL);
  const bool rounded_away = errno == ERANGE && (isinf(real) || real == 0);
  free(decimal);
  if (rounded_away) return real == 0 ? "too small for a double" : "too large for a double";
  *value = real;
  return NULL;
}

const char *number_parse_bool(const char *text, bool *value) {
  static const char *const pairs[] = {"false", "true", "no", "yes", "off", "on",      "0",
                                      "1",     "f",    "t",  "n",   "y",   ".false.", ".true."};
  for (size_t i = 0; i < COUNT_OF(pairs); i++) {
    if (strcasecmp(text, pairs[i]) != 0) continue;
    *value = i % 2 == 1;
    return NULL;
  }
  return "not a boolean; the choices are true, false (or yes, no, on, off, 1, 0)";
}

typedef struct {
  double low, high;
  bool has_low, has_high;
} Bounds;

static Bounds interval_parse(const char *text) {
  if (!text) return (Bounds){.low = -INFINITY, .high = INFINITY};
  char *rest = NULL;
  Bounds interval = {.has_low = *text == '[', .has_high = strchr(text, ']') != NULL};
  interval.low = strtod(text + 1, &rest);
  interval.high = strtod(rest + strspn(rest, ", "), NULL);
  return interval;
}

bool number_within(const char *interval, double value) {
  const Bounds bounds = interval_parse(interval);
  return (bounds.has_low ? value >= bounds.low : value > bounds.low) &&
         (bounds.has_high ? value <= bounds.high : value < bounds.high);
}

double number_inside(const char *interval) {
  const Bounds bounds = interval_parse(interval);
  const double tries[] = {1, bounds.low, bounds.low + 1, bounds.high, bounds.high - 1};
  for (size_t i = 0; i < COUNT_OF(tries); i++)
    if (isfinite(tries[i]) && number_within(interval, tries[i])) return tries[i];
  return (bounds.low + bounds.high) / 2;
}
