/* A shock tube: two uniform states that meet at a plane of constant x. */
#include "physics/euler/problems/problem.h"

#define BLOCK "problem/sod"

typedef struct {
  Conserved left, right;
  double interface;
} Sod;

static Conserved sod_at(const Problem *problem, const Point *point) {
  const double *x = point->x;
  const Sod *sod = problem->parameters;
  return x[0] < sod->interface ? sod->left : sod->right;
}

static Conserved read_side(Deck *deck, double gamma, const char *density_key,
                           const char *velocity_key, const char *pressure_key) {
  const double density = deck_real(deck, BLOCK, density_key);
  const double velocity[3] = {deck_real(deck, BLOCK, velocity_key), 0, 0};
  return gas_from_primitives(gamma, density, velocity, deck_real(deck, BLOCK, pressure_key));
}

void sod_read(Deck *deck, Problem *problem) {
  Sod *sod = NEW(Sod, 1);
  sod->left = read_side(deck, problem->gamma, "rho_l", "u_l", "pres_l");
  sod->right = read_side(deck, problem->gamma, "rho_r", "u_r", "pres_r");
  sod->interface = deck_real(deck, BLOCK, "x_discont");
  problem->parameters = sod;
  problem->gas_at = sod_at;
}
