/* Cells as users see them, in files and messages. */
#include "physics/euler/eos.h"
#include "physics/euler/euler.h"

char *euler_component_name(FieldKind field, int component) {
  static const char *const names[FIELD_KINDS][GAS_VARS + 1] = {
      {"cons_density", "cons_momentum_density_1", "cons_momentum_density_2",
       "cons_momentum_density_3", "cons_total_energy_density", "cons_scalar_density"},
      {"prim_density", "prim_velocity_1", "prim_velocity_2", "prim_velocity_3", "prim_pressure",
       "prim_scalar"}};
  if (component < GAS_VARS) return alloc_format("%s", names[field][component]);
  return alloc_format("%s_%d", names[field][GAS_VARS], component - GAS_VARS);
}

static Cell host_cell(const Eos *eos, const double *u, ptrdiff_t stride) {
  Gas gas;
  for (int v = 0; v < GAS_VARS; v++) gas.q[v] = lane_splat(u[v * stride]);
  return package_cell(eos, gas, eos->has_floors);
}

void euler_derive(const Physics *physics, ptrdiff_t cells, double *values) {
  for (double *at = values; at < values + cells; at++) {
    const Cell cell = host_cell(physics->constants, at, cells);
    for (int v = 0; v < GAS_VARS; v++) at[v * cells] = lane_get(cell.primitive.q[v], 0);
    for (int v = GAS_VARS; v < physics->nvar; v++) at[v * cells] *= lane_get(cell.scale, 0);
  }
}

const char *euler_diagnose(const Physics *physics, const double *u, char **values) {
  const Gas w = host_cell(physics->constants, u, 1).primitive;
  for (int v = GAS_VARS; v < physics->nvar && !lane_any(package_is_invalid(w)); v++) {
    if (isfinite(u[v])) continue;
    *values = alloc_format("scalar %d = %g; try a shorter time step", v - GAS_VARS, u[v]);
    return "NaN or infinite scalar";
  }
  const double pressure = lane_get(w.q[PRESSURE], 0);
  *values =
      alloc_format("density %g and pressure %g; try a lower cfl, or hydro/dfloor and hydro/pfloor",
                   u[DENSITY], pressure);
  if (u[DENSITY] <= 0) return "negative or zero density";
  return isfinite(u[DENSITY] + pressure) ? "negative or zero pressure" : "NaN or infinite value";
}
