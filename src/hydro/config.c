#include "hydro/config.h"

#include <limits.h>

const Key hydro_keys[] = {
    {"parthenon/time", "integrator", KEY_WORD, NULL, "rk1 rk2 vl2 rk3 | rk4 rk34",
     "The time integrator."},
    {"parthenon/time", "cfl", KEY_REAL, "0.3", "(0, inf)", "The Courant number."},
    {"hydro", "fluid", KEY_WORD, "euler", "euler | glmmhd", "The equations."},
    {"hydro", "eos", KEY_WORD, NULL, "adiabatic | isothermal", "The equation of state."},
    {"hydro", "gamma", KEY_REAL, NULL, "(1, inf)", "The adiabatic index."},
    {"hydro", "reconstruction", KEY_WORD, NULL, "dc plm | ppm limo3 weno3 wenoz",
     "Donor cell, or piecewise linear."},
    {"hydro", "riemann", KEY_WORD, NULL, "hlle hllc llf none | hlld",
     "The Riemann solver; `none` gives zero fluxes."},
    {"hydro", "calc_dt_hyp", KEY_BOOL, "(true, unless riemann = none)", NULL,
     "Whether wave speeds limit the time step."},
    {"hydro", "max_dt", KEY_REAL, "-1", NULL, "If positive, the longest time step."},
    {"hydro", "nscalars", KEY_INT, "0", "[0, 1000]", "The number of passive scalars."},
    {"hydro", "dfloor", KEY_REAL, "-1", NULL, "If positive, the least density."},
    {"hydro", "pfloor", KEY_REAL, "-1", NULL, "If positive, the least pressure."},
    {"hydro", "vceil", KEY_REAL, "inf", "(0, inf]", "The greatest speed."},
    {"hydro", "scratch_level", KEY_IGNORED, NULL, NULL, "Kokkos scratch memory."},
    {"hydro", "glmmhd_*", KEY_IGNORED, NULL, NULL, "Settings of MHD, which is off."},
    {"hydro", "Tfloor", KEY_REFUSED, NULL, "-1 0", "A temperature floor."},
    {"hydro", "Tceil", KEY_REFUSED, NULL, "inf", "A temperature ceiling."},
    {"hydro", "He_mass_fraction", KEY_REFUSED, NULL, NULL, "The composition of the gas."},
    {"hydro", "first_order_flux_correct", KEY_REFUSED, NULL, "false",
     "The first-order fallback for fluxes."},
    {"units", "*", KEY_REFUSED, NULL, NULL, "Physical units."},
    {"cooling", "enable_cooling", KEY_REFUSED, NULL, "none", "Radiative cooling."},
    {"cooling", "*", KEY_IGNORED, NULL, NULL, "Settings of cooling, which is off."},
    {"diffusion", "conduction", KEY_REFUSED, NULL, "none", "Thermal conduction."},
    {"diffusion", "viscosity", KEY_REFUSED, NULL, "none", "Viscosity."},
    {"diffusion", "resistivity", KEY_REFUSED, NULL, "none", "Resistivity."},
    {"diffusion", "*", KEY_IGNORED, NULL, NULL, "Settings of diffusion, which is off."},
    {"tracers", "enabled", KEY_REFUSED, NULL, "false", "Tracer particles."},
    {"tracers", "*", KEY_IGNORED, NULL, NULL, "Settings of tracers, which are off."},
    {"burgers", "*", KEY_REFUSED, NULL, NULL, "The Burgers equations of Parthenon-VIBE."},
    {0}};

/* In the order of the key's choices. */
static const Integrator integrators[] = {
    {1, 2, {{0, 1, 1, false}}},
    {2, 2, {{0, 1, 1, false}, {0.5, 0.5, 0, false}}},
    {2, 2, {{0, 0.5, 1, true}, {0, 1, 0, false}}},
    {3, 3, {{0, 1, 1, false}, {0.25, 0.25, 2, false}, {2.0 / 3, 2.0 / 3, 0, false}}},
};

static double positive_or(double value, double otherwise) { return value > 0 ? value : otherwise; }

static Eos read_eos(Deck *deck) {
  deck_choice(deck, "hydro", "fluid");
  deck_choice(deck, "hydro", "eos");
  Eos eos = {.gamma = deck_real(deck, "hydro", "gamma")};
  eos.gamma_less_1 = eos.gamma - 1;
  eos.inverse_gamma_less_1 = 1 / eos.gamma_less_1;
  eos.density_floor = positive_or(deck_real(deck, "hydro", "dfloor"), -INFINITY);
  eos.pressure_floor = positive_or(deck_real(deck, "hydro", "pfloor"), -INFINITY);
  eos.speed_ceiling = deck_real(deck, "hydro", "vceil");
  eos.has_floors = eos.density_floor > 0 || eos.pressure_floor > 0 || isfinite(eos.speed_ceiling);
  return eos;
}

/* Kernels index a whole register of a block with an int. */
static void check_register_size(Deck *deck, const Domain *domain, int nvar) {
  double values = nvar;
  for (int d = 0; d < domain->ndim; d++) values *= domain->block_cells[d] + 2 * domain->nghost;
  if (values > 0.75 * INT_MAX)
    deck_reject(deck, "hydro", "nscalars",
                "a block would hold %.3g values, and the limit is %.3g; use smaller blocks", values,
                0.75 * INT_MAX);
}

HydroConfig hydro_config_read(Deck *deck, const Domain *domain) {
  HydroConfig config = {.eos = read_eos(deck)};
  config.integrator = &integrators[deck_choice(deck, "parthenon/time", "integrator")];
  config.cfl = deck_real(deck, "parthenon/time", "cfl");
  config.reconstruction = deck_choice(deck, "hydro", "reconstruction");
  config.solver = deck_choice(deck, "hydro", "riemann");
  config.nscalars = (int)deck_int(deck, "hydro", "nscalars");
  config.max_dt = positive_or(deck_real(deck, "hydro", "max_dt"), DBL_MAX);
  deck_default(deck, "hydro", "calc_dt_hyp", config.solver == RIEMANN_NONE ? "false" : "true");
  if (!deck_bool(deck, "hydro", "calc_dt_hyp")) config.cfl = INFINITY;
  if (config.reconstruction == RECONSTRUCT_PLM && domain->nghost < 2)
    deck_reject(deck, "parthenon/mesh", "nghost", "reconstruction = plm needs at least 2");
  check_register_size(deck, domain, hydro_nvar(&config));
  return config;
}
