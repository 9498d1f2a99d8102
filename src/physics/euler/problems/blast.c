/* A ball of gas at rest that differs from its surroundings in pressure and density. */
#include "physics/euler/problems/problem.h"

#include <math.h>

#define BLOCK "problem/blast"

typedef struct {
  double ambient, inner;
} Contrast;

typedef struct {
  double center[3];
  double radius_inner, radius_outer;
  Contrast density, pressure;
} Blast;

/* Between the two radii, the logarithm is linear. */
static double profile(const Blast *blast, Contrast value, double radius) {
  if (radius >= blast->radius_outer) return value.ambient;
  if (radius < blast->radius_inner) return value.inner;
  const double f = (radius - blast->radius_inner) / (blast->radius_outer - blast->radius_inner);
  return exp((1 - f) * log(value.inner) + f * log(value.ambient));
}

static Conserved blast_at(const Problem *problem, const Point *point) {
  const double *x = point->x;
  const Blast *blast = problem->parameters;
  const double *center = blast->center;
  const double offset[3] = {x[0] - center[0], x[1] - center[1], x[2] - center[2]};
  const double radius = sqrt(squared_length(offset));
  const double at_rest[3] = {0};
  return gas_from_primitives(problem->gamma, profile(blast, blast->density, radius), at_rest,
                             profile(blast, blast->pressure, radius));
}

static Contrast read_contrast(Deck *deck, const char *ambient, const char *ratio) {
  Contrast value = {.ambient = deck_real(deck, BLOCK, ambient)};
  value.inner = value.ambient * deck_real(deck, BLOCK, ratio);
  if (!isnormal(value.inner))
    deck_reject(deck, BLOCK, ratio, "times %s = %g, this is beyond double precision", ambient,
                value.ambient);
  return value;
}

void blast_read(Deck *deck, Problem *problem) {
  static const char *const center_keys[] = {"x1_0", "x2_0", "x3_0"};
  Blast *blast = NEW(Blast, 1);
  blast->radius_outer = deck_real(deck, BLOCK, "radius_outer");
  deck_default(deck, BLOCK, "radius_inner", "%.17g", blast->radius_outer);
  blast->radius_inner = deck_real(deck, BLOCK, "radius_inner");
  if (blast->radius_inner > blast->radius_outer)
    deck_warn(deck, BLOCK, "radius_inner", "the blast ends sharply at radius_outer = %g",
              blast->radius_outer);
  blast->pressure = read_contrast(deck, "pressure_ambient", "pressure_ratio");
  blast->density = read_contrast(deck, "density_ambient", "density_ratio");
  for (int d = 0; d < 3; d++) blast->center[d] = deck_real(deck, BLOCK, center_keys[d]);
  problem->parameters = blast;
  problem->gas_at = blast_at;
}
