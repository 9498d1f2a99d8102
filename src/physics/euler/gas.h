/* What Euler's host code and its kernels share. */
#ifndef STOA_PHYSICS_EULER_GAS_H
#define STOA_PHYSICS_EULER_GAS_H

#include "physics/kernels.h"

/** Conserved: density, momenta, total energy. Primitive: density, velocities, pressure. Passive
 *  scalars follow, as densities or as concentrations. */
enum { DENSITY, VECTOR_X, VECTOR_Y, VECTOR_Z, ENERGY, PRESSURE = ENERGY, GAS_VARS };

typedef struct {
  double gamma, gamma_less_1, inverse_gamma_less_1;
  bool has_floors;
  double density_floor, pressure_floor; /* -infinity if off */
  double speed_ceiling;                 /* infinity if off */
} Eos;

typedef enum { RIEMANN_HLLE, RIEMANN_HLLC, RIEMANN_LLF, RIEMANN_NONE } RiemannSolver;

PackageKernels euler_kernels(void);

#endif
