/* Walls, scalars and floors under the high-order schemes and in burgers, against exact answers. */
#include "flow.h"

#define STREAM "<job>\nproblem_id=advection\n<problem/advection>\n"

static const char *const high_orders[] = {"limo3", "weno3", "ppm", "wenoz"};

static Flow *high_order_flow(size_t scheme, const char *changes) {
  char *deck = alloc_format("<hydro>\nreconstruction=%s\n<parthenon/time>\nintegrator=rk3\n" IN_MESH
                            "nghost=3\n%s",
                            high_orders[scheme], changes);
  Flow *flow = flow_create(deck);
  free(deck);
  return flow;
}

/* A stream of density, pressure and speed 1 along z comes to rest behind a shock from the wall. */
static void a_wall_turns_a_stream_back_at_the_rankine_hugoniot_state(void **state) {
  (void)state;
  const double speed = 0.6 + sqrt(0.36 + 1.4); /* of the shock, through the stream */
  const double density = speed / (speed - 1), pressure = 1 + speed;
  for (size_t scheme = 0; scheme < COUNT_OF(high_orders); scheme++) {
    Flow *flow = high_order_flow(
        scheme, STREAM "vz=1\n" IN_MESH CELLS(4, 4, 64) "ix3_bc=outflow\nox3_bc=reflecting\n");
    flow_advance(flow, 0.5);
    /* Means over a quarter of the domain, as the gas rings behind a slow shock. */
    double mean[GAS_VARS] = {0};
    FOR_CELLS(cell, flow) {
      for (int v = 0; v < GAS_VARS && cell->x[2] > 0.125 && cell->x[2] < 0.375; v++)
        mean[v] += 4 * cell->volume * cell->u[v];
    }
    assert_true(fabs(mean[DENSITY] / density - 1) < 0.005);
    assert_true(fabs(0.4 * mean[ENERGY] / pressure - 1) < 0.005);
    assert_true(fabs(mean[VECTOR_Z]) < 0.01);
    flow_destroy(flow);
  }
}

/* The second scalar starts as 1 + sin(4 pi (x + 1/2) + 1) / 2. */
static double dye_error(size_t scheme, const char *changes) {
  Flow *flow = high_order_flow(scheme, changes);
  flow_advance(flow, 0.1);
  double error = 0;
  FOR_CELLS(cell, flow) {
    const double exact = 1 + 0.5 * sin(4 * M_PI * (cell->x[0] + 0.5 + 2 * 0.1) + 1);
    error += cell->volume * fabs(cell->u[GAS_VARS + 1] - exact);
  }
  flow_destroy(flow);
  return error;
}

static void a_scalar_moves_with_the_stream_at_better_than_second_order(void **state) {
  (void)state;
#define DYED STREAM "vx=-2\n<hydro>\nnscalars=2\n<stoa/problem>\ndye=true\n" IN_MESH
  for (size_t scheme = 0; scheme < COUNT_OF(high_orders); scheme++) {
    const double coarse = dye_error(scheme, DYED CELLS(256, 1, 1)),
                 fine = dye_error(scheme, DYED CELLS(512, 1, 1));
    if (!(fine < 1e-4 && coarse / fine > 4.5))
      fail_msg("%s: %g, %g", high_orders[scheme], coarse, fine);
  }
}

/* Two streams part, and would leave a density of 0.022 and a pressure of 0.0019 between them. */
static void floors_fill_the_gap_between_parting_streams(void **state) {
  (void)state;
  for (size_t scheme = 0; scheme < COUNT_OF(high_orders); scheme++) {
    Flow *flow = high_order_flow(
        scheme, "<job>\nproblem_id=sod\n<problem/sod>\nx_discont=0\nrho_r=1\nu_l=-2\nu_r=2\n"
                "pres_l=0.4\npres_r=0.4\n<hydro>\ndfloor=0.25\npfloor=0.125\n" IN_MESH CELLS(
                    128, 1, 1) "ix1_bc=outflow\nox1_bc=outflow\n");
    flow_advance(flow, 0.12);
    FOR_CELLS(cell, flow) {
      const double *u = cell->u,
                   pressure = 0.4 * (u[ENERGY] - 0.5 * u[VECTOR_X] * u[VECTOR_X] / u[DENSITY]);
      assert_true(u[DENSITY] >= 0.25 && pressure > 0.125 - 1e-13);
      if (fabs(cell->x[0]) < 0.02) assert_true(u[DENSITY] == 0.25 && pressure < 0.125 + 1e-13);
    }
    flow_destroy(flow);
  }
}

/* At a uniform velocity S, VIBE's flux carries a scalar at S^2 / (1 + S): here 2.25. */
static void burgers_moves_each_scalar_by_itself(void **state) {
  (void)state;
  enum { COUNT = 64, VARIABLES = 3 + 4 };
  Flow *flow =
      flow_create("<stoa/physics>\npackage=burgers\n<burgers>\nnum_scalars=4\ncfl=0.2\n"
                  "<parthenon/time>\nintegrator=rk3\n" IN_MESH CELLS(64, 1, 1) "nghost=4\n");
  double u[VARIABLES][COUNT] = {{0}};
  for (int i = 0; i < COUNT; i++) {
    u[0][i] = 3;
    for (int v = 3; v < VARIABLES; v++) u[v][i] = v + sin(2 * M_PI * flow->cells.items[i].x[0] + v);
  }
  field_write(&flow->grid.field, 0, false, u[0]);
  grid_fill_ghosts(&flow->grid, HALO_RENEW, SETUP_MESH);
  flow_advance(flow, 0.1);
  FOR_CELLS(cell, flow) {
    for (int v = 3; v < VARIABLES; v++)
      assert_true(fabs(cell->u[v] - v - sin(2 * M_PI * (cell->x[0] - 0.225) + v)) < 1e-5);
  }
  flow_destroy(flow);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_wall_turns_a_stream_back_at_the_rankine_hugoniot_state),
      cmocka_unit_test(a_scalar_moves_with_the_stream_at_better_than_second_order),
      cmocka_unit_test(floors_fill_the_gap_between_parting_streams),
      cmocka_unit_test(burgers_moves_each_scalar_by_itself),
  };
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0); /* one rank needs no daemon */
  MPI_Init(&argc, &argv);
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  MPI_Finalize();
  return failures;
}
