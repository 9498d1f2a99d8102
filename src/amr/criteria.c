#include "amr/criteria.h"

#include "mesh/scripted.h"
#include "physics/packages.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define BLOCK "refinement"
#define NUMBERED "parthenon/refinement"

const Key criteria_keys[] = {
    {BLOCK, "type", KEY_WORD, "unset", "unset sphere replay moving " PACKAGE_CRITERIA " | user",
     "The refinement criterion. `moving` follows a feature that wanders by script."},
    {BLOCK, "center", KEY_REALS, "0, 0, 0", NULL,
     "The centre of the sphere, and of `stoa/load`'s."},
    {BLOCK, "radii", KEY_REALS, NULL, "[0, inf)",
     "The sphere's radii, in turn. Blocks that come within one are refined."},
    {BLOCK, "cycles_per_radius", KEY_INT, "1", "[1, inf)", "How long each radius lasts."},
    {BLOCK, "files", KEY_TEXT, NULL, NULL, "A glob of the Parthenon outputs to replay."},
    {BLOCK, "cycles_per_mesh", KEY_INT, "1", "[1, inf)", "Steps taken on each mesh of a replay."},
    {BLOCK, "repeat", KEY_BOOL, "false", NULL,
     "Whether a replay goes back to its first mesh, or stays on its last."},
    {NUMBERED "*", "method", KEY_WORD, NULL, "derivative_order_1 derivative_order_2 | magnitude",
     "A criterion on the relative first or second difference of a field."},
    {NUMBERED "*", "field", KEY_TEXT, NULL, NULL,
     "`cons` or `prim`; for burgers, `U`; for mimic, `mimic`."},
    {NUMBERED "*", "vector_i", KEY_INT, "0", "[0, 2147483647]", "The field's component, from 0."},
    {NUMBERED "*", "tensor_ij", KEY_REFUSED, NULL, NULL, "A component of a tensor field."},
    {NUMBERED "*", "tensor_ijk", KEY_REFUSED, NULL, NULL, "A component of a tensor field."},
    {NUMBERED "*", "refine_tol", KEY_REAL, "0.5", NULL, "Refine above this."},
    {NUMBERED "*", "derefine_tol", KEY_REAL, "0.05", NULL, "Derefine below this."},
    {NUMBERED "*", "max_level", KEY_INT, "(numlevel)", "[0, 2147483647]",
     "The finest level that this criterion refines to."},
    {0}};

void criteria_read_center(Deck *deck, const Domain *domain, double center[3]) {
  int count = 0;
  const double *given = deck_reals(deck, BLOCK, "center", &count);
  if (count < domain->ndim || count > 3)
    deck_reject(deck, BLOCK, "center", "needs a coordinate for each of the %d directions",
                domain->ndim);
  for (int d = 0; d < count && d < 3; d++) center[d] = given[d];
}

static Sphere read_sphere(Deck *deck, const Domain *domain) {
  Sphere sphere = {.cycles_per_radius = deck_int(deck, BLOCK, "cycles_per_radius")};
  criteria_read_center(deck, domain, sphere.center);
  sphere.radii = deck_reals(deck, BLOCK, "radii", &sphere.radius_count);
  return sphere;
}

static void read_derivative(Deck *deck, const char *block, const Domain *domain,
                            const Physics *physics, Criteria *criteria) {
  const Measure measure = deck_choice(deck, block, "method") == 0 ? MEASURE_FIRST_DIFFERENCE
                                                                  : MEASURE_SECOND_DIFFERENCE;
  const char *field = deck_text(deck, block, "field");
  const char *const *names = physics->package->field_names;
  const bool primitive = strcasecmp(field, names[FIELD_DERIVED]) == 0;
  if (!primitive && strcasecmp(field, names[FIELD_STATE]) != 0) {
    deck_disregard(deck, block, "field", "the fields are %s and %s; this criterion always keeps",
                   names[0], names[1]);
    criteria->flow.abstains = true;
    return;
  }
  if (primitive && physics->derived_components != physics->nvar)
    deck_reject(deck, block, "field", "has no ghosts to refine by; use %s", names[FIELD_STATE]);
  const int variable = (int)deck_int(deck, block, "vector_i");
  if (variable >= physics->nvar)
    deck_reject(deck, block, "vector_i", "the components are 0 to %d", physics->nvar - 1);
  if (criteria->flow.count == MOST_FLOW_CRITERIA) {
    deck_reject(deck, block, "method", "more than %d refinement criteria", MOST_FLOW_CRITERIA);
    return;
  }
  deck_default(deck, block, "max_level", "%d", domain->max_level + 1);
  FlowCriterion *criterion = &criteria->flow.items[criteria->flow.count++];
  *criterion = (FlowCriterion){.measure = measure, .variable = variable, .primitive = primitive};
  criterion->refine_above = deck_real(deck, block, "refine_tol");
  criterion->derefine_below = deck_real(deck, block, "derefine_tol");
  criterion->max_level = (int)deck_int(deck, block, "max_level");
}

/* Parthenon reads the blocks numbered from 0 up to the first gap. */
static void read_numbered(Deck *deck, const Domain *domain, const Physics *physics,
                          Criteria *criteria) {
  char names[4 * MOST_FLOW_CRITERIA + 2][48]; /* those that are read, then the one that is not */
  const char *block = NULL;
  int count = 0;
  for (;; count++) {
    snprintf(names[count], sizeof *names, NUMBERED "%d", count);
    if (!deck_has_block(deck, names[count]) || count > 4 * MOST_FLOW_CRITERIA) break;
    read_derivative(deck, names[count], domain, physics, criteria);
  }
  for (int i = 0; (block = deck_block(deck, NUMBERED, i)); i++) {
    bool read = false;
    for (int number = 0; number < count; number++) read |= strcasecmp(block, names[number]) == 0;
    if (!read)
      deck_warn(deck, block, "method", "there is no <%s>, and criteria past it are not read",
                names[count]);
  }
}

static bool is_type(Deck *deck, const char *type) {
  return strcmp(deck_text(deck, BLOCK, "type"), type) == 0;
}

bool criteria_want_replay(Deck *deck) {
  return deck_has(deck, BLOCK, "type") && is_type(deck, "replay");
}

Criteria criteria_read(Deck *deck, const Domain *domain, const Physics *physics) {
  Criteria criteria = {0};
  if (domain->refinement != REFINEMENT_ADAPTIVE) return criteria;
  if (is_type(deck, "replay")) {
    const char *other = deck_block(deck, NUMBERED, 0);
    if (other) deck_warn(deck, other, NULL, "has no effect in a replay");
    return criteria;
  }
  if (is_type(deck, "sphere"))
    criteria.sphere = read_sphere(deck, domain);
  else if (is_type(deck, "moving"))
    criteria.moving = true;
  else if (!is_type(deck, "unset") && physics->package->read_criterion)
    physics->package->read_criterion(deck, domain, &criteria.flow);
  else if (!is_type(deck, "unset"))
    deck_reject(deck, BLOCK, "type", "not for %s; use <" NUMBERED "0>", physics->package->name);
  read_numbered(deck, domain, physics, &criteria);
  return criteria;
}

Vote criteria_scripted_vote(const Criteria *criteria, const Mesh *mesh, int gid, int64_t cycle) {
  if (criteria->replay.series) return replay_vote(&criteria->replay, mesh, gid);
  const Sphere *sphere = &criteria->sphere;
  if (sphere->radii) {
    const double radius = sphere_radius(sphere, cycle);
    if (sphere_reaches(mesh->domain, mesh_location(mesh, gid), sphere->center, radius))
      return VOTE_REFINE;
  }
  if (criteria->moving && moving_spot_reaches(mesh->domain, mesh_location(mesh, gid), cycle))
    return VOTE_REFINE;
  return criteria->flow.abstains ? VOTE_KEEP : VOTE_DEREFINE;
}

Vote criteria_count_vote(const Domain *domain, int level, Vote vote, int *derefine_count) {
  if (vote != VOTE_DEREFINE || level == 0) {
    *derefine_count = 0;
    return vote == VOTE_REFINE && level < domain->max_level ? VOTE_REFINE : VOTE_KEEP;
  }
  if (*derefine_count < INT32_MAX) ++*derefine_count;
  return *derefine_count >= domain->derefine_count ? VOTE_DEREFINE : VOTE_KEEP;
}
