#include "amr/criteria.h"

#include <limits.h>
#include <stdio.h>
#include <strings.h>

#define BLOCK "refinement"
#define NUMBERED "parthenon/refinement"

const Key criteria_keys[] = {
    {BLOCK, "type", KEY_WORD, "unset",
     "unset pressure_gradient xyvelocity_gradient maxdensity sphere replay | user",
     "The refinement criterion."},
    {BLOCK, "threshold_pressure_gradient", KEY_REAL, NULL, "(0, inf)",
     "Refine above this relative change across a cell; derefine below a quarter of it."},
    {BLOCK, "threshold_xyvelocity_gradient", KEY_REAL, NULL, "(0, inf)",
     "Refine above this shear across a cell; derefine below half of it."},
    {BLOCK, "maxdensity_refine_above", KEY_REAL, NULL, "(0, inf)", "Refine above this density."},
    {BLOCK, "maxdensity_deref_below", KEY_REAL, NULL, "(0, inf)", "Derefine below this density."},
    {BLOCK, "center", KEY_REALS, "0, 0, 0", NULL, "The centre of the sphere."},
    {BLOCK, "radii", KEY_REALS, NULL, "[0, inf)",
     "The sphere's radii, in turn. Blocks that come within one are refined."},
    {BLOCK, "cycles_per_radius", KEY_INT, "1", "[1, inf)", "How long each radius lasts."},
    {BLOCK, "files", KEY_TEXT, NULL, NULL, "A glob of the Parthenon outputs to replay."},
    {BLOCK, "cycles_per_mesh", KEY_INT, "1", "[1, inf)", "Steps taken on each mesh of a replay."},
    {BLOCK, "repeat", KEY_BOOL, "false", NULL,
     "Whether a replay goes back to its first mesh, or stays on its last."},
    {NUMBERED "*", "method", KEY_WORD, NULL, "derivative_order_1 derivative_order_2 | magnitude",
     "A criterion on the relative first or second difference of a field."},
    {NUMBERED "*", "field", KEY_TEXT, NULL, NULL, "`cons` or `prim`."},
    {NUMBERED "*", "vector_i", KEY_INT, "0", "[0, 2147483647]", "The field's component, from 0."},
    {NUMBERED "*", "tensor_ij", KEY_REFUSED, NULL, NULL, "A component of a tensor field."},
    {NUMBERED "*", "tensor_ijk", KEY_REFUSED, NULL, NULL, "A component of a tensor field."},
    {NUMBERED "*", "refine_tol", KEY_REAL, "0.5", NULL, "Refine above this."},
    {NUMBERED "*", "derefine_tol", KEY_REAL, "0.05", NULL, "Derefine below this."},
    {NUMBERED "*", "max_level", KEY_INT, "(numlevel)", "[0, 2147483647]",
     "The finest level that this criterion refines to."},
    {0}};

typedef enum {
  TYPE_UNSET,
  TYPE_PRESSURE,
  TYPE_SHEAR,
  TYPE_DENSITY,
  TYPE_SPHERE,
  TYPE_REPLAY
} CriterionType;

static void add_flow_criterion(Criteria *criteria, Measure measure, int variable, double above,
                               double below) {
  criteria->flow.items[criteria->flow.count++] = (FlowCriterion){.measure = measure,
                                                                 .variable = variable,
                                                                 .primitive = true,
                                                                 .max_level = INT_MAX,
                                                                 .refine_above = above,
                                                                 .derefine_below = below};
}

static void read_gradient(Deck *deck, const Domain *domain, Criteria *criteria, bool pressure) {
  const double threshold = deck_real(
      deck, BLOCK, pressure ? "threshold_pressure_gradient" : "threshold_xyvelocity_gradient");
  const double calm = threshold / (pressure ? 4 : 2);
  if (domain->ndim > 1) {
    /* These two are measured squared. */
    add_flow_criterion(criteria, pressure ? MEASURE_GRADIENT : MEASURE_SHEAR, PRESSURE,
                       threshold * threshold, calm * calm);
    return;
  }
  deck_warn(deck, BLOCK, "type", "needs two dimensions; in 1D it always keeps the mesh as it is");
  criteria->abstains = true;
}

static void read_density(Deck *deck, Criteria *criteria) {
  const double above = deck_real(deck, BLOCK, "maxdensity_refine_above");
  const double below = deck_real(deck, BLOCK, "maxdensity_deref_below");
  if (below >= above)
    deck_reject(deck, BLOCK, "maxdensity_deref_below", "must be less than maxdensity_refine_above");
  add_flow_criterion(criteria, MEASURE_DENSITY, DENSITY, above, below);
}

static Sphere read_sphere(Deck *deck, const Domain *domain) {
  Sphere sphere = {.cycles_per_radius = deck_int(deck, BLOCK, "cycles_per_radius")};
  int count = 0;
  const double *center = deck_reals(deck, BLOCK, "center", &count);
  if (count < domain->ndim || count > 3)
    deck_reject(deck, BLOCK, "center", "needs a coordinate for each of the %d directions",
                domain->ndim);
  for (int d = 0; d < count && d < 3; d++) sphere.center[d] = center[d];
  sphere.radii = deck_reals(deck, BLOCK, "radii", &sphere.radius_count);
  return sphere;
}

static void read_derivative(Deck *deck, const char *block, const Domain *domain, int nvar,
                            Criteria *criteria) {
  const Measure measure = deck_choice(deck, block, "method") == 0 ? MEASURE_FIRST_DIFFERENCE
                                                                  : MEASURE_SECOND_DIFFERENCE;
  const char *field = deck_text(deck, block, "field");
  const bool primitive = strcasecmp(field, "prim") == 0;
  if (!primitive && strcasecmp(field, "cons") != 0) {
    deck_warn(deck, block, "field", "the fields are cons and prim; this criterion always keeps");
    criteria->abstains = true;
    return;
  }
  const int variable = (int)deck_int(deck, block, "vector_i");
  if (variable >= nvar)
    deck_reject(deck, block, "vector_i", "the components are 0 to %d", nvar - 1);
  if (criteria->flow.count == MAX_FLOW_CRITERIA) {
    deck_reject(deck, block, "method", "more than %d refinement criteria", MAX_FLOW_CRITERIA);
    return;
  }
  deck_default(deck, block, "max_level", "%d", domain->max_level + 1);
  FlowCriterion *criterion = &criteria->flow.items[criteria->flow.count++];
  *criterion = (FlowCriterion){.measure = measure, .variable = variable, .primitive = primitive};
  criterion->refine_above = deck_real(deck, block, "refine_tol");
  criterion->derefine_below = deck_real(deck, block, "derefine_tol");
  criterion->max_level = (int)deck_int(deck, block, "max_level");
}

static bool has_block(const Deck *deck, const char *name) {
  const char *block = NULL;
  for (int i = 0; (block = deck_block(deck, name, i)); i++)
    if (strcasecmp(block, name) == 0) return true;
  return false;
}

typedef struct {
  char text[48];
} BlockName;

static BlockName numbered_name(int number) {
  BlockName name;
  snprintf(name.text, sizeof name.text, NUMBERED "%d", number);
  return name;
}

static bool is_numbered_below(const char *block, int count) {
  for (int number = 0; number < count; number++)
    if (strcasecmp(block, numbered_name(number).text) == 0) return true;
  return false;
}

/* Parthenon reads the blocks numbered from 0 up to the first gap. */
static void read_numbered(Deck *deck, const Domain *domain, int nvar, Criteria *criteria) {
  int count = 0;
  for (; count <= 4 * MAX_FLOW_CRITERIA && has_block(deck, numbered_name(count).text); count++)
    read_derivative(deck, numbered_name(count).text, domain, nvar, criteria);
  const char *block = NULL;
  for (int i = 0; (block = deck_block(deck, NUMBERED, i)); i++)
    if (!is_numbered_below(block, count))
      deck_warn(deck, block, "method", "there is no <%s>, and criteria past it are not read",
                numbered_name(count).text);
}

bool criteria_want_replay(Deck *deck) {
  return deck_has(deck, BLOCK, "type") && deck_choice(deck, BLOCK, "type") == TYPE_REPLAY;
}

Criteria criteria_read(Deck *deck, const Domain *domain, int nvar) {
  Criteria criteria = {0};
  if (domain->refinement != REFINEMENT_ADAPTIVE) return criteria;
  const CriterionType type = deck_choice(deck, BLOCK, "type");
  if (type == TYPE_REPLAY) {
    const char *other = deck_block(deck, NUMBERED, 0);
    if (other) deck_warn(deck, other, NULL, "has no effect in a replay");
    return criteria;
  }
  if (type == TYPE_PRESSURE || type == TYPE_SHEAR)
    read_gradient(deck, domain, &criteria, type == TYPE_PRESSURE);
  if (type == TYPE_DENSITY) read_density(deck, &criteria);
  if (type == TYPE_SPHERE) criteria.sphere = read_sphere(deck, domain);
  read_numbered(deck, domain, nvar, &criteria);
  return criteria;
}

bool criteria_read_corners(const Criteria *criteria) {
  for (int i = 0; i < criteria->flow.count; i++)
    if (criteria->flow.items[i].measure != MEASURE_DENSITY) return true;
  return false;
}

Vote criteria_scripted_vote(const Criteria *criteria, const Mesh *mesh, int gid, int64_t cycle) {
  if (criteria->replay.count > 0) return replay_vote(&criteria->replay, mesh, gid);
  const Sphere *sphere = &criteria->sphere;
  if (sphere->radii) {
    const double radius = sphere_radius(sphere, cycle);
    if (domain_block_within(mesh->domain, mesh_location(mesh, gid), sphere->center, radius))
      return VOTE_REFINE;
  }
  return criteria->abstains ? VOTE_KEEP : VOTE_DEREFINE;
}
