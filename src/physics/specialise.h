/* Makes a package's kernels. Its one kernel file includes this after defining, on Lane:
 *
 *   Constants            what its functions are passed; it has `bool has_floors`
 *   VECTOR_X             the first of the three core variables that turn with the axes
 *   POSITIVE_VARS        a bit for each primitive that must be positive
 *   package_cell         primitives and floors
 *   package_is_invalid   whether primitives are of no use
 *   package_speeds       a cell's fastest signal along each axis
 *   package_waves, package_flux   the two halves of a solve
 *   package_shares_terms whether package_waves reads the terms of the two cells
 *   package_carry        a carried variable's flux
 *   SUMS, package_sums   the history's terms
 *   PACKAGE_SOLVERS(X)   X(solver) for each
 *   PACKAGE_SCHEMES(X)   X(name, solver, reconstruction) for each pair that a stage can have
 *   PACKAGE_NAME(name)   `name` with a prefix; this defines PACKAGE_NAME(kernels) */
#ifndef STOA_PHYSICS_SPECIALISE_H
#define STOA_PHYSICS_SPECIALISE_H

#include "physics/cell_passes.h"
#include "physics/survey_pass.h"

#ifdef STOA_SIMT
#include "physics/march_gpu.h"
#else
#include "physics/march_cpu.h"
#endif

PackageKernels PACKAGE_NAME(kernels)(void) {
  const PackageKernels kernels = {launch_stage, launch_floors, launch_survey, launch_sums};
  return kernels;
}

#endif
