/* Makes a package's kernels. Its one kernel file includes this after defining what pointwise.h
 * lists, and:
 *
 *   PACKAGE_SOLVERS(X)   X(solver) for each
 *   PACKAGE_SCHEMES(X)   X(name, solver, reconstruction) for each pair that a stage can have
 *   PACKAGE_NAME(name)   `name` with a prefix; this defines PACKAGE_NAME(kernels) */
#ifndef STOA_PHYSICS_SPECIALISE_H
#define STOA_PHYSICS_SPECIALISE_H

#include "physics/cell_passes.h"
#include "physics/survey_pass.h"

#ifdef STOA_SIMT
#include "physics/gpu/march.h"
#else
#include "physics/cpu/march.h"
#endif

PackageKernels PACKAGE_NAME(kernels)(void) {
  const PackageKernels kernels = {launch_stage, launch_floors, launch_survey, launch_sums};
  return kernels;
}

#endif
