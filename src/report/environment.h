/* What a result was measured on: the build, the MPI library and its tuning variables. Nothing here
 * is collective. */
#ifndef STOA_REPORT_ENVIRONMENT_H
#define STOA_REPORT_ENVIRONMENT_H

#include "base/json.h"
#include "report/binding.h"

/** Read up front, so that a report can be written without calling MPI. */
typedef struct {
  char mpi_library[256]; /* the first line of its version string */
  Bindings bindings;     /* owned; empty until it is gathered */
} Environment;

/** Works before MPI_Init. */
Environment environment_read(void);
void environment_print_version(FILE *out);
void environment_print_build(const Environment *environment, FILE *out);
/** Writes the member `environment`. */
void environment_write(const Environment *environment, Json *json);

#endif
