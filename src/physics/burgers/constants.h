/* What the host code of burgers and its kernels share. */
#ifndef STOA_PHYSICS_BURGERS_CONSTANTS_H
#define STOA_PHYSICS_BURGERS_CONSTANTS_H

#include "physics/kernels.h"

enum { VELOCITIES = 3 };

typedef struct {
  bool has_floors;  /* never */
  double aspect[3]; /* a cell's width along x over that along each axis; 0 if inactive */
  int64_t root_cells[3];
  double inverse_volume; /* of the domain */
} BurgersConstants;

PackageKernels burgers_kernels(void);

#endif
