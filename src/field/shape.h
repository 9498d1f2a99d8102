/* What one block stores: a register of conserved variables for each state that the integrator
 * keeps; on refined meshes a copy of its surroundings at half resolution; and any notes for
 * tagging, each a value for every interior cell. */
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
  ptrdiff_t coarse_offset; /* from a block's pointer to its first coarse interior cell */
  ptrdiff_t notes_offset;  /* and to its notes */
  int notes;
  ptrdiff_t lead; /* from the start of a block's storage to its pointer */
  size_t bytes;
} BlockShape;

BlockShape block_shape(const Domain *domain, int nvar, int registers, int notes);

#endif
