#include "physics/euler/problems/problem.h"

#include "mesh/tiles.h"

#include <math.h>
#include <string.h>

static const struct {
  const char *name;
  void (*read)(Deck *deck, Problem *problem);
} kinds[] = {
    {"advection", advection_read},     {"blast", blast_read},           {"kh", kh_read},
    {"linear_wave", linear_wave_read}, {"lw_implode", lw_implode_read}, {"sod", sod_read},
};

Problem *problem_create(Deck *deck, const Domain *domain, double gamma) {
  Problem *problem = NEW(Problem, 1);
  *problem = (Problem){.domain = tiles_first(domain), .gamma = gamma, .time_scale = 1};
  const char *name = deck_text(deck, "job", "problem_id");
  size_t kind = 0; /* after an error in the deck, any will do */
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    if (strcmp(kinds[i].name, name) == 0) kind = i;
  kinds[kind].read(deck, problem);
  problem->dye = deck_bool(deck, "stoa/problem", "dye");
  return problem;
}

void problem_destroy(void *problem) {
  free(((Problem *)problem)->parameters);
  free(problem);
}

/* A plane wave with one or two periods along each active direction, and a phase of its own. */
static double dye_concentration(const Domain *domain, int scalar, const double x[3]) {
  if (scalar == 0) return 1;
  double periods = 0;
  for (int d = 0; d < domain->ndim; d++)
    periods +=
        (1 + (scalar >> d & 1)) * (x[d] - domain->min[d]) / (domain->max[d] - domain->min[d]);
  return 1 + 0.5 * sin(2 * M_PI * periods + scalar);
}

void problem_first_state(const Physics *physics, const Point *point, double *cell,
                         ptrdiff_t stride) {
  const Problem *problem = physics->problem;
  const Conserved gas = problem->gas_at(problem, point);
  for (int v = 0; v < GAS_VARS; v++) cell[v * stride] = gas.q[v];
  for (int v = GAS_VARS; v < physics->nvar; v++)
    cell[v * stride] =
        problem->dye ? gas.q[DENSITY] * dye_concentration(&problem->domain, v - GAS_VARS, point->x)
                     : 0;
}
