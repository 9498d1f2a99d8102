/* Riemann solvers, from primitive states to conserved fluxes. `normal` is the index of the normal
 * velocity, and should be a constant. Divides and roots bound their speed, so the formulas are
 * rearranged to need few; they equal AthenaPK's but for round-off. No product holds more than two
 * densities or pressures, so they work in any units that AthenaPK's do. Valid in kernels. */
#ifndef STOA_PHYSICS_EULER_RIEMANN_H
#define STOA_PHYSICS_EULER_RIEMANN_H

#include "physics/euler/eos.h"

/** `weight` times (F - speed U), the flux of one side's state through a moving surface. */
KERNEL_FN Flux moving_flux(const Eos *eos, Gas w, int normal, Lane speed, Lane weight) {
  const Lane approach = weight * (w.q[normal] - speed);
  const Lane mass = w.q[DENSITY] * approach;
  Flux flux;
  flux.q[DENSITY] = mass;
  UNROLL
  for (int v = VECTOR_X; v <= VECTOR_Z; v++) flux.q[v] = mass * w.q[v];
  flux.q[normal] += weight * w.q[PRESSURE];
  flux.q[ENERGY] = 0.5 * mass * vector_squared(w) +
                   w.q[PRESSURE] * (eos->inverse_gamma_less_1 * approach + weight * w.q[normal]);
  return flux;
}

/** The sum of the two sides' moving_flux(), where each weight times its speed is -+`drift`. */
KERNEL_FN Flux mixed_flux(const Eos *eos, Gas l, Gas r, int normal, Fan weights, Lane drift) {
  const Lane ul = weights.left * l.q[normal], ur = weights.right * r.q[normal];
  const Lane approach_l = ul + drift, approach_r = ur - drift;
  const Lane ml = approach_l * l.q[DENSITY], mr = approach_r * r.q[DENSITY];
  Flux flux;
  flux.q[DENSITY] = ml + mr;
  UNROLL
  for (int v = VECTOR_X; v <= VECTOR_Z; v++) flux.q[v] = ml * l.q[v] + mr * r.q[v];
  flux.q[normal] = flux.q[normal] + weights.left * l.q[PRESSURE] + weights.right * r.q[PRESSURE];
  flux.q[ENERGY] = 0.5 * (ml * vector_squared(l) + mr * vector_squared(r)) +
                   ((eos->inverse_gamma_less_1 * approach_l + ul) * l.q[PRESSURE] +
                    (eos->inverse_gamma_less_1 * approach_r + ur) * r.q[PRESSURE]);
  return flux;
}

/** The fan is of the slowest and the fastest wave, widened to include 0. */
KERNEL_FN Flux hll_flux(const Eos *eos, Gas l, Gas r, int normal, Fan fan) {
  const Lane inverse = lane_inverse(fan.right - fan.left);
  const Fan weights = {fan.right * inverse, -fan.left * inverse};
  return mixed_flux(eos, l, r, normal, weights, fan.right * weights.right);
}

/** What Einfeldt's wave speeds need of one side. Only the ratio of the weights matters. */
typedef struct {
  Lane roe_weight, sound_speed;
  Lane weighted_square; /* of the sound speed */
} RoeSide;

/** With this, the Roe sound speed is a sum of positive terms, without the enthalpy. */
KERNEL_FN Lane roe_spread(const Eos *eos, Gas l, Gas r) {
  UNROLL
  for (int v = VECTOR_X; v <= VECTOR_Z; v++) r.q[v] -= l.q[v];
  return 0.5 * eos->gamma_less_1 * vector_squared(r);
}

/** Covers 0, the waves of the two `sides`, and Roe's. Those are scaled by `inverse` last, so that
 *  their root need not wait for it. */
KERNEL_FN Fan widest_fan(Fan sides, Lane velocity, Lane sound, Lane inverse) {
  const Lane zero = lane_splat(0);
  const Fan fan = {lane_min(lane_min(zero, sides.left), (velocity - sound) * inverse),
                   lane_max(lane_max(zero, sides.right), (velocity + sound) * inverse)};
  return fan;
}

KERNEL_FN Fan einfeldt_fan(const Eos *eos, Gas l, Gas r, int normal, RoeSide a, RoeSide b) {
  const Lane inverse = lane_inverse(a.roe_weight + b.roe_weight);
  const Lane spread = roe_spread(eos, l, r);
  const Lane squares = a.weighted_square + b.weighted_square;
  const Lane sound =
      lane_sqrt((a.roe_weight + b.roe_weight) * squares + a.roe_weight * b.roe_weight * spread);
  const Lane velocity = a.roe_weight * l.q[normal] + b.roe_weight * r.q[normal];
  const Fan sides = {l.q[normal] - a.sound_speed, r.q[normal] + b.sound_speed};
  return widest_fan(sides, velocity, sound, inverse);
}

/** Three roots, an inverse root and a divide. The weights are the left density and the geometric
 *  mean. */
KERNEL_FN Fan hlle_fan(const Eos *eos, Gas l, Gas r, int normal) {
  const Lane product = l.q[DENSITY] * r.q[DENSITY];
  const Lane over_mean =
      QUICK_INVERSE_ROOT ? lane_inverse_root(product) : lane_sqrt(product) * lane_inverse(product);
  const Lane mean = QUICK_INVERSE_ROOT ? product * over_mean : lane_sqrt(product);
  const Lane pl = eos->gamma * l.q[PRESSURE], pr = eos->gamma * r.q[PRESSURE] * l.q[DENSITY];
  const RoeSide a = {l.q[DENSITY], lane_sqrt(pl * r.q[DENSITY]) * over_mean, pl};
  const RoeSide b = {mean, lane_sqrt(pr) * over_mean, pr * over_mean};
  return einfeldt_fan(eos, l, r, normal, a, b);
}

/** One root and a divide, given the terms of the left cell and then the right. */
KERNEL_FN Fan hlle_fan_of_cells(const Eos *eos, Gas l, Gas r, int normal, const Lane terms[4]) {
  const RoeSide a = {terms[0], terms[1], terms[0] * (terms[1] * terms[1])};
  const RoeSide b = {terms[2], terms[3], terms[2] * (terms[3] * terms[3])};
  return einfeldt_fan(eos, l, r, normal, a, b);
}

/** Rusanov's flux is HLL's with a symmetric fan. */
KERNEL_FN Flux llf_flux(const Eos *eos, Gas l, Gas r, int normal) {
  const Lane inverse = lane_inverse(l.q[DENSITY] * r.q[DENSITY]);
  const Lane speed =
      lane_max(lane_abs(l.q[normal]) + eos_sound_speed(eos, l.q[PRESSURE], inverse * r.q[DENSITY]),
               lane_abs(r.q[normal]) + eos_sound_speed(eos, r.q[PRESSURE], inverse * l.q[DENSITY]));
  const Fan halves = {lane_splat(0.5), lane_splat(0.5)};
  return mixed_flux(eos, l, r, normal, halves, 0.5 * speed);
}

/** The speed, relative to the gas, of the wave that takes it to `middle_pressure`. */
KERNEL_FN Lane wave_speed(const Eos *eos, Lane pressure, Lane inverse_density,
                          Lane middle_pressure) {
  const Lane rise = lane_max(lane_splat(0), middle_pressure - pressure);
  return lane_sqrt((eos->gamma * pressure + 0.5 * (eos->gamma + 1) * rise) * inverse_density);
}

/** The outer waves of HLLC, relative to the gas on their side. */
KERNEL_FN Fan hllc_waves(const Eos *eos, Gas l, Gas r, int normal) {
  const Lane inverse = lane_inverse(l.q[DENSITY] * r.q[DENSITY]);
  const Lane over_l = inverse * r.q[DENSITY], over_r = inverse * l.q[DENSITY];
  const Lane impedance =
      0.25 * (l.q[DENSITY] + r.q[DENSITY]) *
      (eos_sound_speed(eos, l.q[PRESSURE], over_l) + eos_sound_speed(eos, r.q[PRESSURE], over_r));
  const Lane middle =
      0.5 * (l.q[PRESSURE] + r.q[PRESSURE] + (l.q[normal] - r.q[normal]) * impedance);
  const Fan waves = {wave_speed(eos, l.q[PRESSURE], over_l, middle),
                     wave_speed(eos, r.q[PRESSURE], over_r, middle)};
  return waves;
}

KERNEL_FN Flux hllc_flux(const Eos *eos, Gas l, Gas r, int normal, Fan waves) {
  const double tiny = 1e-20;
  const Lane ml = l.q[DENSITY] * waves.left, mr = r.q[DENSITY] * waves.right;
  const Lane tl = l.q[PRESSURE] + ml * l.q[normal], tr = r.q[PRESSURE] - mr * r.q[normal];
  const Lane inverse = lane_inverse(ml + mr);
  const Lane contact = (tl - tr) * inverse;
  const Lane pressure = lane_max(lane_splat(0), (ml * tr + mr * tl) * inverse);

  const LaneMask from_left = contact >= 0.0;
  const Lane outer = lane_select(from_left, lane_min(lane_splat(-tiny), l.q[normal] - waves.left),
                                 lane_max(lane_splat(tiny), r.q[normal] + waves.right));
  Gas upwind;
  UNROLL
  for (int v = 0; v < GAS_VARS; v++) upwind.q[v] = lane_select(from_left, l.q[v], r.q[v]);
  const Lane over_gap = lane_inverse(contact - outer);
  const Lane push = -outer * over_gap * pressure;
  Flux flux = moving_flux(eos, upwind, normal, outer, contact * over_gap);
  flux.q[normal] += push;
  flux.q[ENERGY] += push * contact;
  return flux;
}

/** A solve has two halves, each a long chain of dependent divides and roots. A processor that
 *  overlaps few iterations runs them faster apart. */
KERNEL_FN Fan package_waves(const Eos *eos, int solver, Gas l, Gas r, int normal,
                            const Lane *terms) {
  if (solver == RIEMANN_HLLE)
    return terms ? hlle_fan_of_cells(eos, l, r, normal, terms) : hlle_fan(eos, l, r, normal);
  if (solver == RIEMANN_HLLC) return hllc_waves(eos, l, r, normal);
  const Fan unused = {lane_splat(0), lane_splat(0)};
  return unused;
}

KERNEL_FN bool package_shares_terms(int solver) { return solver == RIEMANN_HLLE; }

KERNEL_FN Flux package_flux(const Eos *eos, int solver, Gas l, Gas r, int normal, Fan waves) {
  if (solver == RIEMANN_HLLE) return hll_flux(eos, l, r, normal, waves);
  if (solver == RIEMANN_HLLC) return hllc_flux(eos, l, r, normal, waves);
  if (solver == RIEMANN_LLF) return llf_flux(eos, l, r, normal);
  const Lane zero = lane_splat(0);
  const Flux none = {{zero, zero, zero, zero, zero}};
  return none;
}

/** A passive scalar's flux, from its concentration on either side. */
KERNEL_FN Lane package_carry(Flux gas, Lane left, Lane right) {
  return gas.q[DENSITY] * lane_select(gas.q[DENSITY] >= 0.0, left, right);
}

#endif
