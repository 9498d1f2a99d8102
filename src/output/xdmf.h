/* The XDMF file through which ParaView and VisIt read an HDF5 one. */
#ifndef STOA_OUTPUT_XDMF_H
#define STOA_OUTPUT_XDMF_H

#include "output/dump.h"

/** Not collective. Whether readers can follow a link to a file with this text in its name. */
bool xdmf_can_link(const char *text);
/** Collective, but only rank 0 may learn of a failure. Writes `<dump->path>.xdmf`, whole or not at
 * all. */
void xdmf_write(const Dump *dump, Error *error);

#endif
