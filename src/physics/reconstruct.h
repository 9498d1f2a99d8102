/* A cell's values at its two faces along one axis, from those of the cells around it. Include it
 * after a package's core.h. Valid in kernels. */
#ifndef STOA_PHYSICS_RECONSTRUCT_H
#define STOA_PHYSICS_RECONSTRUCT_H

#include "physics/high_order.h"
#include "physics/kernels.h"

typedef struct {
  Lane numerator, denominator;
} Fraction;

/** Of two differences. Not quite 0, so that the product of two denominators cannot underflow. */
KERNEL_FN LaneMask is_monotone(Lane product) { return product > 1e-290; }

/** Van Leer's: (below * above) / (below + above) for the two differences, or 0 at an extremum. */
KERNEL_FN Fraction plm_slope(Lane minus, Lane center, Lane plus) {
  const Lane below = center - minus, above = plus - center, product = below * above;
  const LaneMask monotone = is_monotone(product);
  const Fraction fraction = {lane_keep(monotone, product),
                             lane_select(monotone, below + above, lane_splat(1))};
  return fraction;
}

/** `width` is the cell's, and `positive` says that the variable must be. */
KERNEL_FN Faces reconstruct(Reconstruction kind, const Lane q[STENCIL], double width,
                            bool positive) {
  const Lane below = q[2] - q[1], above = q[3] - q[2], product = below * above;
  Lane slope = lane_keep(is_monotone(product), lane_over(product, below + above));
  const Faces flat = {q[MIDDLE], q[MIDDLE]};
  switch (kind) {
  case RECONSTRUCT_DC: return flat;
  case RECONSTRUCT_PLM: break;
  case RECONSTRUCT_CENTRAL: slope = central_half_slope(below, above); break;
  case RECONSTRUCT_LIMO3: return limo3_faces(q, width, positive);
  case RECONSTRUCT_WENO3: return weno3_faces(q, width);
  case RECONSTRUCT_PPM: return ppm_faces(q);
  case RECONSTRUCT_WENOZ: return wenoz_faces(q);
  case RECONSTRUCT_WENO5: return weno5_faces(q);
  }
  return faces_about(q[MIDDLE], slope, slope);
}

typedef struct {
  Core lower, upper;
} CoreFaces;

/** For plm, two slopes share a divide, where that pays. */
KERNEL_FN CoreFaces reconstruct_core(Reconstruction kind, const Core w[STENCIL], double width) {
  CoreFaces faces;
  UNROLL
  for (int n = 0; n < CORE_VARS; n++) {
    const int v = (n + 2) % CORE_VARS;
    const Lane q[STENCIL] = {w[0].q[v], w[1].q[v], w[2].q[v], w[3].q[v], w[4].q[v]};
    Faces own = reconstruct(kind, q, width, POSITIVE_VARS >> v & 1);
    if (SHARE_DIVIDES && kind == RECONSTRUCT_PLM && (n ^ 1) < CORE_VARS) {
      const int other = ((n ^ 1) + 2) % CORE_VARS;
      const Fraction a = plm_slope(q[1], q[2], q[3]);
      const Fraction b = plm_slope(w[1].q[other], w[2].q[other], w[3].q[other]);
      const Lane inverse = lane_inverse(a.denominator * b.denominator);
      const Lane slope = a.numerator * (b.denominator * inverse);
      own = faces_about(q[MIDDLE], slope, slope);
    }
    faces.lower.q[v] = own.lower;
    faces.upper.q[v] = own.upper;
  }
  return faces;
}

#endif
