#include "physics/burgers/burgers.h"

#include "physics/burgers/constants.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define BLOCK "burgers"

const Key burgers_keys[] = {
    {BLOCK, "cfl", KEY_REAL, "0.8", "(0, inf)",
     "The Courant number, on the sum of the speeds along the axes."},
    {BLOCK, "recon", KEY_WORD, "weno5", "weno5 linear",
     "The reconstruction, which needs 4 layers of ghosts, or 2."},
    {BLOCK, "num_scalars", KEY_INT, "1", "[1, 1000]", "The number of passive scalars."},
    {BLOCK, "kx_fact", KEY_IGNORED, NULL, NULL, "Without effect in VIBE too."},
    {BLOCK, "ky_fact", KEY_IGNORED, NULL, NULL, "Without effect in VIBE too."},
    {BLOCK, "kz_fact", KEY_IGNORED, NULL, NULL, "Without effect in VIBE too."},
    {0}};

static bool is_not_deref_count(const DeckEntry *entry, void *context) {
  (void)context;
  return !entry->name || strcasecmp(entry->name, "deref_count") != 0;
}

void burgers_adapt(Deck *deck) {
  if (deck_has_block(deck, BLOCK)) deck_filter(deck, is_not_deref_count, NULL);
}

static void read_scheme(Deck *deck, const Domain *domain, Physics *physics) {
  const bool linear = strcmp(deck_text(deck, BLOCK, "recon"), "linear") == 0;
  physics->scheme.reconstruction = linear ? RECONSTRUCT_CENTRAL : RECONSTRUCT_WENO5;
  physics_require_ghosts(deck, domain, BLOCK, "recon", linear ? 2 : 4);
  physics->cfl = deck_real(deck, BLOCK, "cfl");
  if (deck_has(deck, "parthenon/time", "cfl"))
    deck_warn(deck, "parthenon/time", "cfl", "has no effect: the key is burgers/cfl");
  deck_default(deck, "parthenon/time", "integrator", "rk2");
  if (strcmp(deck_text(deck, "parthenon/time", "integrator"), "vl2") == 0)
    deck_reject(deck, "parthenon/time", "integrator",
                "not for burgers, as VIBE's vl2 advances by 1.5 steps; use rk1, rk2 or rk3");
}

static void read_burgers(Deck *deck, const Domain *domain, Physics *physics) {
  read_scheme(deck, domain, physics);
  BurgersConstants *constants = physics->constants = NEW(BurgersConstants, 1);
  double volume = 1;
  for (int d = 0; d < 3; d++) {
    volume *= domain->max[d] - domain->min[d];
    constants->root_cells[d] = (int64_t)domain->root_blocks[d] * domain->block_cells[d];
    if (d < domain->ndim)
      constants->aspect[d] = domain_cell_width(domain, 0, 0) / domain_cell_width(domain, 0, d);
  }
  constants->inverse_volume = 1 / (volume + 1e-20);
  const int scalars = (int)deck_int(deck, BLOCK, "num_scalars");
  physics->kernels = burgers_kernels();
  physics->nvar = VELOCITIES + scalars;
  physics->derived_components = 1;
  physics->parameters[0] = (Parameter){"burgers_package/cfl", physics->cfl, false};
  physics->parameters[1] = (Parameter){"burgers_package/num_scalars", scalars, true};
  physics->parameters[2] = (Parameter){"burgers_package/mesh_volume", volume, false};
}

static double bell(double s, double t) { return exp(-30 * s * s) * exp(-30 * t * t); }

static void first_state(const Physics *physics, const Point *point, double *cell,
                        ptrdiff_t stride) {
  const double x = point->x[0], y = point->x[1], z = point->x[2];
  cell[0] = (tanh(-20 * x) * cos(M_PI * x) + 1) * bell(y, z);
  cell[stride] = (sin(M_PI * y) + 0.2) * bell(x, z);
  cell[2 * stride] = (tanh(-20 * z) * cos(M_PI * z) + 0.5) * bell(x, y);
  const bool in_slab = fabs(x) < 0.025 && fabs(y) < 0.15 && fabs(z) < 0.025;
  for (int v = VELOCITIES; v < physics->nvar; v++) cell[v * stride] = in_slab ? 11 : 1;
}

static char *component_name(FieldKind field, int component) {
  return field == FIELD_STATE ? alloc_format("U_%d", component) : alloc_format("derived");
}

static void derive(const Physics *physics, ptrdiff_t cells, double *values) {
  (void)physics;
  for (double *u = values; u < values + cells; u++)
    *u = 0.5 * u[3 * cells] * (u[0] * u[0] + u[cells] * u[cells] + u[2 * cells] * u[2 * cells]);
}

static const char *diagnose(const Physics *physics, const double *u, char **values) {
  int v = 0;
  while (v < physics->nvar - 1 && isfinite(u[v])) v++;
  *values = alloc_format("U_%d = %g; try a lower burgers/cfl", v, u[v]);
  return "NaN or infinite value";
}

const Package burgers_package = {.name = "burgers",
                                 .block = BLOCK,
                                 .count_key = "num_scalars",
                                 .field_names = {"U", "derived"},
                                 .sum_names = {"MS Mass 0", "MS Mass 1", "MS Mass 2", "MS Mass 3",
                                               "MS Mass 4", "MS Mass 5", "MS Mass 6", "MS Mass 7"},
                                 .freezes_ghosts = true,
                                 .read = read_burgers,
                                 .first_state = first_state,
                                 .component_name = component_name,
                                 .derive = derive,
                                 .diagnose = diagnose};
