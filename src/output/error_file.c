#include "output/error_file.h"

#include "base/file.h"
#include "mesh/tiles.h"

#include <math.h>

enum { MOST_VARIABLES = 8 };

typedef struct {
  int count;
  double l1[MOST_VARIABLES], largest[MOST_VARIABLES];
} Errors;

static Errors measure(const State *state) {
  const Domain *domain = state->mesh->domain;
  const Layout *layout = &state->field->shape.fine;
  const size_t cells = (size_t)layout_interior_cells(layout);
  double *now = NEW(double, cells *(size_t)layout->nvar),
         *initial = NEW(double, cells *(size_t)layout->nvar);
  Errors errors = {.count = state->physics->error_file.variables};
  for (int b = 0; b < state->field->count; b++) {
    const BlockGeometry geometry = tiles_twin_geometry(domain, state_location(state, b));
    double share = 1; /* of the domain's volume, in one cell */
    for (int d = 0; d < 3; d++) share *= geometry.width[d] / (domain->max[d] - domain->min[d]);
    physics_fill(state->physics, &geometry, initial);
    field_read(state->field, b, false, now);
    for (size_t v = 0; v < (size_t)errors.count; v++)
      for (size_t n = v * cells; n < (v + 1) * cells; n++) {
        const double difference = fabs(now[n] - initial[n]);
        errors.l1[v] += share * difference;
        errors.largest[v] = fmax(errors.largest[v], difference);
      }
    perf_progress(state->world.perf);
  }
  free(now);
  free(initial);
  COLLECTIVE(state->world.perf, MPI_Allreduce(MPI_IN_PLACE, errors.l1, errors.count, MPI_DOUBLE,
                                              MPI_SUM, state->world.mpi));
  COLLECTIVE(state->world.perf, MPI_Allreduce(MPI_IN_PLACE, errors.largest, errors.count,
                                              MPI_DOUBLE, MPI_MAX, state->world.mpi));
  return errors;
}

static void print_row(FILE *file, const Domain *domain, int64_t cycle, const Errors *errors) {
  double squares = 0, peakiness = 0;
  for (int v = 0; v < errors->count; v++) {
    squares += errors->l1[v] * errors->l1[v];
    peakiness = fmax(peakiness, errors->largest[v] / errors->l1[v]);
  }
  for (int d = 0; d < 3; d++)
    fprintf(file, "%lld  ", (long long)domain->root_blocks[d] * domain->block_cells[d]);
  fprintf(file, "%lld  %e", (long long)cycle, sqrt(squares));
  for (int v = 0; v < errors->count; v++) fprintf(file, "  %e", errors->l1[v]);
  fprintf(file, "  %e", peakiness);
  for (int v = 0; v < errors->count; v++) fprintf(file, "  %e", errors->largest[v]);
  fputc('\n', file);
}

void error_file_append(const State *state, int64_t cycle, Error *error) {
  const Errors errors = measure(state);
  const ErrorFile *wanted = &state->physics->error_file;
  GrowingFile file;
  if (state->world.rank != 0 || growing_file_open(&file, wanted->path, error) != STATUS_OK) return;
  if (file.length == 0) fputs(wanted->header, file.stream);
  print_row(file.stream, state->mesh->domain, cycle, &errors);
  growing_file_close(&file, error);
}
