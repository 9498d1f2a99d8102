/* The kernels' arithmetic against the plain formulas, on seeded random states in every lane. */
#include "../unit.h"
#include "physics/euler/riemann.h"
#include "physics/reconstruct.h"
#include "plain.h"
#include "plain_faces.h"

#include <stdlib.h>

enum { TRIALS = 20000 };

static const Eos ideal = {GAMMA, GAMMA - 1, 1 / (GAMMA - 1), false, -INFINITY, -INFINITY, INFINITY};

static double between(double low, double high) { return low + (high - low) * drand48(); }

/* From rest to Mach 10 or so, across four decades. Units are the caller's, to try the range. */
static Gas random_gas(double density_unit, double speed_unit) {
  double q[GAS_VARS][LANES];
  for (int lane = 0; lane < LANES; lane++) {
    q[DENSITY][lane] = density_unit * pow(10, between(-2, 2));
    q[PRESSURE][lane] = q[DENSITY][lane] * speed_unit * speed_unit * pow(10, between(-1, 1));
    for (int v = VECTOR_X; v <= VECTOR_Z; v++)
      q[v][lane] = drand48() < 0.1 ? 0 : speed_unit * between(-4, 4);
  }
  return core_load(q[0], LANES);
}

/* One lane, turned so that `normal` comes first. */
static State state_of(Gas gas, int lane, int normal) {
  State state;
  for (int v = 0; v < GAS_VARS; v++) {
    const bool vector = v >= VECTOR_X && v <= VECTOR_Z;
    state.q[v] = lane_get(gas.q[vector ? VECTOR_X + (v + normal - 2 * VECTOR_X) % 3 : v], lane);
  }
  return state;
}

static void assert_close(double got, double wanted, double scale) {
  if (!(fabs(got - wanted) <= 1e-13 * scale)) fail_msg("%.17g is not %.17g", got, wanted);
}

static void assert_flux(Flux given, Gas left, Gas right, int normal, State (*plain)(State, State)) {
  const Gas flux = core_load((const double *)given.q, LANES);
  for (int lane = 0; lane < LANES; lane++) {
    const State l = state_of(left, lane, normal), r = state_of(right, lane, normal);
    const State got = state_of(flux, lane, normal), wanted = plain(l, r);
    const double speed =
        sqrt(speed_squared(l) + speed_squared(r)) + sound_speed(l) + sound_speed(r);
    const double mass = (l.q[DENSITY] + r.q[DENSITY]) * speed;
    for (int v = 0; v < GAS_VARS; v++)
      assert_close(got.q[v], wanted.q[v], mass * pow(speed, (v > DENSITY) + (v == ENERGY)));
  }
}

static void check_solver(RiemannSolver solver, State (*plain)(State, State)) {
  /* Of density and speed: plain, the interstellar medium's in cgs, and far beyond. */
  const double units[8][2] = {{1, 1},          {1e-24, 1e7},   {1e-100, 1},   {1e90, 1},
                              {1e-100, 1e-10}, {1e-100, 1e50}, {1e90, 1e-10}, {1e90, 1e10}};
  for (int trial = 0; trial < 2 * TRIALS; trial++) {
    const int normal = VECTOR_X + trial % 3;
    const double *unit = units[trial % 8];
    const Gas l = random_gas(unit[0], unit[1]);
    const Gas r = trial % 7 ? random_gas(unit[0], unit[1]) : l;
    const Fan waves = package_waves(&ideal, solver, l, r, normal, NULL);
    assert_flux(package_flux(&ideal, solver, l, r, normal, waves), l, r, normal, plain);
  }
}

static void hlle_equals_its_formula(void **state) {
  (void)state;
  check_solver(RIEMANN_HLLE, plain_hlle);
}

static void hllc_equals_its_formula(void **state) {
  (void)state;
  check_solver(RIEMANN_HLLC, plain_hllc);
}

static void llf_equals_its_formula(void **state) {
  (void)state;
  check_solver(RIEMANN_LLF, plain_llf);
}

static void hlle_from_the_roots_of_cells_equals_its_formula(void **state) {
  (void)state;
  for (int trial = 0; trial < TRIALS; trial++) {
    const int normal = VECTOR_X + trial % 3;
    const Gas l = random_gas(1, 1), r = random_gas(1, 1);
    const Lane terms[] = {
        lane_sqrt(l.q[DENSITY]), eos_sound_speed(&ideal, l.q[PRESSURE], 1.0 / l.q[DENSITY]),
        lane_sqrt(r.q[DENSITY]), eos_sound_speed(&ideal, r.q[PRESSURE], 1.0 / r.q[DENSITY])};
    const Fan fan = hlle_fan_of_cells(&ideal, l, r, normal, terms);
    assert_flux(hll_flux(&ideal, l, r, normal, fan), l, r, normal, plain_hlle);
  }
}

static void slopes_are_van_leers_however_small_the_differences(void **state) {
  (void)state;
  for (int trial = 0; trial < TRIALS; trial++) {
    double density = pow(10, between(-100, 90)), speed = pow(10, between(-20, 20));
    if (trial % 2) density = pow(10, between(-40, 40)), speed = pow(10, between(-50, 20));
    const Gas minus = random_gas(density, speed), center = random_gas(density, speed);
    const Gas plus = trial % 7 ? random_gas(density, speed) : center;
    /* About a centre of 0, the upper face is the slope itself. */
    Gas cells[STENCIL] = {0};
    for (int v = 0; v < GAS_VARS; v++) {
      cells[MIDDLE - 1].q[v] = minus.q[v] - center.q[v];
      cells[MIDDLE + 1].q[v] = plus.q[v] - center.q[v];
    }
    const Gas slopes = reconstruct_core(RECONSTRUCT_PLM, cells, 1).upper;
    for (int v = 0; v < GAS_VARS; v++)
      for (int lane = 0; lane < LANES; lane++) {
        const double below = lane_get(center.q[v] - minus.q[v], lane);
        const double above = lane_get(plus.q[v] - center.q[v], lane);
        const double wanted = below * above > 0 ? below * above / (below + above) : 0;
        assert_close(lane_get(slopes.q[v], lane), wanted, fabs(wanted));
      }
  }
}

/* Every third row has two flat cells beside the middle one, as at a shock. */
static void check_faces(Reconstruction kind, double (*plain)(Row5)) {
  for (int trial = 0; trial < TRIALS; trial++) {
    const double unit = pow(10, between(-100, 90)), dx = pow(10, between(-30, 30));
    double q[STENCIL];
    Lane cells[STENCIL];
    for (int i = 0; i < STENCIL; i++) {
      q[i] = unit * (trial % 3 == 0 && i <= MIDDLE ? 0 : between(-1, 1));
      cells[i] = lane_splat(q[i]);
    }
    const Row5 row = {q[0], q[1], q[2], q[3], q[4], dx};
    const double upper = plain(row), lower = -plain(mirrored(row));
    /* At a shock wenoz overflows in AthenaPK too, from about 1e56 on. */
    if (kind == RECONSTRUCT_WENOZ && trial % 3 == 0 && unit > 1e40) continue;
    const Faces faces = reconstruct(kind, cells, dx, false);
    assert_close(lane_get(faces.upper, LANES - 1), upper, unit);
    assert_close(lane_get(faces.lower, LANES - 1), lower, unit);
  }
}

static void reconstructions_equal_their_formulas_in_any_units(void **state) {
  (void)state;
  check_faces(RECONSTRUCT_PLM, plain_plm);
  check_faces(RECONSTRUCT_CENTRAL, plain_central);
  check_faces(RECONSTRUCT_LIMO3, plain_limo3);
  check_faces(RECONSTRUCT_WENO3, plain_weno3);
  check_faces(RECONSTRUCT_WENOZ, plain_wenoz);
  check_faces(RECONSTRUCT_WENO5, plain_weno5);
}

/* It has no constant with units, and a power of two scales exactly. */
static void ppm_scales_with_its_cells(void **state) {
  (void)state;
  for (int trial = 0; trial < TRIALS; trial++) {
    const double unit = ldexp(1, (int)between(-333, 300));
    Lane cells[STENCIL], scaled[STENCIL];
    for (int i = 0; i < STENCIL; i++) {
      cells[i] = lane_splat(between(-1, 1));
      scaled[i] = unit * cells[i];
    }
    assert_close(lane_get(ppm_faces(scaled).upper, 0), unit * lane_get(ppm_faces(cells).upper, 0),
                 unit);
  }
}

static Cell floored_cell(State u) {
  Eos eos = ideal;
  eos.density_floor = 0.5;
  eos.pressure_floor = 0.25;
  eos.speed_ceiling = 10;
  Gas gas;
  for (int v = 0; v < GAS_VARS; v++) gas.q[v] = lane_splat(u.q[v]);
  return package_cell(&eos, gas, true);
}

static void floors_act_on_density_then_speed_then_pressure(void **state) {
  (void)state;
  static const State cases[][2] = {/* conserved, and the primitives that it must give */
                                   {{{2, 6, 0, 8, 30}}, {{2, 3, 0, 4, 2}}},
                                   {{{-1, 1, 0, 0, 6}}, {{0.5, 2, 0, 0, 2}}},
                                   {{{1, 0, 30, 40, 1255}}, {{1, 0, 6, 8, 2}}},
                                   {{{1, 2, 0, 0, 1}}, {{1, 2, 0, 0, 0.25}}},
                                   {{{0.1, 10, 0, 0, 3}}, {{0.5, 10, 0, 0, 0.25}}}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const Cell cell = floored_cell(cases[i][0]);
    const State w = cases[i][1], got = state_of(cell.primitive, 0, VECTOR_X);
    for (int v = 0; v < GAS_VARS; v++) assert_close(got.q[v], w.q[v], 10);
    assert_close(lane_get(cell.conserved.q[ENERGY], 0), total_energy(w), 10);
    assert_close(lane_get(cell.conserved.q[VECTOR_X], 0), w.q[DENSITY] * w.q[VECTOR_X], 10);
  }
}

static void floors_do_not_hide_a_nan(void **state) {
  (void)state;
  for (int v = 0; v < GAS_VARS; v++) {
    State u = {{1, 0, 0, 0, 1}};
    u.q[v] = NAN;
    const Gas w = floored_cell(u).primitive;
    assert_true(lane_is_set(package_is_invalid(w), 0));
  }
}

static void roots_are_good_to_the_last_place(void **state) {
  (void)state;
  double a = LANES > 1 ? 1e-310 : 1e-290; /* a GPU's estimate flushes subnormal numbers */
  while (a < 1e303) {
    assert_true(fabsl(lane_get(lane_sqrt(lane_splat(a)), 0) / sqrtl(a) - 1) <= DBL_EPSILON);
    assert_true(fabsl(lane_get(lane_inverse_root(lane_splat(a)), 0) * sqrtl(a) - 1) <= DBL_EPSILON);
    a *= 1.0142;
  }
  assert_true(lane_get(lane_sqrt(lane_splat(0)), 0) == 0);
  assert_true(isnan(lane_get(lane_sqrt(lane_splat(-1)), 0)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(hlle_equals_its_formula),
      cmocka_unit_test(hllc_equals_its_formula),
      cmocka_unit_test(llf_equals_its_formula),
      cmocka_unit_test(hlle_from_the_roots_of_cells_equals_its_formula),
      cmocka_unit_test(slopes_are_van_leers_however_small_the_differences),
      cmocka_unit_test(reconstructions_equal_their_formulas_in_any_units),
      cmocka_unit_test(ppm_scales_with_its_cells),
      cmocka_unit_test(floors_act_on_density_then_speed_then_pressure),
      cmocka_unit_test(floors_do_not_hide_a_nan),
      cmocka_unit_test(roots_are_good_to_the_last_place),
  };
  srand48(1);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
