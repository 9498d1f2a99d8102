/* The environment variables that tune an MPI library, which reports and recordings keep. */
#ifndef STOA_BASE_TUNING_H
#define STOA_BASE_TUNING_H

#include <stdbool.h>

/** False for one that may hold a secret or an address, or that the launcher sets for itself. */
bool is_tuning_variable(const char *name, const char *value);

#endif
