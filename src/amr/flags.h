/* How the ranks share their refinement flags: see `stoa/comm/flags`. */
#ifndef STOA_AMR_FLAGS_H
#define STOA_AMR_FLAGS_H

#include "comm/comm.h"
#include "mesh/adapt.h"

typedef ARRAY(MeshFlag) Flags;

/** Collective. Every rank's flags on `mesh`, in gid order. The caller frees the items.
 *  Under `flags = always` the ranks need not have agreed that all is well: if any has `failed`,
 *  there are no flags. */
Flags flags_share(const Comm *comm, const Mesh *mesh, const Flags *own, bool failed);

#endif
