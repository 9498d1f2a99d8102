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

static const char *whole_number(const char *decimal, int64_t *value) {
  const char *mantissa = decimal + strspn(decimal, "+-");
  const int64_t length = (int64_t)strspn(mantissa, ".0123456789");
  if (length == 0) return "not an integer";
  const double exponent = mantissa[length] ? strtod(mantissa + length + 1, NULL) : 0;
  /* How many digits stand before the point, once the exponent has moved it. */
  int64_t places = (int64_t)strcspn(mantissa, ".eE") + (int64_t)fmax(-1e15, fmin(exponent, 1e15));
  int64_t sum = 0;
  for (int64_t i = 0; i < length || (places > 0 && sum > 0); i++) {
    if (i < length && mantissa[i] == '.') continue;
    const int digit = i < length ? mantissa[i] - '0' : 0;
    if (places-- <= 0) {
      if (digit != 0) return "not an integer";
    } else if (sum > (INT64_MAX - digit) / 10) {
      return "too large for an integer";
    } else {
      sum = 10 * sum + digit;
    }
  }
  *value = *decimal == '-' ? -sum : sum;
  return NULL;
}

const char *number_parse_int(const char *text, int64_t *value) {
  char *decimal = decimal_copy(text);
  const char *fault = decimal ? whole_number(decimal, value) : "not an integer";
  free(decimal);
  return fault;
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
} Interval;

static Interval interval_parse(const char *text) {
  if (!text) return (Interval){.low = -INFINITY, .high = INFINITY};
  char *rest = NULL;
  Interval interval = {.has_low = *text == '[', .has_high = strchr(text, ']') != NULL};
  interval.low = strtod(text + 1, &rest);
  interval.high = strtod(rest + strspn(rest, ", "), NULL);
  return interval;
}

bool number_within(const char *interval, double value) {
  const Interval bounds = interval_parse(interval);
  return (bounds.has_low ? value >= bounds.low : value > bounds.low) &&
         (bounds.has_high ? value <= bounds.high : value < bounds.high);
}

double number_inside(const char *interval) {
  const Interval bounds = interval_parse(interval);
  const double tries[] = {1, bounds.low, bounds.low + 1, bounds.high, bounds.high - 1};
  for (size_t i = 0; i < COUNT_OF(tries); i++)
    if (isfinite(tries[i]) && number_within(interval, tries[i])) return tries[i];
  return (bounds.low + bounds.high) / 2;
}
