#include "physics/mimic/mimic.h"

#include "mesh/tiles.h"
#include "physics/mimic/constants.h"

#include <math.h>

#define BLOCK MIMIC_BLOCK

const Key mimic_keys[] = {
    {BLOCK, "variables", KEY_INT, "5", "[1, 1000]", "How many variables are stored and exchanged."},
    {BLOCK, "components", KEY_REALS, "(1 each)", "[1, 1000]",
     "How the real code groups those into fields, such as `5, 1, 3`. Under `stoa/comm/messages = "
     "per_variable`, each has messages of its own."},
    {BLOCK, "stages", KEY_INT, "2", "[1, 32]",
     "Exchanges in a cycle. If the deck names an integrator, the default is that one's."},
    {BLOCK, "fluxes", KEY_BOOL, "true", NULL,
     "Whether fluxes are corrected between levels. If not, a refined mesh does not conserve."},
    {BLOCK, "work", KEY_INT, "0", "[0, 1000000000]",
     "Extra multiply-adds per cell and stage, which leave the state alone."},
    {BLOCK, "like", KEY_TEXT, "(none)", NULL,
     "A `.rhdf` or `.phdf` file of the real code, whose fields give `variables` and `components`."},
    {0}};

static void read_variables(Deck *deck, Physics *physics) {
  const double *given = NULL;
  if (deck_has(deck, BLOCK, "components")) {
    given = deck_reals(deck, BLOCK, "components", &physics->variables);
    double sum = 0;
    for (int v = 0; v < physics->variables; v++) sum += floor(given[v]);
    if (sum <= 1000) deck_default(deck, BLOCK, "variables", "%.0f", sum);
  }
  physics->nvar = (int)deck_int(deck, BLOCK, "variables");
  if (!given) physics->variables = physics->nvar;
  physics->components = NEW(int, physics->variables);
  double sum = 0;
  for (int v = 0; v < physics->variables; v++) {
    physics->components[v] = given ? (int)given[v] : 1;
    sum += !given || given[v] == floor(given[v]) ? (double)physics->components[v] : NAN;
  }
  if (sum != physics->nvar)
    deck_reject(deck, BLOCK, "components", "must be whole numbers that add up to variables = %d",
                physics->nvar);
}

static void read_mimic(Deck *deck, const Domain *domain, Physics *physics) {
  MimicConstants *constants = physics->constants = NEW(MimicConstants, 1);
  constants->work = (int)deck_int(deck, BLOCK, "work");
  constants->finest_level = domain->max_level;
  Domain *tile = physics->problem = NEW(Domain, 1);
  *tile = tiles_first(domain);
  physics->kernels = mimic_kernels();
  physics->kernels.stage = mimic_stage;
  physics->scheme.reconstruction = RECONSTRUCT_DC;
  physics->ghost_layers = domain->nghost; /* as the real code may */
  read_variables(deck, physics);
  physics->derived_components = 1;
  physics->stages = (int)deck_int(deck, BLOCK, "stages");
  physics->uncorrected_fluxes = !deck_bool(deck, BLOCK, "fluxes");
  physics->cfl = deck_real(deck, "parthenon/time", "cfl");
  physics->parameters[0] = (Parameter){"mimic/variables", physics->nvar, true};
  physics->parameters[1] = (Parameter){"mimic/stages", physics->stages, true};
  physics->parameters[2] = (Parameter){"mimic/fluxes", !physics->uncorrected_fluxes, true};
  physics->parameters[3] = (Parameter){"mimic/work", constants->work, true};
}

/* Variable v lies between v + 1 and v + 2. It has one hump along each axis, of a height and in a
 * place of their own, so that no two variables, blocks or directions are alike. */
static void first_state(const Physics *physics, const Point *point, double *cell,
                        ptrdiff_t stride) {
  static const double heights[3] = {2, 1.2, 0.7}, shifts[3] = {0.6180340, 0.4142136, 0.7320508};
  const Domain *domain = physics->problem;
  for (int v = 0; v < physics->nvar; v++) cell[v * stride] = v + 1;
  for (int d = 0; d < domain->ndim; d++) {
    double phase = (point->x[d] - domain->min[d]) / (domain->max[d] - domain->min[d]);
    for (int v = 0; v < physics->nvar; v++) {
      phase += shifts[d];
      phase -= (int)phase;
      cell[v * stride] += heights[d] * phase * (1 - phase);
    }
  }
}

static char *component_name(FieldKind field, int component) {
  return field == FIELD_STATE ? alloc_format("mimic_%d", component) : alloc_format("mimic_total");
}

static void derive(const Physics *physics, ptrdiff_t cells, double *values) {
  for (int v = 1; v < physics->nvar; v++)
    for (ptrdiff_t i = 0; i < cells; i++) values[i] += values[v * cells + i];
}

static const char *diagnose(const Physics *physics, const double *u, char **values) {
  int v = 0;
  while (v < physics->nvar - 1 && isfinite(u[v])) v++;
  *values = alloc_format("mimic_%d = %g; stoa/comm/verify finds damaged messages", v, u[v]);
  return "NaN or infinite value";
}

const Package mimic_package = {.name = "mimic",
                               .block = BLOCK,
                               .count_key = "variables",
                               .field_names = {"mimic", "total"},
                               .sum_names = {"mimic_total", "mimic_first", "mimic_last"},
                               .read = read_mimic,
                               .free_problem = free,
                               .first_state = first_state,
                               .component_name = component_name,
                               .derive = derive,
                               .diagnose = diagnose};
