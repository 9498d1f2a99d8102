/* The reconstructions as AthenaPK and VIBE write them: the upper face of the middle one of five
 * cells. The lower face is minus that of the mirrored cells. */
#ifndef STOA_TESTS_PLAIN_FACES_H
#define STOA_TESTS_PLAIN_FACES_H

#include <float.h>
#include <math.h>

typedef struct {
  double a, b, c, d, e, dx;
} Row5;

static inline Row5 mirrored(Row5 q) { return (Row5){-q.e, -q.d, -q.c, -q.b, -q.a, q.dx}; }
static inline double square(double x) { return x * x; }

static inline double plain_plm(Row5 q) {
  const double l = q.c - q.b, r = q.d - q.c;
  return q.c + (l * r > 0 ? l * r / (l + r) : 0);
}

static inline double plain_central(Row5 q) {
  const double l = q.c - q.b, r = q.d - q.c;
  const double slope = fmin(fabs(l + r) / 2, 2 * fmin(fabs(l), fabs(r)));
  return q.c + (l * r > 0 ? copysign(slope, l) / 2 : 0);
}

static inline double plain_weno3(Row5 q) {
  const double l = q.c - q.b, r = q.d - q.c, t = square(r - l);
  const double w0 = 2 * (1 + t / (r * r + q.dx * q.dx)), w1 = 1 + t / (l * l + q.dx * q.dx);
  return q.c + (w0 * r + w1 * l) / (2 * (w0 + w1));
}

static inline double plain_limo3(Row5 q) {
  const double l = q.c - q.b, r = q.d - q.c, t = l / (r + 1e-20), smooth = (2 + t) / 3;
  const double sharp = fmax(0, fmin(smooth, fmax(-t / 2, fmin(2 * t, 1.6))));
  return q.c + r / 2 * (l * l + r * r < square(0.1 * q.dx) ? smooth : sharp);
}

typedef struct {
  double value[3], roughness[3];
} Parabolas;

static const double ideal_weights[3] = {0.1, 0.6, 0.3};

static inline Parabolas parabolas(Row5 q) {
  return (Parabolas){
      {(2 * q.a - 7 * q.b + 11 * q.c) / 6, (-q.b + 5 * q.c + 2 * q.d) / 6,
       (2 * q.c + 5 * q.d - q.e) / 6},
      {13.0 / 12 * square(q.a - 2 * q.b + q.c) + square(q.a - 4 * q.b + 3 * q.c) / 4,
       13.0 / 12 * square(q.b - 2 * q.c + q.d) + square(q.b - q.d) / 4,
       13.0 / 12 * square(q.e - 2 * q.d + q.c) + square(q.e - 4 * q.d + 3 * q.c) / 4}};
}

static inline double plain_wenoz(Row5 q) {
  const Parabolas p = parabolas(q);
  double sum = 0, total = 0;
  for (int j = 0; j < 3; j++) {
    const double ratio = (p.roughness[0] - p.roughness[2]) / (p.roughness[j] + 1e-42);
    sum += ideal_weights[j] * (1 + ratio * ratio) * p.value[j];
    total += ideal_weights[j] * (1 + ratio * ratio);
  }
  return sum / total;
}

/* Returns the high order's value, and sets how far it is trusted. */
static inline double weno5_side(Row5 q, double *trust) {
  const double eps = 10 * DBL_EPSILON;
  const Parabolas p = parabolas(q);
  const double tau = 4 * fabs(p.roughness[2] - p.roughness[0]);
  double sum = 0, total = 0, inverses = 0;
  for (int j = 0; j < 3; j++) {
    const double b = 4 * p.roughness[j] + eps, w = ideal_weights[j] * (b + tau) / b + eps;
    sum += w * p.value[j];
    total += w;
    inverses += ideal_weights[j] / w;
  }
  *trust = 3 / (total * inverses) + eps;
  return sum / total;
}

static inline double plain_weno5(Row5 q) {
  double up = 0, down = 0;
  const double high = weno5_side(q, &up);
  weno5_side(mirrored(q), &down);
  const double theta = 2 * up * down / (up + down);
  return theta * high + (1 - theta) * plain_central(q);
}

#endif
