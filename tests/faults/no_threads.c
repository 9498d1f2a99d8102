/* Preloaded into stoa, it makes MPI provide no thread support, and ends the run if a thread is
 * started after that. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for RTLD_NEXT
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

static bool forbidden;

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  (void)required;
  const int code = PMPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, provided);
  *provided = MPI_THREAD_SINGLE;
  forbidden = true;
  return code;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument) {
  if (forbidden) abort();
  __typeof__(pthread_create) *create = NULL;
  *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
  return create(thread, attributes, start, argument);
}
