/* Parthenon's HDF5 files. In a build without HDF5, each call fails and says so. */
#ifndef STOA_OUTPUT_HDF5_FILES_H
#define STOA_OUTPUT_HDF5_FILES_H

#include "output/dump.h"

/** The most cell data that a rank holds on the host at once, unless one block is larger. */
enum { HDF5_BATCH_BYTES = 32 << 20 };

bool hdf5_is_available(void);

/** Collective; every rank gets the same status. The file appears whole or not at all. */
Status hdf5_write(const Dump *dump, Error *error);

/* Reading is not collective unless it says so, and its messages leave it to the caller to name the
 * file. What is read from a file that has checksums is checked against them. */

/** Everything but the cells; the header has passed snapshot_check(), which gives the domain.
 *  Start `snapshot` zeroed, and free it whatever the status. */
Status hdf5_read_snapshot(const char *path, SnapshotUse use, Snapshot *snapshot, Error *error);
enum { MOST_FIELDS = 10000 };
/** Start it zeroed. */
typedef struct {
  int count;                   /* of the fields that have values in cells */
  int components[MOST_FIELDS]; /* how many each has in a cell */
  char *list;                  /* all fields, for people; the caller frees it */
} FileFields;

Status hdf5_read_fields(const char *path, FileFields *fields, Error *error);
/** Collective, but the status is this rank's. Sets the interiors and derefinement counters of its
 *  blocks. The state has the mesh and the variables of the file that gave `header`. */
Status hdf5_read_cells(const char *path, const SnapshotHeader *header, const State *state,
                       Error *error);

/** Which state a file holds. */
typedef struct {
  bool known; /* false unless it is a readable file with Stoa's checksums */
  bool is_stand_in;
  Moment moment;     /* of any readable file, without its dt */
  uint64_t checksum; /* as in Dump */
} FileIdentity;

FileIdentity hdf5_read_identity(const char *path);

#endif
