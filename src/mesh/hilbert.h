/* The leaves along a Hilbert curve through the cube that encloses the mesh. */
#ifndef STOA_MESH_HILBERT_H
#define STOA_MESH_HILBERT_H

#include "mesh/mesh.h"

/** The gids in the curve's order. The caller frees them. */
int *hilbert_order(const Mesh *mesh);

#endif
