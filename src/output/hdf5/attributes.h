/* The attributes of an HDF5 file, in Parthenon's types. Both calls are collective. */
#ifndef STOA_OUTPUT_HDF5_ATTRIBUTES_H
#define STOA_OUTPUT_HDF5_ATTRIBUTES_H

#include "output/hdf5/draft.h"

/** Makes the groups /Input, /Info and /Params. */
Status attributes_write(Draft *draft);
void attributes_mark_cell_field(Draft *draft, hid_t dataset);

#endif
