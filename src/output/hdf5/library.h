/* What reading and writing both ask of the HDF5 library. Nothing here is collective. */
#ifndef STOA_OUTPUT_HDF5_LIBRARY_H
#define STOA_OUTPUT_HDF5_LIBRARY_H

#include <hdf5.h>

/** An attribute of /Info. It lists, in no order, a checksum for each part of the file. */
#define CHECKSUMS "StoaChecksums"

/** Turns off the library's stack dumps, and returns file access properties to be closed. Files are
 *  not locked: a finished one never changes, and many parallel file systems refuse locks. */
static inline hid_t library_file_access(void) {
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERS_MINOR == 10 && H5_VERS_RELEASE >= 7)
  H5Pset_file_locking(access, 0, 1);
#endif
  return access;
}

/** The type of variable-length strings, to be closed. */
static inline hid_t library_text_type(void) {
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, H5T_VARIABLE);
  return type;
}

#endif
