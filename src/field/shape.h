/* What one block stores: a register of conserved variables for each state that the integrator
 * keeps, and on refined meshes a copy of its surroundings at half resolution. That copy is used
 * only during a ghost fill or a rebuild, so tagging has its room as scratch. */
#ifndef STOA_FIELD_SHAPE_H
#define STOA_FIELD_SHAPE_H

#include "field/layout.h"
#include "mesh/domain.h"

/** Offsets are in doubles. A block's pointer is to the first interior cell of register 0. */
typedef struct {
  Layout fine, coarse;
  double root_width[3]; /* of a cell */
  int registers;
  ptrdiff_t register_stride;
  ptrdiff_t coarse_offset;  /* from a block's pointer to its first coarse interior cell */
  ptrdiff_t scratch_offset; /* and to that of the scratch, which is laid out as `fine` is */
  ptrdiff_t lead;           /* from the start of a block's storage to its pointer */
  size_t bytes;
} BlockShape;

BlockShape block_shape(const Domain *domain, int nvar, int registers, int scratch_vars);

#endif
