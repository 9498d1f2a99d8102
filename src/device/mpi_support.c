/* Whether the MPI library accepts GPU memory. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for RTLD_DEFAULT
#include "device/backend.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

bool mpi_support_detected(const char *const *queries) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  int length = 0;
  MPI_Get_library_version(version, &length);
  /* With this set and no GPU transport library linked, Cray's MPI_Init does not return. */
  if (strstr(version, "CRAY MPICH")) {
    const char *enabled = getenv("MPICH_GPU_SUPPORT_ENABLED");
    return enabled && strtol(enabled, NULL, 10) == 1;
  }
  /* Before Open MPI 5 the query gives a constant of the build, whichever transport runs. */
  const char *open_mpi = strstr(version, "Open MPI v");
  if (strstr(version, "Spectrum MPI") ||
      (open_mpi && strtol(open_mpi + strlen("Open MPI v"), NULL, 10) < 5))
    return false;
  /* By name, because the library that runs need not be the one whose header was compiled in. */
  for (; *queries; queries++) {
    int (*ask)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, *queries);
    if (ask && ask() == 1) return true;
  }
  return false;
}

bool mpi_support_declared(bool otherwise) {
  const char *text = getenv("STOA_GPU_AWARE_MPI");
  if (!text || !*text) return otherwise;
  if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
    device_abort("STOA_GPU_AWARE_MPI is `%s`; the choices are 0 and 1", text);
  return text[0] == '1';
}
