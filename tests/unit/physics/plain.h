/* The Riemann solvers as textbooks write them, one face at a time, to check the rearranged ones. */
#ifndef STOA_TESTS_PLAIN_H
#define STOA_TESTS_PLAIN_H

#include "physics/euler/eos.h"

#define GAMMA 1.4
#define TINY 1e-20

/** A primitive state or a flux. The normal is x. */
typedef struct {
  double q[GAS_VARS];
} State;

static inline double speed_squared(State w) {
  return w.q[1] * w.q[1] + w.q[2] * w.q[2] + w.q[3] * w.q[3];
}

static inline double total_energy(State w) {
  return w.q[PRESSURE] / (GAMMA - 1) + 0.5 * w.q[DENSITY] * speed_squared(w);
}

static inline double sound_speed(State w) { return sqrt(GAMMA * w.q[PRESSURE] / w.q[DENSITY]); }

/** F - b U */
static inline State flux_past(State w, double b) {
  const double u = w.q[1], p = w.q[PRESSURE], mass = w.q[DENSITY] * (u - b);
  return (State){
      {mass, mass * u + p, mass * w.q[2], mass * w.q[3], total_energy(w) * (u - b) + p * u}};
}

static inline State blend(double a, State x, double b, State y) {
  for (int v = 0; v < GAS_VARS; v++) x.q[v] = a * x.q[v] + b * y.q[v];
  return x;
}

static inline State plain_hlle(State l, State r) {
  const double a = sqrt(l.q[DENSITY]), b = sqrt(r.q[DENSITY]);
  const State roe = blend(a / (a + b), l, b / (a + b), r);
  const double enthalpy =
      ((total_energy(l) + l.q[PRESSURE]) / a + (total_energy(r) + r.q[PRESSURE]) / b) / (a + b);
  const double c = sqrt((GAMMA - 1) * fmax(0, enthalpy - 0.5 * speed_squared(roe)));
  const double slowest = fmin(0, fmin(roe.q[1] - c, l.q[1] - sound_speed(l)));
  const double fastest = fmax(0, fmax(roe.q[1] + c, r.q[1] + sound_speed(r)));
  const double t = 0.5 * (fastest + slowest) / (fastest - slowest);
  return blend(0.5 + t, flux_past(l, slowest), 0.5 - t, flux_past(r, fastest));
}

static inline double shock_speed(State w, double middle_pressure) {
  const double ratio = fmax(1, middle_pressure / w.q[PRESSURE]);
  return sound_speed(w) * sqrt(1 + (GAMMA + 1) / (2 * GAMMA) * (ratio - 1));
}

static inline State plain_hllc(State l, State r) {
  const double impedance = (l.q[DENSITY] + r.q[DENSITY]) * (sound_speed(l) + sound_speed(r)) / 4;
  const double middle = 0.5 * (l.q[PRESSURE] + r.q[PRESSURE] + (l.q[1] - r.q[1]) * impedance);
  const double sl = l.q[1] - shock_speed(l, middle), sr = r.q[1] + shock_speed(r, middle);
  const double ml = l.q[DENSITY] * (l.q[1] - sl), mr = -r.q[DENSITY] * (r.q[1] - sr);
  const double tl = l.q[PRESSURE] + ml * l.q[1], tr = r.q[PRESSURE] - mr * r.q[1];
  const double contact = (tl - tr) / (ml + mr), p = fmax(0, (ml * tr + mr * tl) / (ml + mr));
  const State push = {{0, p, 0, 0, p * contact}};
  const double plus = sr > 0 ? sr : TINY, minus = sl < 0 ? sl : -TINY;
  if (contact >= 0)
    return blend(contact / (contact - minus), flux_past(l, minus), -minus / (contact - minus),
                 push);
  return blend(-contact / (plus - contact), flux_past(r, plus), plus / (plus - contact), push);
}

static inline State plain_llf(State l, State r) {
  const double s = fmax(fabs(l.q[1]) + sound_speed(l), fabs(r.q[1]) + sound_speed(r));
  return blend(0.5, flux_past(l, -s), 0.5, flux_past(r, s));
}

#endif
