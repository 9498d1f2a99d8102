#include "report/environment.h"

#include "base/alloc.h"
#include "base/tuning.h"
#include "build_info.h"

#include <string.h>

#if defined(__clang__)
#define COMPILER __VERSION__
#else
#define COMPILER "GCC " __VERSION__
#endif

extern char **environ;

Environment environment_read(void) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  int length = 0;
  MPI_Get_library_version(version, &length);
  Environment environment = {0};
  const size_t line = LESSER(strcspn(version, "\n"), sizeof environment.mpi_library - 1);
  memcpy(environment.mpi_library, version, line);
  return environment;
}

void environment_print_version(FILE *out) {
  fprintf(out, "stoa %s (commit %s)\n", STOA_VERSION, STOA_COMMIT);
}

void environment_print_build(const Environment *environment, FILE *out) {
  environment_print_version(out);
  fprintf(out, "back end: %s\nvector width: %d\ncompiler: %s\nMPI: %s\nHDF5: %s\nthreads: %s\n",
          device_backend(), device_vector_width(), COMPILER, environment->mpi_library, STOA_HDF5,
          device_has_threads() ? "OpenMP" : "none");
}

static void write_variables(Json *json) {
  json_object(json, "variables");
  for (char **entry = environ; *entry; entry++) {
    const char *equals = strchr(*entry, '=');
    if (!equals) continue;
    char *name = alloc_format("%.*s", (int)(equals - *entry), *entry);
    if (is_tuning_variable(name, equals + 1)) json_string(json, name, equals + 1);
    free(name);
  }
  json_end(json);
}

static int compare_texts(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void write_bindings(const Bindings *bindings, Json *json) {
  const char **hosts = NEW(const char *, bindings->count);
  for (int i = 0; i < bindings->count; i++) hosts[i] = bindings->ranks[i].host;
  qsort((void *)hosts, (size_t)bindings->count, sizeof *hosts, compare_texts);
  json_array(json, "hosts");
  for (int i = 0; i < bindings->count; i++)
    if (i == 0 || strcmp(hosts[i - 1], hosts[i]) != 0) json_string(json, NULL, hosts[i]);
  json_end(json);
  free((void *)hosts);

  json_array(json, "devices");
  for (int i = 0; i < bindings->count; i++) {
    const Binding *binding = &bindings->ranks[i];
    json_object(json, NULL);
    json_int(json, "rank", binding->rank);
    json_string(json, "host", binding->host);
    json_string(json, "cores", binding->cores);
    json_string(json, "name", binding->device.name);
    json_string(json, "pci_id", binding->device.bus_id[0] ? binding->device.bus_id : NULL);
    json_end(json);
  }
  json_end(json);
}

void environment_write(const Environment *environment, Json *json) {
  json_object(json, "environment");
  json_string(json, "version", STOA_VERSION);
  json_string(json, "commit", STOA_COMMIT);
  json_string(json, "compiler", COMPILER);
  json_string(json, "build_options", STOA_OPTIONS);
  json_int(json, "vector_width", device_vector_width());
  json_string(json, "mpi_library", environment->mpi_library);
  write_bindings(&environment->bindings, json);
  write_variables(json);
  json_end(json);
}
