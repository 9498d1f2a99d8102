#include "physics/packages.h"

#include <limits.h>

const Package *const packages[] = {&euler_package, NULL};

/* Kernels index a whole register of a block with an int. */
static void check_register_size(Deck *deck, const Domain *domain, const Physics *physics) {
  double values = physics->nvar;
  for (int d = 0; d < domain->ndim; d++) values *= domain->block_cells[d] + 2 * domain->nghost;
  if (values > 0.75 * INT_MAX)
    deck_reject(deck, physics->package->block, physics->package->count_key,
                "a block would hold %.3g values, and the limit is %.3g; use smaller blocks", values,
                0.75 * INT_MAX);
}

Physics physics_read(Deck *deck, const Domain *domain) {
  Physics physics = {.package = packages[0], .max_dt = DBL_MAX, .time_scale = 1};
  physics.package->read(deck, domain, &physics);
  check_register_size(deck, domain, &physics);
  return physics;
}

void physics_free(Physics *physics) {
  if (physics->problem) physics->package->free_problem(physics->problem);
  free(physics->constants);
}
