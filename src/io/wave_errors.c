#include "io/wave_errors.h"

#include "base/file.h"

#define PATH "linearwave-errors.dat"

typedef struct {
  double l1[GAS_VARS], largest[GAS_VARS];
} Errors;

static Errors measure(Grid *grid, const Problem *problem) {
  const Domain *domain = grid->setup.domain;
  const Layout *layout = &grid->field.shape.fine;
  const size_t cells = (size_t)layout_interior_cells(layout);
  double *now = NEW(double, cells *(size_t)layout->nvar), *initial = NEW(double, cells *GAS_VARS);
  Errors errors = {{0}, {0}};
  for (int b = 0; b < grid->field.count; b++) {
    const BlockGeometry geometry =
        domain_block_geometry(domain, mesh_location(&grid->mesh, grid->first + b));
    double share = 1; /* of the domain's volume, in one cell */
    for (int d = 0; d < 3; d++) share *= geometry.width[d] / (domain->max[d] - domain->min[d]);
    problem_fill(problem, &geometry, 0, initial);
    field_read(&grid->field, b, false, now);
    for (size_t v = 0; v < GAS_VARS; v++)
      for (size_t n = v * cells; n < (v + 1) * cells; n++) {
        const double difference = fabs(now[n] - initial[n]);
        errors.l1[v] += share * difference;
        errors.largest[v] = fmax(errors.largest[v], difference);
      }
    perf_progress(grid->setup.comm->perf);
  }
  free(now);
  free(initial);
  MPI_Allreduce(MPI_IN_PLACE, errors.l1, GAS_VARS, MPI_DOUBLE, MPI_SUM, grid->setup.comm->mpi);
  MPI_Allreduce(MPI_IN_PLACE, errors.largest, GAS_VARS, MPI_DOUBLE, MPI_MAX, grid->setup.comm->mpi);
  return errors;
}

static void print_row(FILE *file, const Domain *domain, int64_t cycle, const Errors *errors) {
  double squares = 0, peakiness = 0;
  for (int v = 0; v < GAS_VARS; v++) {
    squares += errors->l1[v] * errors->l1[v];
    peakiness = fmax(peakiness, errors->largest[v] / errors->l1[v]);
  }
  for (int d = 0; d < 3; d++)
    fprintf(file, "%lld  ", (long long)domain->root_blocks[d] * domain->block_cells[d]);
  fprintf(file, "%lld  %e", (long long)cycle, sqrt(squares));
  for (int v = 0; v < GAS_VARS; v++) fprintf(file, "  %e", errors->l1[v]);
  fprintf(file, "  %e", peakiness);
  for (int v = 0; v < GAS_VARS; v++) fprintf(file, "  %e", errors->largest[v]);
  fputc('\n', file);
}

void wave_errors_append(Grid *grid, const Problem *problem, int64_t cycle, Error *error) {
  const Errors errors = measure(grid, problem);
  GrowingFile file;
  if (grid->setup.comm->rank != 0 || growing_file_open(&file, PATH, error) != STATUS_OK) return;
  if (file.was_empty)
    fputs("# Nx1  Nx2  Nx3  Ncycle  RMS-L1-Error  d_L1  M1_L1  M2_L1  M3_L1  E_L1   "
          "Largest-Max/L1  d_max  M1_max  M2_max  M3_max  E_max \n",
          file.stream);
  print_row(file.stream, grid->setup.domain, cycle, &errors);
  growing_file_close(&file, error);
}
