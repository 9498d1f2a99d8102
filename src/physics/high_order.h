/* Reconstructions above plm: part of reconstruct.h. Divides bound their speed, so they are
 * rearranged to need few; they equal AthenaPK's and VIBE's but for round-off. Only ratios are
 * raised to more than a square, so they work in any units that those do. Valid in kernels. */
#ifndef STOA_PHYSICS_HIGH_ORDER_H
#define STOA_PHYSICS_HIGH_ORDER_H

#include "device/lane.h"

#include <float.h>

/** The middle one is the cell's own. A reconstruction reads only as far as its radius needs. */
enum { STENCIL = 5, MIDDLE = 2 };

typedef struct {
  Lane lower, upper;
} Faces;

typedef struct {
  Lane first[4]; /* across each face of the stencil */
  Lane second[3];
} Differences;

KERNEL_FN Differences differences(const Lane q[STENCIL]) {
  Differences d;
  UNROLL
  for (int n = 0; n < 4; n++) d.first[n] = q[n + 1] - q[n];
  UNROLL
  for (int n = 0; n < 3; n++) d.second[n] = d.first[n + 1] - d.first[n];
  return d;
}

KERNEL_FN Faces faces_about(Lane center, Lane down, Lane up) {
  const Faces faces = {center - down, center + up};
  return faces;
}

/** Whichever of x, and a number from `least` to `most`, is nearest 0; or 0 if their signs differ.
 */
KERNEL_FN Lane minmod_within(Lane x, Lane least, Lane most) {
  const Lane zero = lane_splat(0);
  return lane_min(lane_max(x, lane_min(zero, most)), lane_max(zero, least));
}

KERNEL_FN Lane minmod(Lane x, Lane a, Lane b) {
  return minmod_within(x, lane_min(a, b), lane_max(a, b));
}

/** Half the monotonised central slope. */
KERNEL_FN Lane central_half_slope(Lane below, Lane above) {
  return minmod(0.25 * (below + above), below, above);
}

/** Yamaleev and Carpenter's, with the cell's width in its weights. */
KERNEL_FN Faces weno3_faces(const Lane q[STENCIL], double width) {
  const Lane l = q[2] - q[1], r = q[3] - q[2], bend = (r - l) * (r - l);
  const Lane wl = 1.0 + lane_over(bend, l * l + width * width);
  const Lane wr = 1.0 + lane_over(bend, r * r + width * width);
  return faces_about(q[2], lane_over(wl * l + 0.5 * wr * r, 2.0 * wl + wr),
                     lane_over(wr * r + 0.5 * wl * l, 2.0 * wr + wl));
}

/* `limited` runs from 0 in smooth data to 1. The divide stays: `near` = 0 must give 0. */
KERNEL_FN Lane limo3_step(Lane near, Lane far, Lane limited) {
  const Lane t = lane_over(far, near + 1e-20), smooth = (2.0 + t) * (1.0 / 3);
  const Lane bound = lane_max(-0.5 * t, lane_min(2.0 * t, lane_splat(1.6)));
  const Lane sharp = lane_max(lane_splat(0), lane_min(smooth, bound));
  return 0.5 * near * ((1.0 - limited) * smooth + limited * sharp);
}

/** Cada and Torrilhon's. A `positive` variable falls back to minmod if a face would not be. */
KERNEL_FN Faces limo3_faces(const Lane q[STENCIL], double width, bool positive) {
  const Lane l = q[2] - q[1], r = q[3] - q[2];
  const Lane excess = (l * l + r * r) * lane_inverse(0.01 * width * width) - 1.0;
  const Lane limited =
      lane_min(lane_splat(1), lane_max(lane_splat(0), 0.5 + excess * (0.05 / DBL_EPSILON)));
  const Faces faces = faces_about(q[2], limo3_step(l, r, limited), limo3_step(r, l, limited));
  if (!positive) return faces;
  const LaneMask lost = lane_min(faces.lower, faces.upper) <= 0.0;
  const Lane half = 0.5 * minmod_within(l, r, r);
  const Faces safe = {lane_select(lost, q[2] - half, faces.lower),
                      lane_select(lost, q[2] + half, faces.upper)};
  return safe;
}

/* Jiang and Shu's smoothness of each of the three parabolas, times 4, plus `least`. */
KERNEL_FN void roughness(Differences d, double least, Lane rough[3]) {
  const Lane slopes[3] = {d.second[0] + 2.0 * d.first[1], d.first[1] + d.first[2],
                          d.second[2] - 2.0 * d.first[2]};
  UNROLL
  for (int n = 0; n < 3; n++)
    rough[n] = slopes[n] * slopes[n] + (13.0 / 3 * d.second[n] * d.second[n] + least);
}

/* Six times the distances to the faces, as the middle parabola's plus `shift` over `total`, when
 * the parabolas have these multiples of their ideal weights. */
typedef struct {
  Faces middle, shift, total;
} Blend;

KERNEL_FN Blend blend_parabolas(Differences d, Lane w0, Lane w1, Lane w2) {
  const Lane u = w0 * (d.second[0] - d.second[1]), v = w2 * (d.second[1] - d.second[2]);
  const Lane center = d.first[1] + d.first[2], common = 6.0 * w1 + (w0 + w2);
  const Blend blend = {{center + d.first[1], center + d.first[2]},
                       {2.0 * (u + v) + u, 2.0 * (u + v) + v},
                       {common + 2.0 * w0, common + 2.0 * w2}};
  return blend;
}

/** Borges, Carmona, Costa and Don's. */
KERNEL_FN Faces wenoz_faces(const Lane q[STENCIL]) {
  const Differences d = differences(q);
  Lane b[3];
  roughness(d, 4e-42, b);
  const Lane tau = b[0] - b[2];
  const Lane r0 = lane_over(tau, b[0]), r1 = lane_over(tau, b[1]), r2 = lane_over(tau, b[2]);
  const Blend h = blend_parabolas(d, 1.0 + r0 * r0, 1.0 + r1 * r1, 1.0 + r2 * r2);
  return faces_about(q[2], (h.middle.lower + lane_over(h.shift.lower, h.total.lower)) * (1.0 / 6),
                     (h.middle.upper + lane_over(h.shift.upper, h.total.upper)) * (1.0 / 6));
}

/** VIBE's: a WENO-Z of power 1, which gives way to the central slope as its weights leave the
 *  ideal ones. */
KERNEL_FN Faces weno5_faces(const Lane q[STENCIL]) {
  const Differences d = differences(q);
  Lane b[3];
  roughness(d, 10 * DBL_EPSILON, b);
  /* With a weight of 1e50 the high order has no share left, and the divisor is still in range. */
  const Lane tau = lane_abs(b[2] - b[0]);
  Lane w[3];
  UNROLL
  for (int n = 0; n < 3; n++) w[n] = 1.0 + lane_min(lane_over(tau, b[n]), lane_splat(1e50));
  const Blend h = blend_parabolas(d, w[0], w[1], w[2]);
  /* The share of the high order is theta = 60 w0 w1 w2 / spread. */
  const Lane outer = w[0] * w[2], totals = h.total.lower * h.total.upper;
  const Lane spread = (w[1] * (w[0] + w[2]) + outer) * (h.total.lower + h.total.upper);
  const Lane share = lane_over(10.0 * outer * w[1], spread * totals);
  const Lane sixth = share * totals; /* of theta */
  const Lane linear = (1.0 - 6.0 * sixth) * central_half_slope(d.first[1], d.first[2]);
  return faces_about(q[2],
                     share * h.total.upper * h.shift.lower + (sixth * h.middle.lower + linear),
                     share * h.total.lower * h.shift.upper + (sixth * h.middle.upper + linear));
}

/* From the cell to one face, where `near` is the difference across that face, `behind` and `beyond`
 * those on either side of it, and the bends the second differences of the two cells there. */
KERNEL_FN Lane ppm_step(Lane behind, Lane near, Lane beyond) {
  const Lane step = (behind + 6.0 * near - beyond) * (1.0 / 12);
  const Lane bend =
      minmod(3.0 * (near - 2.0 * step), 1.25 * (near - behind), 1.25 * (beyond - near));
  return lane_select(step * (near - step) < 0.0, 0.5 * near - bend * (1.0 / 6), step);
}

/** Colella and Woodward's, with Colella and Sekora's limiter, which keeps smooth extrema. */
KERNEL_FN Faces ppm_faces(const Lane q[STENCIL]) {
  const Differences d = differences(q);
  const Lane m = ppm_step(d.first[2], d.first[1], d.first[0]);
  const Lane p = ppm_step(d.first[1], d.first[2], d.first[3]);
  const Lane bend = 6.0 * (p - m), *s = d.second;
  const Lane allowed = minmod_within(bend, 1.25 * lane_min(lane_min(s[0], s[1]), s[2]),
                                     1.25 * lane_max(lane_max(s[0], s[1]), s[2]));
  Lane size = lane_abs(q[0]);
  UNROLL
  for (int n = 1; n < STENCIL; n++) size = lane_max(size, lane_abs(q[n]));
  Lane kept = lane_keep(lane_abs(bend) > 1e-12 * size, lane_over(allowed, bend));
  kept = lane_select(kept <= 1 - 1e-12, kept, lane_splat(1));
  const LaneMask extremum = (m * p <= 0.0) | (d.first[1] * d.first[2] <= 0.0);
  return faces_about(q[2], lane_select(extremum, kept * m, minmod_within(m, 2.0 * p, 2.0 * p)),
                     lane_select(extremum, kept * p, minmod_within(p, 2.0 * m, 2.0 * m)));
}

#endif
