/* Device memory that host code cannot touch. It is mapped twice: at the addresses handed out, which
 * are open only while kernels run, and at an alias for copies and for MPI. So those two see
 * exactly the work that has been synced.
 *
 * A process has one such memory, because a signal handler and MPI's calls must find it unaided. */
#ifndef STOA_DEVICE_CHECKED_GUARDED_H
#define STOA_DEVICE_CHECKED_GUARDED_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

/** From here on, touching the memory from the host ends the process with status 1. */
Status guarded_create(size_t capacity, Error *error);
void guarded_destroy(void);

/** Poisoned. NULL if there is no room. */
void *guarded_alloc(size_t bytes);
void guarded_free(void *data);
size_t guarded_free_bytes(void);

/** Opens the memory to the named kernel, or closes it if `kernel` is NULL. */
void guarded_admit(const char *kernel);

bool guarded_contains(const void *address);
/** Whether the range lies within one live allocation. */
bool guarded_holds(const void *data, size_t bytes);
/** What to add to an address to reach the same memory by the alias. */
ptrdiff_t guarded_alias(void);

#endif
