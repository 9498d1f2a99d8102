/* What the history's sums cannot show: the solution cell by cell, and the scalars. */
#include "flow.h"

#define PROBLEM(name) "<job>\nproblem_id=" #name "\n<problem/" #name ">\n"
#define ADAPTIVE(levels) IN_MESH "refinement=adaptive\nderefine_count=2\nnumlevel=" #levels "\n"
#define DYED "<hydro>\nnscalars=3\n<stoa/problem>\ndye=true\n"
#define BLAST PROBLEM(blast) "radius_outer=0.2\nradius_inner=0.1\npressure_ratio=50\n"
#define BY_PRESSURE "<refinement>\ntype=pressure_gradient\nthreshold_pressure_gradient=0.5\n"
#define SOD                                                                                        \
  PROBLEM(sod) "x_discont=0\n" IN_MESH "ix1_bc=outflow\nox1_bc=outflow\n" IN_BLOCK "nx1=8\n"

/* The exact solution of Sod's problem for gamma = 1.4, at x / t = speed. */
static double sod_density(double speed) {
  const double gamma = 1.4, left_sound = sqrt(gamma), mu = (gamma - 1) / (gamma + 1);
  double low = 0.1, high = 1, velocity = 0;
  for (int i = 0; i < 60; i++) { /* the pressure at which the fan's and the shock's speeds agree */
    const double p = (low + high) / 2;
    velocity = 2 * left_sound / (gamma - 1) * (1 - pow(p, (gamma - 1) / (2 * gamma)));
    const double behind_shock = (p - 0.1) * sqrt((1 - mu) / (0.125 * (p + mu * 0.1)));
    *(behind_shock < velocity ? &low : &high) = p;
  }
  const double shocked = 0.125 * (low + mu * 0.1) / (0.1 + mu * low);
  if (speed > velocity * shocked / (shocked - 0.125)) return 0.125;
  if (speed > velocity) return shocked;
  const double fan = pow(1 - mu - mu * speed / left_sound, 2 / (gamma - 1));
  return fmin(1, fmax(fan, pow(low, 1 / gamma)));
}

static double sod_error(const char *deck) {
  Flow *flow = flow_create(deck);
  flow_advance(flow, 0.2);
  double error = 0;
  FOR_CELLS(cell, flow) {
    error += cell->volume * fabs(cell->u[DENSITY] - sod_density(cell->x[0] / 0.2));
  }
  flow_destroy(flow);
  return error;
}

/* Across a jump, the error falls at somewhat under first order. */
static void sod_approaches_the_exact_solution(void **state) {
  (void)state;
  const double coarse = sod_error(SOD IN_MESH CELLS(128, 1, 1));
  const double fine = sod_error(SOD IN_MESH CELLS(512, 1, 1));
  assert_true(fine < 1.5e-3);
  assert_true(coarse / fine > 3);
}

static void refining_sod_by_either_derivative_nearly_matches_the_fine_mesh(void **state) {
  (void)state;
#define BY_DERIVATIVE SOD ADAPTIVE(4) CELLS(64, 1, 1) "<parthenon/refinement0>\n"
  const double fine = sod_error(SOD IN_MESH CELLS(512, 1, 1));
  assert_true(sod_error(BY_DERIVATIVE "method=derivative_order_1\nfield=cons\n"
                                      "refine_tol=0.01\nderefine_tol=0.002\n") < 1.2 * fine);
  assert_true(sod_error(BY_DERIVATIVE "method=derivative_order_2\nfield=prim\n"
                                      "refine_tol=3e-4\nderefine_tol=3e-5\n") < 1.2 * fine);
}

static double total(const Flow *flow, int variable) {
  long double sum = 0;
  FOR_CELLS(cell, flow) sum += cell->volume * cell->u[variable];
  return (double)sum;
}

static void scalars_are_conserved_and_bounded_through_splits_and_merges(void **state) {
  (void)state;
  Flow *flow =
      flow_create(BLAST DYED BY_PRESSURE ADAPTIVE(3) CELLS(16, 16, 1) IN_BLOCK CELLS(4, 4, 1));
  const double before[] = {total(flow, GAS_VARS + 1), total(flow, GAS_VARS + 2)};
  const int64_t created = flow->grid.created, destroyed = flow->grid.destroyed;
  flow_advance(flow, 0.08);
  assert_true(flow->grid.created > created && flow->grid.destroyed > destroyed);
  for (int s = 1; s < 3; s++) assert_true(fabs(total(flow, GAS_VARS + s) - before[s - 1]) < 1e-12);
  FOR_CELLS(cell, flow) {
    assert_true(fabs(cell->u[GAS_VARS] / cell->u[DENSITY] - 1) < 1e-12); /* it began uniform */
    assert_true(fabs(cell->u[GAS_VARS + 1] / cell->u[DENSITY] - 1) < 0.51);
  }
  flow_destroy(flow);
}

/* The flow carries this scalar's wave on by half a period, which turns it upside down. */
static double dye_error(const char *deck) {
  Flow *flow = flow_create(deck), *start = flow_create(deck);
  flow_advance(flow, 0.25);
  double error = 0;
  for (size_t n = 0; n < flow->cells.count; n++) {
    const Sample *now = &flow->cells.items[n], *then = &start->cells.items[n];
    error += now->volume * fabs(now->u[GAS_VARS + 1] + then->u[GAS_VARS + 1] - 2);
  }
  flow_destroy(flow);
  flow_destroy(start);
  return error;
}

static void a_scalar_moves_with_the_flow_at_second_order(void **state) {
  (void)state;
#define STREAM PROBLEM(advection) "vx=3\nvy=-4\n" DYED IN_BLOCK CELLS(8, 8, 1) IN_MESH
  const double coarse = dye_error(STREAM CELLS(32, 16, 1)),
               fine = dye_error(STREAM CELLS(64, 32, 1));
  assert_true(fine < 0.05 && coarse / fine > 3.3);
}

static void floors_hold_in_every_cell_of_an_adaptive_mesh(void **state) {
  (void)state;
  Flow *flow = flow_create(BLAST BY_PRESSURE ADAPTIVE(2) CELLS(16, 16, 1) IN_BLOCK CELLS(
      4, 4, 1) "<hydro>\ndfloor=0.8\npfloor=2\nvceil=1.5\n");
  flow_advance(flow, 0.03);
  double density = INFINITY, pressure = INFINITY, speed = 0;
  FOR_CELLS(cell, flow) {
    const double *u = cell->u, v = hypot(u[VECTOR_X], u[VECTOR_Y]) / u[DENSITY];
    density = fmin(density, u[DENSITY]);
    pressure = fmin(pressure, 0.4 * (u[ENERGY] - 0.5 * u[DENSITY] * v * v));
    speed = fmax(speed, v);
  }
  assert_true(density == 0.8 && fabs(pressure - 2) < 1e-12 && fabs(speed - 1.5) < 1e-12);
  flow_destroy(flow);
}

static void a_reflecting_quadrant_equals_the_full_blast_cell_by_cell(void **state) {
  (void)state;
#define WAVE BLAST BY_PRESSURE IN_BLOCK CELLS(4, 4, 1) ADAPTIVE(3)
  Flow *full = flow_create(WAVE CELLS(16, 16, 1));
  Flow *part =
      flow_create(WAVE CELLS(8, 8, 1) "x1min=0\nx2max=0\nix1_bc=reflecting\n"
                                      "ox1_bc=reflecting\nix2_bc=reflecting\nox2_bc=reflecting\n");
  flow_advance(full, 0.08);
  flow_advance(part, 0.08);
  const Sample *twin = part->cells.items; /* a quadrant's blocks are in the same order in both */
  assert_int_equal(full->cells.count, 4 * part->cells.count);
  FOR_CELLS(cell, full) {
    if (cell->x[0] < 0 || cell->x[1] > 0) continue;
    for (int v = 0; v < GAS_VARS; v++) assert_true(fabs(cell->u[v] - twin->u[v]) < 1e-11);
    twin++;
  }
  assert_ptr_equal(twin, part->cells.items + part->cells.count);
  flow_destroy(full);
  flow_destroy(part);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sod_approaches_the_exact_solution),
      cmocka_unit_test(refining_sod_by_either_derivative_nearly_matches_the_fine_mesh),
      cmocka_unit_test(scalars_are_conserved_and_bounded_through_splits_and_merges),
      cmocka_unit_test(a_scalar_moves_with_the_flow_at_second_order),
      cmocka_unit_test(floors_hold_in_every_cell_of_an_adaptive_mesh),
      cmocka_unit_test(a_reflecting_quadrant_equals_the_full_blast_cell_by_cell),
  };
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0); /* one rank needs no daemon */
  MPI_Init(&argc, &argv);
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  MPI_Finalize();
  return failures;
}
