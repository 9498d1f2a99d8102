/* A Gaussian clump about the origin, carried by a flow of uniform velocity and pressure. */
#include "physics/euler/problems/problem.h"

#include <math.h>

#define BLOCK "problem/advection"

typedef struct {
  double velocity[3];
  double density, pressure;
  double excess; /* the density that the clump adds at its centre */
  double radius, variance;
} Advection;

static Conserved advection_at(const Problem *problem, const Point *point) {
  const double *x = point->x;
  const Advection *flow = problem->parameters;
  const double squared = squared_length(x);
  double density = flow->density;
  if (squared < flow->radius * flow->radius)
    density += flow->excess * exp(-squared / (2 * flow->variance));
  return gas_from_primitives(problem->gamma, density, flow->velocity, flow->pressure);
}

void advection_read(Deck *deck, Problem *problem) {
  static const char *const velocity_keys[] = {"vx", "vy", "vz"};
  Advection *flow = NEW(Advection, 1);
  double diagonal[3];
  for (int d = 0; d < 3; d++) {
    flow->velocity[d] = deck_real(deck, BLOCK, velocity_keys[d]);
    diagonal[d] = problem->domain.max[d] - problem->domain.min[d];
  }
  flow->density = deck_real(deck, BLOCK, "rho0");
  flow->pressure = deck_real(deck, BLOCK, "p0");
  flow->excess = flow->density * deck_real(deck, BLOCK, "rho_ratio");
  flow->radius = deck_real(deck, BLOCK, "rho_radius");
  flow->variance =
      -flow->radius * flow->radius / (2 * log(deck_real(deck, BLOCK, "rho_fraction_edge")));

  const double speed = sqrt(squared_length(flow->velocity));
  if (speed == 0)
    deck_warn(deck, BLOCK, "vx",
              "the gas is at rest, so the run will not reach tlim, which counts crossing times");
  problem->time_scale = sqrt(squared_length(diagonal)) / (speed + 1e-20);
  problem->parameters = flow;
  problem->gas_at = advection_at;
}
