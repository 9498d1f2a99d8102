/* A cell's values at its two faces along one axis, from those of the cells around it. Include it
 * after a package's core.h. Valid in kernels. */
#ifndef STOA_PHYSICS_RECONSTRUCT_H
#define STOA_PHYSICS_RECONSTRUCT_H

#include "physics/kernels.h"

/** The middle one is the cell's own. A reconstruction reads only as far as its radius needs. */
enum { STENCIL = 5, MIDDLE = 2 };

typedef struct {
  Lane lower, upper;
} Faces;

typedef struct {
  Lane numerator, denominator;
} Fraction;

/** Van Leer's: (below * above) / (below + above) for the two differences, or 0 at an extremum. */
KERNEL_FN Fraction plm_slope(Lane minus, Lane center, Lane plus) {
  const Lane below = center - minus, above = plus - center, product = below * above;
  /* Not quite 0, so that the product of two denominators cannot underflow. */
  const LaneMask monotone = product > 1e-290;
  const Fraction fraction = {lane_keep(monotone, product),
                             lane_select(monotone, below + above, lane_splat(1))};
  return fraction;
}

KERNEL_FN Faces sloped_faces(Lane center, Lane slope) {
  const Faces faces = {center - slope, center + slope};
  return faces;
}

KERNEL_FN Faces reconstruct(Reconstruction kind, const Lane q[STENCIL]) {
  const Faces flat = {q[MIDDLE], q[MIDDLE]};
  if (kind == RECONSTRUCT_DC) return flat;
  const Fraction slope = plm_slope(q[1], q[2], q[3]);
  return sloped_faces(q[MIDDLE], slope.numerator / slope.denominator);
}

typedef struct {
  Core lower, upper;
} CoreFaces;

/** For plm, two slopes share a divide. */
KERNEL_FN CoreFaces reconstruct_core(Reconstruction kind, const Core w[STENCIL]) {
  CoreFaces faces;
  UNROLL
  for (int n = 0; n < CORE_VARS; n++) {
    const int v = (n + 2) % CORE_VARS, other = ((n ^ 1) + 2) % CORE_VARS;
    const Lane q[STENCIL] = {w[0].q[v], w[1].q[v], w[2].q[v], w[3].q[v], w[4].q[v]};
    Faces own = reconstruct(kind, q);
    if (kind == RECONSTRUCT_PLM && (n ^ 1) < CORE_VARS) {
      const Fraction a = plm_slope(q[1], q[2], q[3]);
      const Fraction b = plm_slope(w[1].q[other], w[2].q[other], w[3].q[other]);
      const Lane inverse = 1.0 / (a.denominator * b.denominator);
      own = sloped_faces(q[MIDDLE], a.numerator * (b.denominator * inverse));
    }
    faces.lower.q[v] = own.lower;
    faces.upper.q[v] = own.upper;
  }
  return faces;
}

#endif
