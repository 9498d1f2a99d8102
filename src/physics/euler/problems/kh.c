/* The smooth Kelvin-Helmholtz problem of Lecoanet et al. (2016): shear layers at y = +-0.5. */
#include "physics/euler/problems/problem.h"

#include <math.h>

#define BLOCK "problem/kh"

static const double layer_y = 0.5;
static const double layer_width = 0.05;
static const double kick_width = 0.2;
static const double pressure = 10;

typedef struct {
  double shear, boost, amplitude, density_step;
} Shear;

static double kick_profile(double distance) {
  return exp(-distance * distance / (kick_width * kick_width));
}

static Conserved kh_at(const Problem *problem, const Point *point) {
  const double *x = point->x;
  const Shear *flow = problem->parameters;
  const double below = x[1] + layer_y;
  const double above = x[1] - layer_y;
  const double band = tanh(below / layer_width) - tanh(above / layer_width);
  /* This is sin(2 pi x), in a form whose round-off keeps the shift-and-reflect symmetry. */
  const double shifted = x[0] > 0 ? x[0] - 0.5 : x[0] + 0.5;
  const double wave = 0.5 * (sin(2 * M_PI * x[0]) - sin(2 * M_PI * shifted));
  const double velocity[3] = {flow->shear * (band - 1) + flow->boost,
                              -flow->amplitude * wave * (kick_profile(below) + kick_profile(above)),
                              0};
  return gas_from_primitives(problem->gamma, 1 + 0.5 * flow->density_step * band, velocity,
                             pressure);
}

void kh_read(Deck *deck, Problem *problem) {
  if (deck_int(deck, BLOCK, "iprob") != 4)
    deck_reject(deck, BLOCK, "iprob", "Stoa has only iprob = 4, the smooth double shear layer");
  Shear *flow = NEW(Shear, 1);
  flow->shear = deck_real(deck, BLOCK, "vflow");
  flow->amplitude = deck_real(deck, BLOCK, "amp");
  flow->density_step = deck_real(deck, BLOCK, "drho_rho0");
  flow->boost = deck_real(deck, BLOCK, "vboost");
  problem->parameters = flow;
  problem->gas_at = kh_at;
}
