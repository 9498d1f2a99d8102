/* Numbers and booleans as people write them. The parsers take all of a text or none, and return
 * NULL or a static description of the fault. */
#ifndef STOA_DECK_NUMBER_H
#define STOA_DECK_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/** `1e5` and `64.0` are integers too. */
const char *number_parse_int(const char *text, int64_t *value);
/** Takes `1d-3` and `inf`, but neither `nan` nor a number that a double cannot hold. */
const char *number_parse_real(const char *text, double *value);
const char *number_parse_bool(const char *text, bool *value);

/** `interval` is a row's `allowed`. */
bool number_within(const char *interval, double value);
/** A finite number in the interval, whole if the bounds allow. */
double number_inside(const char *interval);

#endif
