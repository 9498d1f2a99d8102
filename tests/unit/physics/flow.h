/* A whole solver on one rank, whose cells a test can read. MPI must be running. */
#ifndef STOA_TESTS_FLOW_H
#define STOA_TESTS_FLOW_H

#include "../mesh/mesh_decks.h"
#include "amr/rebuild.h"
#include "amr/startup.h"
#include "amr/survey.h"
#include "physics/packages.h"
#include "step/cycle.h"

#include <math.h>

enum { FLOW_MOST_VARS = GAS_VARS + 3 };

typedef struct {
  double x[3], volume;
  double u[FLOW_MOST_VARS];
} Sample;

typedef struct {
  Deck *deck;
  Domain domain;
  Physics physics;
  const Integrator *integrator;
  Criteria criteria;
  Comm comm;
  Grid grid;
  double time;
  ARRAY(Sample) cells; /* as they were at `time` */
} Flow;

static inline void flow_sample(Flow *flow) {
  Field *field = &flow->grid.field;
  const Layout *layout = &field->shape.fine;
  const int count = layout_interior_cells(layout);
  double *values = NEW(double, layout->nvar *count);
  flow->cells.count = 0;
  for (int b = 0; b < field->count; b++) {
    const BlockGeometry block =
        domain_block_geometry(&flow->domain, mesh_location(&flow->grid.mesh, b));
    field_read(field, b, false, values);
    for (int n = 0; n < count; n++) {
      Sample sample = {.volume = block.width[0] * block.width[1] * block.width[2]};
      for (int d = 0, rest = n; d < 3; rest /= block.cells[d++])
        sample.x[d] = geometry_center(&block, d, rest % block.cells[d]);
      for (int v = 0; v < layout->nvar; v++) sample.u[v] = values[v * count + n];
      ARRAY_PUSH(&flow->cells, sample);
    }
  }
  free(values);
}

static inline void flow_read_deck(Flow *flow, const char *changes) {
  static const Key *const tables[] = {domain_keys,   problem_keys, physics_keys,
                                      euler_keys,    burgers_keys, integrator_keys,
                                      criteria_keys, comm_keys,    NULL};
  static const char base[] = IN_MESH CUBE(-0.5, 0.5) PERIODIC
      "<parthenon/time>\nintegrator=vl2\n"
      "<hydro>\neos=adiabatic\ngamma=1.4\nreconstruction=plm\nriemann=hllc\n";
  Deck *deck = flow->deck = deck_create(tables);
  deck_parse(deck, "base.in", base, strlen(base));
  deck_parse(deck, "test.in", changes, strlen(changes));
  deck_check(deck, true);
  flow->domain = domain_read(deck);
  flow->physics = physics_read(deck, &flow->domain);
  flow->integrator = integrator_read(deck);
  flow->criteria = criteria_read(deck, &flow->domain, &flow->physics);
  flow->comm.config = comm_config_read(deck);
  assert_accepted(deck);
}

/** In a periodic [-0.5, 0.5]^3 with vl2, plm and hllc, unless `changes` say otherwise. */
static inline Flow *flow_create(const char *changes) {
  Flow *flow = NEW(Flow, 1);
  flow->comm = (Comm){.mpi = MPI_COMM_WORLD, .ranks = 1, .perf = perf_create()};
  flow_read_deck(flow, changes);
  const GridSetup setup = {.comm = &flow->comm,
                           .domain = &flow->domain,
                           .physics = &flow->physics,
                           .registers = flow->integrator->registers,
                           .criteria = &flow->criteria,
                           .max_blocks = MESH_MAX_BLOCKS};
  Error error = {0};
  Mesh mesh = {0};
  bool changed = false;
  const DeviceRequest request = {.node_ranks = 1, .ordinal = -1, .shapes = {128, 256, 16, 32}};
  if (device_create(&request, &flow->comm.device, &error) ||
      grid_init(&flow->grid, setup, &error) ||
      mesh_create(&flow->domain, flow->deck, MESH_MAX_BLOCKS, &mesh, &error) ||
      grid_adopt(&flow->grid, &mesh, &error) || startup_settle(&flow->grid, 0, &changed, &error))
    fail_msg("%s", error.message);
  flow_sample(flow);
  return flow;
}

static inline Verdict flow_verdict(Flow *flow) {
  Verdict verdict = {0};
  Error error = {0};
  if (survey_agree(&flow->grid, 0, &verdict, &error)) fail_msg("%s", error.message);
  return verdict;
}

static inline void flow_advance(Flow *flow, double end) {
  Grid *grid = &flow->grid;
  survey_time_step(grid, &grid->field.all);
  while (flow->time < end) {
    const double dt = fmin(flow_verdict(flow).dt, end - flow->time);
    step_cycle(grid, flow->integrator, dt, 0);
    flow->time += dt;
    Error error = {0};
    bool changed = false;
    if (flow_verdict(flow).flagged && grid_rebuild(grid, &changed, &error))
      fail_msg("%s", error.message);
  }
  flow_sample(flow);
}

static inline void flow_destroy(Flow *flow) {
  grid_free(&flow->grid);
  device_destroy(flow->comm.device);
  perf_destroy(flow->comm.perf);
  physics_free(&flow->physics);
  deck_destroy(flow->deck);
  free(flow->cells.items);
  free(flow);
}

#define FOR_CELLS(cell, flow)                                                                      \
  for (const Sample *(cell) = (flow)->cells.items;                                                 \
       (cell) < (flow)->cells.items + (flow)->cells.count; (cell)++)

#endif
