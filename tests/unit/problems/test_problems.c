#include "../mesh/mesh_decks.h"

#include <math.h>

#define PROBLEM(name) "<job>\nproblem_id=" #name "\n<problem/" #name ">\n"
#define BLAST PROBLEM(blast) "radius_outer=0.3\npressure_ratio=100\n"
#define WAVE PROBLEM(linear_wave) "wave_flag=0\namp=0.01\n"
#define KH PROBLEM(kh) "iprob=4\nvflow=1\namp=0.01\n"
#define DYE "<stoa/problem>\ndye=true\n"
#define LONG_BOX IN_MESH CUBE(0, 1.5) "x1max=3\n"
#define assert_near(value, expected) assert_true(fabs((value) - (expected)) < 1e-12)

enum { SCALARS = 3, VARIABLES = 5 + SCALARS };
static const double adiabatic_index = 1.5; /* so that the thermal energy is twice the pressure */

typedef struct {
  double u[VARIABLES];
} Cell;

static Problem *create(const char *changes) {
  Deck *deck = cube_deck(changes);
  const Domain domain = domain_read(deck);
  Problem *problem = problem_create(deck, &domain, adiabatic_index);
  assert_accepted(deck);
  assert_warns(deck, NULL);
  deck_destroy(deck);
  return problem;
}

static void fill(Problem *problem, const BlockGeometry *block, double *values) {
  physics_fill(&(Physics){.package = &euler_package, .problem = problem, .nvar = VARIABLES}, block,
               values);
}

static Cell sample(Problem *problem, double x, double y, double z) {
  const BlockGeometry point = {.origin = {x, y, z}, .cells = {1, 1, 1}};
  Cell cell;
  fill(problem, &point, cell.u);
  return cell;
}

static void assert_gas(Cell cell, double density, double vx, double vy, double vz,
                       double pressure) {
  const double energy = 2 * pressure + 0.5 * density * (vx * vx + vy * vy + vz * vz);
  const Cell expected = {{density, density * vx, density * vy, density * vz, energy}};
  for (int v = 0; v < VARIABLES; v++) assert_near(cell.u[v], expected.u[v]);
}

static void a_blast_ramps_logarithmically_between_its_radii(void **state) {
  (void)state;
  Problem *blast = create(BLAST "radius_inner=0.1\ndensity_ambient=2\ndensity_ratio=4\nx3_0=1\n");
  assert_gas(sample(blast, 0.05, 0, 1), 8, 0, 0, 0, 100);
  assert_gas(sample(blast, 0, 0.12, 1.16), 4, 0, 0, 0, 10);
  assert_gas(sample(blast, 0.3, 0, 1), 2, 0, 0, 0, 1);
  assert_true(blast->time_scale == 1 && !blast->error_file.path);
  problem_destroy(blast);
  blast = create(BLAST);
  assert_gas(sample(blast, 0.299, 0, 0), 1, 0, 0, 0, 100);
  assert_gas(sample(blast, 0.3, 0, 0), 1, 0, 0, 0, 1);
  problem_destroy(blast);
}

static void a_shock_tube_changes_state_at_its_interface(void **state) {
  (void)state;
  Problem *sod = create(PROBLEM(sod) "u_l=0.75\nu_r=-2\nx_discont=0.25\n");
  assert_gas(sample(sod, 0.249, 9, 9), 1, 0.75, 0, 0, 1);
  assert_gas(sample(sod, 0.25, 0, 0), 0.125, -2, 0, 0, 0.1);
  problem_destroy(sod);
}

static void an_advected_clump_is_a_cut_off_gaussian(void **state) {
  (void)state;
  Problem *clump = create(PROBLEM(advection) "vx=1\nvy=2\nvz=-2\nrho0=2\np0=3\nrho_ratio=8\n"
                                             "rho_radius=0.2\nrho_fraction_edge=0.0625\n");
  assert_gas(sample(clump, 0, 0, 0), 18, 1, 2, -2, 3);
  assert_gas(sample(clump, 0.06, 0, 0.08), 10, 1, 2, -2, 3);
  assert_gas(sample(clump, 0, 0.2, 0), 2, 1, 2, -2, 3);
  assert_near(clump->time_scale, sqrt(3) / 3);
  problem_destroy(clump);
}

static void shear_layers_part_two_streams_and_carry_the_seed(void **state) {
  (void)state;
  Problem *kh = create(KH "drho_rho0=1\nvboost=0.5\n");
  assert_gas(sample(kh, 0, 2, 0), 1, -0.5, 0, 0, 10);
  assert_gas(sample(kh, 0, 0, 0), 1 + tanh(10), 2 * tanh(10) - 0.5, 0, 0, 10);
  assert_gas(sample(kh, 0.25, 0.5, 0), 1.5, 0.5, -0.01 * (1 + exp(-25)), 0, 10);
  assert_gas(sample(kh, -0.25, -0.5, 0), 1.5, 0.5, 0.01 * (1 + exp(-25)), 0, 10);
  problem_destroy(kh);
}

/* The Euler flux along the unit vector `n`. */
static Cell flux(Cell cell, const double n[3]) {
  const double *u = cell.u;
  const double speed = (u[1] * n[0] + u[2] * n[1] + u[3] * n[2]) / u[0];
  const double pressure = (u[4] - 0.5 * (u[1] * u[1] + u[2] * u[2] + u[3] * u[3]) / u[0]) / 2;
  return (Cell){{u[0] * speed, u[1] * speed + pressure * n[0], u[2] * speed + pressure * n[1],
                 u[3] * speed + pressure * n[2], (u[4] + pressure) * speed}};
}

/* In the 3 x 1.5 x 1.5 box the wavelength is 1, and the wave vector is along (1, 2, 2). */
static void each_wave_is_an_eigenmode_with_its_own_period(void **state) {
  (void)state;
  const double normal[3] = {1.0 / 3, 2.0 / 3, 2.0 / 3};
  const double speeds[] = {-0.75, 0.25, 0.25, 0.25, 1.25};
  for (int family = 0; family < 5; family++) {
    char *changes = alloc_format(
        LONG_BOX WAVE "wave_flag=%d\namp=1e-5\nvflow=0.25\ntest=true\ncompute_error=true\n",
        family);
    Problem *wave = create(changes);
    assert_near(wave->time_scale, 1 / fabs(speeds[family]));
    assert_true(wave->error_file.path);
    assert_gas(sample(wave, 0, 0, 0), 1, 0.25 / 3, 0.5 / 3, 0.5 / 3, 1 / adiabatic_index);
    const Cell crest = sample(wave, 0.75, 0, 0);
    const Cell trough = sample(wave, 0, 0.5, 0.625);
    double height = 0;
    for (int v = 0; v < 5; v++) {
      const double jump = crest.u[v] - trough.u[v];
      assert_near(flux(crest, normal).u[v] - flux(trough, normal).u[v], speeds[family] * jump);
      assert_near(sample(wave, 3.75, 1.5, -1.5).u[v], crest.u[v]);
      height = fmax(height, fabs(jump));
    }
    assert_true(height > 1e-5);
    problem_destroy(wave);
    free(changes);
  }
}

static void a_wave_can_run_along_each_axis(void **state) {
  (void)state;
  const char *angles[] = {"ang_2=0\nang_3=0\n", "ang_2=0\nang_3_vert=true\n",
                          "ang_3_vert=true\nang_2_vert=true\n"};
  for (int d = 0; d < 3; d++) {
    char *changes =
        alloc_format(IN_MESH CUBE(0, 3) "x2max=2\nx3max=1\n" WAVE "test=true\n%s", angles[d]);
    Problem *wave = create(changes);
    assert_near(wave->time_scale, 3 - d);
    double x[3] = {0.3, 0.3, 0.3};
    x[d] = (3 - d) / 4.0;
    const Cell crest = sample(wave, x[0], x[1], x[2]);
    assert_near(crest.u[0], 1.01);
    for (int m = 0; m < 3; m++) assert_near(crest.u[1 + m], m == d ? -0.01 : 0);
    problem_destroy(wave);
    free(changes);
  }
}

static void dye_is_positive_periodic_and_differs_by_scalar(void **state) {
  (void)state;
  Problem *dyed = create(LONG_BOX WAVE DYE);
  double difference = 0;
  for (int i = 0; i < 50; i++) {
    const Cell cell = sample(dyed, 0.06 * i, 0.2, 0.01 * i);
    const Cell image = sample(dyed, 0.06 * i - 3, 1.7, 0.01 * i + 1.5);
    assert_true(cell.u[5] == cell.u[0] && cell.u[6] > 0 && cell.u[7] > 0);
    for (int v = 5; v < VARIABLES; v++) assert_near(cell.u[v], image.u[v]);
    difference += fmin(fabs(cell.u[6] - cell.u[7]), fabs(cell.u[6] - cell.u[5])) / 50;
  }
  assert_true(difference > 0.1);
  problem_destroy(dyed);
}

static void a_block_is_filled_by_variable_then_z_y_x(void **state) {
  (void)state;
  enum { CELL_COUNT = 4 * 3 * 2 };
  Problem *wave = create(LONG_BOX WAVE DYE);
  const BlockGeometry block = {
      .width = {0.25, 0.125, 0.5}, .cells = {4, 3, 2}, .ghosts = {2, 2, 2}};
  double filled[VARIABLES * CELL_COUNT];
  fill(wave, &block, filled);
  for (int n = 0; n < CELL_COUNT; n++) {
    const int at[3] = {n % 4, n / 4 % 3, n / 12};
    const Cell cell =
        sample(wave, 0.25 * (at[0] + 2.5), 0.125 * (at[1] + 2.5), 0.5 * (at[2] + 2.5));
    for (int v = 0; v < VARIABLES; v++) assert_true(filled[v * CELL_COUNT + n] == cell.u[v]);
  }
  problem_destroy(wave);
}

static void senseless_or_missing_physics_is_refused_by_name(void **state) {
  (void)state;
  static const struct {
    const char *changes, *key, *cause;
  } cases[] = {
      {"", "problem_id", "job"},
      {"<job>\nproblem_id=lw_implode\n", "d_in", "required"},
      {"<job>\nproblem_id=orszag_tang\n", "problem_id", "orszag_tang"},
      {BLAST "input_image=logo.pbm\n", "input_image", "logo.pbm"},
      {BLAST "pressure_ambient=0\n", "pressure_ambient", "0"},
      {BLAST "pressure_ambient=1e308\n", "pressure_ratio", "double precision"},
      {PROBLEM(blast) "radius_outer=1\n", "pressure_ratio", "problem/blast"},
      {PROBLEM(sod) "rho_r=-1\n", "rho_r", "-1"},
      {PROBLEM(advection) "rho_fraction_edge=1\n", "rho_fraction_edge", "1"},
      {KH "iprob=5\n", "iprob", "only iprob = 4"},
      {WAVE "wave_flag=5\n", "wave_flag", "4"},
      {WAVE "wave_flag=3\ntest=true\n", "test", "speed is 0"},
      {WAVE "vflow=1\ntest=true\n", "test", "speed is 0"},
      {WAVE "ang_3=-1\ntest=true\n", "test", "between 0 and pi/2"},
      {WAVE "ang_3=1.5707963267948966\n", "ang_3 ", "wavelength 0"},
      {WAVE "ang_2=1.5707963267948966\n", "ang_2 ", "wavelength 0"},
      {WAVE "amp=0.9\n", "amp", "negative"},
      {WAVE "vflow=1e10\n", "vflow", "round-off"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    Deck *deck = cube_deck(cases[i].changes);
    const Domain domain = domain_read(deck);
    problem_destroy(problem_create(deck, &domain, adiabatic_index));
    assert_refused(deck, cases[i].key, cases[i].cause);
    deck_destroy(deck);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_blast_ramps_logarithmically_between_its_radii),
      cmocka_unit_test(a_shock_tube_changes_state_at_its_interface),
      cmocka_unit_test(an_advected_clump_is_a_cut_off_gaussian),
      cmocka_unit_test(shear_layers_part_two_streams_and_carry_the_seed),
      cmocka_unit_test(each_wave_is_an_eigenmode_with_its_own_period),
      cmocka_unit_test(a_wave_can_run_along_each_axis),
      cmocka_unit_test(dye_is_positive_periodic_and_differs_by_scalar),
      cmocka_unit_test(a_block_is_filled_by_variable_then_z_y_x),
      cmocka_unit_test(senseless_or_missing_physics_is_refused_by_name),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
