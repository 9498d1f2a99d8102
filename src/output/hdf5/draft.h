/* An HDF5 file that all ranks are writing beside its final name.
 *
 * HDF5 does not recover from a write that fails on some ranks only. So the disk space for each step
 * is claimed before HDF5 needs it, and a full disk is an error that all ranks agree on. Any other
 * failure is recorded, and the ranks go on making the same calls up to their next agreement. If
 * they do not get there, the rank that failed ends the job. */
#ifndef STOA_OUTPUT_HDF5_DRAFT_H
#define STOA_OUTPUT_HDF5_DRAFT_H

#include "output/dump.h"
#include "output/hdf5/library.h"

#include <pthread.h>

/** Borrows the dump, and owns the rest until it is closed. Must not be moved. */
typedef struct {
  const Dump *dump;
  World world;
  char *path;
  int descriptor; /* on rank 0, for claiming space */
  hid_t file, transfer;
  int cause;           /* an errno: of the first write that failed on this rank, or 0 */
  pthread_t countdown; /* to the end of the job, from that failure */
  bool counting;
  Error error;
} Draft;

/** Collective. Call draft_close() whatever the status. */
Status draft_open(Draft *draft, const Dump *dump);
/** Collective. Makes room for `bytes` more, and agrees on any failure so far. */
Status draft_reserve(Draft *draft, double bytes);
/** Collective. Gives the file its name if all went well on every rank, and removes it otherwise. */
Status draft_close(Draft *draft, Error *error);
/** Not collective. Passes on the result of an HDF5 call, recording a failure. */
hid_t draft_check(Draft *draft, hid_t result);

#endif
