#include "physics/euler/problems/problem.h"

#include "mesh/tiles.h"

#include <math.h>
#include <string.h>

static const struct {
  const char *name;
  void (*read)(Deck *deck, Problem *problem);
} kinds[] = {
    {"advection", advection_read},     {"blast", blast_read}, {"kh", kh_read},
    {"linear_wave", linear_wave_read}, {"sod", sod_read},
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

static void fill_cell(const Problem *problem, const double x[3], int nscalars, double *cell,
                      size_t stride) {
  const Conserved gas = problem->gas_at(problem, x);
  for (size_t v = 0; v < GAS_VARS; v++) cell[v * stride] = gas.q[v];
  for (int s = 0; s < nscalars; s++)
    cell[(size_t)(GAS_VARS + s) * stride] =
        problem->dye ? gas.q[DENSITY] * dye_concentration(&problem->domain, s, x) : 0;
}

void problem_fill(const Problem *problem, const BlockGeometry *block, int nscalars,
                  double *conserved) {
  const size_t stride = (size_t)block->cells[0] * (size_t)block->cells[1] * (size_t)block->cells[2];
  for (int k = 0; k < block->cells[2]; k++)
    for (int j = 0; j < block->cells[1]; j++)
      for (int i = 0; i < block->cells[0]; i++) {
        const double x[3] = {geometry_center(block, 0, i), geometry_center(block, 1, j),
                             geometry_center(block, 2, k)};
        fill_cell(problem, x, nscalars, conserved++, stride);
      }
}
