/* What one block stores: a register of conserved variables for each state that the integrator
 * keeps, and on refined meshes a copy of its surroundings at half resolution. That copy is used
 * only during a ghost fill or a rebuild, so tagging has its room as scratch. */
#ifndef STOA_FIELD_SHAPE_H
#define STOA_FIELD_SHAPE_H

#include "field/beside.h"
#include "mesh/domain.h"

/** The coarse copy is one array [variable][k][j][i], ghosts and all. */
typedef struct {
  int cells[3], ghosts[3];
  int y_stride, z_stride, var_stride;
} CoarseLayout;

/** Offsets are in doubles, from a block's pointer, which is to the start of register 0. */
typedef struct {
  Layout fine;
  Beside own; /* the sectors that the block stores */
  CoarseLayout coarse;
  double root_width[3]; /* of a cell */
  int registers;
  ptrdiff_t register_stride;
  ptrdiff_t coarse_offset;  /* to the first coarse interior cell */
  ptrdiff_t scratch_offset; /* the scratch is laid out as a register is */
  size_t bytes;
} BlockShape;

BlockShape block_shape(const Domain *domain, int nvar, int registers, int scratch_vars);

/** Cuts a region at the faces of an interior of `cells`, so that each part lies in one sector.
 *  Returns how many there are. */
int region_cut(Region region, const int cells[3], Region parts[SECTORS]);

/** Where a cell lies in an array [k][j][i] of a block's cells and ghosts, as files hold them. */
static inline ptrdiff_t padded_offset(const Layout *layout, int i, int j, int k) {
  const int *cells = layout->cells, *ghosts = layout->ghosts;
  const int row = j + ghosts[1] + (cells[1] + 2 * ghosts[1]) * (k + ghosts[2]);
  return i + ghosts[0] + (cells[0] + 2 * ghosts[0]) * row;
}

#endif
