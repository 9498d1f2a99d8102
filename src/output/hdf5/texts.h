/* Attributes of variable-length text. HDF5 keeps these in its global heap, the one structure
 * without a checksum, and crashes or loops for ever on a damaged one. So the library is asked only
 * where each text lies. Nothing here is collective. */
#ifndef STOA_OUTPUT_HDF5_TEXTS_H
#define STOA_OUTPUT_HDF5_TEXTS_H

#include "output/hdf5/library.h"

#include <stdbool.h>

/** Reads an attribute of exactly `count` texts from the file at `path`, and returns whether it
 *  could. The caller frees the texts; those that could not be read are empty. */
bool texts_read(const char *path, hid_t attribute, int count, char **texts);

#endif
