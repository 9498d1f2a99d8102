/* The ideal gas: primitive variables from conserved ones, with floors. Valid in kernels. */
#ifndef STOA_PHYSICS_EULER_EOS_H
#define STOA_PHYSICS_EULER_EOS_H

#include "physics/euler/gas.h"

enum { CORE_VARS = GAS_VARS, FLUX_TERMS = GAS_VARS };
enum { POSITIVE_VARS = 1 << DENSITY | 1 << PRESSURE };

#include "physics/core.h"

typedef Core Gas;

KERNEL_FN Lane vector_squared(Gas gas) {
  const Lane x = gas.q[VECTOR_X], y = gas.q[VECTOR_Y], z = gas.q[VECTOR_Z];
  return lane_fma(z, z, lane_fma(x, x, y * y));
}

KERNEL_FN Lane eos_sound_speed(const Eos *eos, Lane pressure, Lane inverse_density) {
  return lane_sqrt(eos->gamma * pressure * inverse_density);
}

/** `floors` is eos->has_floors, apart so that it can be a constant. A NaN stays a NaN. The
 *  cell's terms are the root of its density, and its sound speed. */
KERNEL_FN Cell package_cell(const Eos *eos, Gas u, bool floors) {
  if (floors)
    u.q[DENSITY] = lane_select(u.q[DENSITY] < eos->density_floor, lane_splat(eos->density_floor),
                               u.q[DENSITY]);
  const Lane inverse = lane_inverse(u.q[DENSITY]);
  const Lane half = 0.5 * inverse, squared = vector_squared(u);
  Lane kinetic = half * squared;
  /* Several loops find a cell's pressure for a vote, and which one does depends on the ranks. */
  Lane pressure = eos->gamma_less_1 * lane_fma(-half, squared, u.q[ENERGY]);
  if (floors && eos->speed_ceiling <= DBL_MAX) {
    const Lane most = 0.5 * eos->speed_ceiling * eos->speed_ceiling * u.q[DENSITY];
    const LaneMask fast = kinetic > most;
    const Lane scale = lane_select(fast, lane_sqrt(lane_over(most, kinetic)), lane_splat(1));
    UNROLL
    for (int v = VECTOR_X; v <= VECTOR_Z; v++) u.q[v] *= scale;
    u.q[ENERGY] -= lane_keep(fast, kinetic - most);
    kinetic = lane_select(fast, most, kinetic);
  }
  if (floors) {
    const LaneMask low = pressure < eos->pressure_floor;
    pressure = lane_select(low, lane_splat(eos->pressure_floor), pressure);
    const Lane energy = lane_fma(pressure, lane_splat(eos->inverse_gamma_less_1), kinetic);
    u.q[ENERGY] = lane_select(low, energy, u.q[ENERGY]);
  }
  const Cell cell = {{{u.q[DENSITY], u.q[VECTOR_X] * inverse, u.q[VECTOR_Y] * inverse,
                       u.q[VECTOR_Z] * inverse, pressure}},
                     u,
                     inverse,
                     {lane_sqrt(u.q[DENSITY]), eos_sound_speed(eos, pressure, inverse)}};
  return cell;
}

/** Set where density or pressure is not a positive, finite number. */
KERNEL_FN LaneMask package_is_invalid(Gas w) {
  const Lane density = w.q[DENSITY], pressure = w.q[PRESSURE];
  return lane_not((density > 0.0) & (pressure > 0.0) & (density + pressure <= DBL_MAX));
}

#endif
