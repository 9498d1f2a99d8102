#include "physics/euler/euler.h"

#include "physics/euler/problems/problem.h"

#include <limits.h>
#include <math.h>
#include <string.h>

const Key euler_keys[] = {
    {"parthenon/time", "cfl", KEY_REAL, "0.3", "(0, inf)", "The Courant number."},
    {"hydro", "fluid", KEY_WORD, "euler", "euler | glmmhd", "The equations."},
    {"hydro", "eos", KEY_WORD, NULL, "adiabatic | isothermal", "The equation of state."},
    {"hydro", "gamma", KEY_REAL, NULL, "(1, inf)", "The adiabatic index."},
    {"hydro", "reconstruction", KEY_WORD, NULL, "dc plm limo3 weno3 ppm wenoz",
     "Donor cell, piecewise linear, or one of higher order. The last two need 3 layers of ghosts."},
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
    {"refinement", "threshold_pressure_gradient", KEY_REAL, NULL, "(0, inf)",
     "Refine above this relative change across a cell; derefine below a quarter of it."},
    {"refinement", "threshold_xyvelocity_gradient", KEY_REAL, NULL, "(0, inf)",
     "Refine above this shear across a cell; derefine below half of it."},
    {"refinement", "maxdensity_refine_above", KEY_REAL, NULL, "(0, inf)",
     "Refine above this density."},
    {"refinement", "maxdensity_deref_below", KEY_REAL, NULL, "(0, inf)",
     "Derefine below this density."},
    {"units", "*", KEY_REFUSED, NULL, NULL, "Physical units."},
    {"cooling", "enable_cooling", KEY_REFUSED, NULL, "none", "Radiative cooling."},
    {"cooling", "*", KEY_IGNORED, NULL, NULL, "Settings of cooling, which is off."},
    {"diffusion", "conduction", KEY_REFUSED, NULL, "none", "Thermal conduction."},
    {"diffusion", "viscosity", KEY_REFUSED, NULL, "none", "Viscosity."},
    {"diffusion", "resistivity", KEY_REFUSED, NULL, "none", "Resistivity."},
    {"diffusion", "*", KEY_IGNORED, NULL, NULL, "Settings of diffusion, which is off."},
    {"tracers", "enabled", KEY_REFUSED, NULL, "false", "Tracer particles."},
    {"tracers", "*", KEY_IGNORED, NULL, NULL, "Settings of tracers, which are off."},
    {0}};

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

static void read_scheme(Deck *deck, const Domain *domain, Physics *physics) {
  static const Reconstruction choices[] = {RECONSTRUCT_DC,    RECONSTRUCT_PLM, RECONSTRUCT_LIMO3,
                                           RECONSTRUCT_WENO3, RECONSTRUCT_PPM, RECONSTRUCT_WENOZ};
  Scheme *scheme = &physics->scheme;
  scheme->reconstruction = choices[deck_choice(deck, "hydro", "reconstruction")];
  scheme->solver = deck_choice(deck, "hydro", "riemann");
  physics_require_ghosts(deck, domain, "hydro", "reconstruction",
                         stencil_radius(scheme->reconstruction));
  const bool low_order =
      scheme->reconstruction == RECONSTRUCT_DC || scheme->reconstruction == RECONSTRUCT_PLM;
  if (!low_order && (scheme->solver == RIEMANN_LLF || scheme->solver == RIEMANN_NONE))
    deck_reject(deck, "hydro", "riemann", "reconstruction = %s needs hlle or hllc",
                deck_text(deck, "hydro", "reconstruction"));
  if (scheme->solver == RIEMANN_NONE) scheme->reconstruction = RECONSTRUCT_DC;
  physics->cfl = deck_real(deck, "parthenon/time", "cfl");
  physics->max_dt = positive_or(deck_real(deck, "hydro", "max_dt"), DBL_MAX);
  deck_default(deck, "hydro", "calc_dt_hyp", scheme->solver == RIEMANN_NONE ? "false" : "true");
  if (!deck_bool(deck, "hydro", "calc_dt_hyp")) physics->cfl = INFINITY;
}

static void read_euler(Deck *deck, const Domain *domain, Physics *physics) {
  euler_refuse_other_codes(deck);
  Eos *eos = physics->constants = NEW(Eos, 1);
  *eos = read_eos(deck);
  read_scheme(deck, domain, physics);
  const int nscalars = (int)deck_int(deck, "hydro", "nscalars");
  const Problem *problem = physics->problem = problem_create(deck, domain, eos->gamma);
  physics->kernels = euler_kernels();
  physics->nvar = physics->derived_components = GAS_VARS + nscalars;
  physics->has_floors = eos->has_floors;
  physics->time_scale = problem->time_scale;
  physics->error_file = problem->error_file;
  const Parameter parameters[MOST_PARAMETERS] = {
      {"Hydro/AdiabaticIndex", eos->gamma, false},
      {"Hydro/cfl", physics->cfl, false},
      {"Hydro/max_dt", physics->max_dt < DBL_MAX ? physics->max_dt : -1, false},
      {"Hydro/nhydro", GAS_VARS, true},
      {"Hydro/nscalars", nscalars, true}};
  memcpy(physics->parameters, parameters, sizeof parameters);
}

static void read_criterion(Deck *deck, const Domain *domain, FlowCriteria *criteria) {
  const char *type = deck_text(deck, "refinement", "type");
  FlowCriterion criterion = {MEASURE_VALUE, DENSITY, true, INT_MAX, 0, 0};
  if (strcmp(type, "maxdensity") == 0) {
    criterion.refine_above = deck_real(deck, "refinement", "maxdensity_refine_above");
    criterion.derefine_below = deck_real(deck, "refinement", "maxdensity_deref_below");
    if (criterion.derefine_below >= criterion.refine_above)
      deck_reject(deck, "refinement", "maxdensity_deref_below",
                  "must be less than maxdensity_refine_above");
  } else {
    const bool pressure = strcmp(type, "pressure_gradient") == 0;
    const double threshold =
        deck_real(deck, "refinement",
                  pressure ? "threshold_pressure_gradient" : "threshold_xyvelocity_gradient");
    criterion.measure = pressure ? MEASURE_GRADIENT : MEASURE_SHEAR;
    criterion.variable = pressure ? PRESSURE : VECTOR_X;
    criterion.refine_above = threshold * threshold; /* both are measured squared */
    criterion.derefine_below = criterion.refine_above / (pressure ? 16 : 4);
    criteria->abstains = domain->ndim == 1;
  }
  if (criteria->abstains)
    deck_warn(deck, "refinement", "type",
              "needs two dimensions; in 1D it always keeps the mesh as it is");
  else
    criteria->items[criteria->count++] = criterion;
}

const Package euler_package = {.name = "euler",
                               .block = "hydro",
                               .count_key = "nscalars",
                               .field_names = {"cons", "prim"},
                               .sum_names = {"mass", "1-mom", "2-mom", "3-mom", "KE", "tot-E"},
                               .flipped = 1 << VECTOR_X,
                               .read = read_euler,
                               .read_criterion = read_criterion,
                               .free_problem = problem_destroy,
                               .first_state = problem_first_state,
                               .component_name = euler_component_name,
                               .derive = euler_derive,
                               .diagnose = euler_diagnose};
