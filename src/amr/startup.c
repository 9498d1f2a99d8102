#include "amr/startup.h"

#include "amr/rebuild.h"
#include "amr/survey.h"
#include "mesh/tiles.h"

static void generate(Grid *grid) {
  Perf *perf = grid->setup.comm->perf;
  Field *field = &grid->field;
  const Layout *layout = &field->shape.fine;
  perf_pin(perf, SETUP_PROBLEM);
  double *interior = NEW(double, (size_t)layout_interior_cells(layout) * (size_t)layout->nvar);
  for (int b = 0; b < field->count; b++) {
    const BlockGeometry geometry = tiles_twin_geometry(
        grid->setup.domain, mesh_location(&grid->mesh, placement_gid(&grid->placement, b)));
    physics_fill(grid->setup.physics, &geometry, interior);
    field_write(field, b, false, interior);
    perf_progress(perf);
  }
  free(interior);
  grid_apply_floors(grid, &field->all);
  perf_pin(perf, SETUP_MESH);
  grid_fill_ghosts(grid, HALO_RENEW, SETUP_MESH);
}

Status startup_settle(Grid *grid, int64_t cycle, bool *changed, Error *error) {
  const Domain *domain = grid->setup.domain;
  const int most_passes = startup_most_passes(domain);
  *changed = true;
  for (int pass = 0; pass < most_passes; pass++) {
    generate(grid);
    if (domain->refinement != REFINEMENT_ADAPTIVE) return STATUS_OK;
    const int blocks = grid->mesh.count;
    Verdict verdict = {0};
    survey_and_tag(grid, cycle);
    TRY(survey_agree(grid, cycle, &verdict, error));
    *changed = false;
    if (verdict.flagged) TRY(grid_rebuild(grid, changed, error));
    if (grid->mesh.count == blocks) return STATUS_OK;
  }
  generate(grid);
  if (grid->setup.comm->rank == 0)
    fprintf(stderr,
            "stoa: warning: start-up refinement did not settle in %d passes; going on with %d "
            "blocks (a larger parthenon/mesh/derefine_count lets it settle)\n",
            most_passes, grid->mesh.count);
  return STATUS_OK;
}
