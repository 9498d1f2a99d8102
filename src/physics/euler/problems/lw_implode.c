/* Liska and Wendroff's implosion: gas at rest, in one state on each side of a diagonal. */
#include "physics/euler/problems/problem.h"

#define BLOCK "problem/lw_implode"

/* As in AthenaPK, the diagonal is chosen by block: it passes through the block's lowest cell centre
 * above the middle of the y range, if it has one. */
static double intercept(const Domain *domain, const BlockGeometry *block) {
  const double middle = 0.5 * (domain->max[1] + domain->min[1]);
  for (int j = 0; j < block->cells[1]; j++)
    if (geometry_center(block, 1, j) > middle) return geometry_center(block, 1, j);
  return middle;
}

static Conserved implosion_at(const Problem *problem, const Point *point) {
  const Conserved *states = problem->parameters;
  return states[point->x[1] > intercept(&problem->domain, point->block) - point->x[0]];
}

void lw_implode_read(Deck *deck, Problem *problem) {
  static const char *const keys[2][2] = {{"d_in", "p_in"}, {"d_out", "p_out"}};
  Conserved *states = NEW(Conserved, 2);
  for (int outer = 0; outer < 2; outer++) {
    const double density = deck_real(deck, BLOCK, keys[outer][0]);
    states[outer] = gas_from_primitives(problem->gamma, density, (const double[3]){0},
                                        deck_real(deck, BLOCK, keys[outer][1]));
  }
  problem->parameters = states;
  problem->gas_at = implosion_at;
}
