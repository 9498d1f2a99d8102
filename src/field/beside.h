/* Where the cells around a block are. Kernels read a neighbour of the same level and rank in place:
 * its cells are not copied into the block's ghosts. Valid in kernel files. */
#ifndef STOA_FIELD_BESIDE_H
#define STOA_FIELD_BESIDE_H

#include "field/layout.h"

/** A sector's place, in doubles from the block's pointer. `origin` is where cell (0, 0, 0) would be
 *  if the sector reached that far. */
typedef struct {
  ptrdiff_t origin;
  int y_stride, z_stride;
} Sector;

typedef struct {
  Sector sectors[SECTORS];
} Beside;

KERNEL_FN ptrdiff_t sector_offset(const Sector *sector, int i, int j, int k) {
  return sector->origin + (i + j * sector->y_stride + k * sector->z_stride);
}

/** Each of x, y and z is -1, 0 or 1. */
KERNEL_FN const Sector *beside_at(const Beside *beside, int x, int y, int z) {
  return &beside->sectors[INTERIOR + x + 3 * y + 9 * z];
}

KERNEL_FN const Sector *beside_sector(const Beside *beside, const Layout *layout, int i, int j,
                                      int k) {
  return beside_at(beside, layout_side(layout, 0, i), layout_side(layout, 1, j),
                   layout_side(layout, 2, k));
}

/** From the block's pointer to cell (i, j, k), wherever that is held. */
KERNEL_FN ptrdiff_t beside_offset(const Beside *beside, const Layout *layout, int i, int j, int k) {
  return sector_offset(beside_sector(beside, layout, i, j, k), i, j, k);
}

#endif
