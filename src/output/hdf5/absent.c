/* Stands in for the rest of this folder in a build without parallel HDF5. */
#include "output/hdf5/files.h"

static Status refuse(Error *error) {
  return error_set(error, STATUS_BAD_INPUT, "this build has no HDF5");
}

bool hdf5_is_available(void) { return false; }

Status hdf5_write(const Dump *dump, Error *error) {
  (void)dump;
  return refuse(error);
}

Status hdf5_read_snapshot(const char *path, SnapshotUse use, Snapshot *snapshot, Error *error) {
  (void)path, (void)use, (void)snapshot;
  return refuse(error);
}

Status hdf5_read_fields(const char *path, FileFields *fields, Error *error) {
  (void)path, (void)fields;
  return refuse(error);
}

Status hdf5_read_cells(const char *path, const SnapshotHeader *header, const State *state,
                       Error *error) {
  (void)path, (void)header, (void)state;
  return refuse(error);
}

FileIdentity hdf5_read_identity(const char *path) {
  (void)path;
  return (FileIdentity){0};
}
