#include "physics/packages.h"

#include <limits.h>
#include <string.h>

#define BLOCK "stoa/physics"

const Package *const packages[] = {&euler_package, &burgers_package, &mimic_package, NULL};

const Key physics_keys[] = {
    {BLOCK, "package", KEY_WORD, "auto", "auto euler burgers mimic",
     "The equations; `auto` goes by the deck's `<hydro>` or `<burgers>` block, and never picks the "
     "stand-in `mimic`."},
    {BLOCK, "coarse_ghosts", KEY_WORD, "auto", "auto fresh frozen",
     "Whether ghosts that lie in a coarser block are renewed after each stage, or only when the "
     "mesh changes. `auto` does as the real code: AthenaPK renews them, and VIBE does not."},
    {0}};

static const Package *choose_package(Deck *deck) {
  const char *name = deck_text(deck, BLOCK, "package");
  for (int p = 0; packages[p]; p++)
    if (strcmp(name, packages[p]->name) == 0) return packages[p];
  const Package *found = NULL;
  for (int p = 0; packages[p]; p++) {
    if (packages[p] == &mimic_package || !deck_has_block(deck, packages[p]->block)) continue;
    if (found)
      deck_reject(deck, packages[p]->block, NULL,
                  "the deck has <%s> too; choose with " BLOCK "/package", found->block);
    found = packages[p];
  }
  return found ? found : &euler_package;
}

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
  Physics physics = {.package = choose_package(deck), .max_dt = DBL_MAX, .time_scale = 1};
  if (physics.package != &mimic_package && deck_has_block(deck, MIMIC_BLOCK))
    deck_warn(deck, MIMIC_BLOCK, NULL, "has no effect without " BLOCK "/package = mimic");
  physics.package->read(deck, domain, &physics);
  check_register_size(deck, domain, &physics);
  const char *ghosts = deck_text(deck, BLOCK, "coarse_ghosts");
  const bool frozen =
      strcmp(ghosts, "auto") == 0 ? physics.package->freezes_ghosts : strcmp(ghosts, "frozen") == 0;
  physics.frozen_ghosts = frozen && domain->max_level > 0;
  return physics;
}

void physics_free(Physics *physics) {
  if (physics->problem) physics->package->free_problem(physics->problem);
  free(physics->constants);
  free(physics->components);
}

void physics_fill(const Physics *physics, const BlockGeometry *block, double *values) {
  const ptrdiff_t stride = (ptrdiff_t)block->cells[0] * block->cells[1] * block->cells[2];
  for (int k = 0; k < block->cells[2]; k++)
    for (int j = 0; j < block->cells[1]; j++)
      for (int i = 0; i < block->cells[0]; i++) {
        const Point point = {{geometry_center(block, 0, i), geometry_center(block, 1, j),
                              geometry_center(block, 2, k)},
                             block};
        physics->package->first_state(physics, &point, values++, stride);
      }
}

void physics_require_ghosts(Deck *deck, const Domain *domain, const char *block, const char *key,
                            int layers) {
  if (domain->nghost >= layers) return;
  const char *choice = deck_text(deck, block, key);
  const int even = layers + layers % 2;
  if (domain->refinement == REFINEMENT_NONE || even == 2)
    deck_reject(deck, "parthenon/mesh", "nghost", "%s = %s needs at least %d", key, choice, layers);
  else
    deck_reject(deck, "parthenon/mesh", "nghost",
                "%s = %s needs at least %d on a refined mesh, and blocks of at least %d cells", key,
                choice, even, 2 * even);
}
