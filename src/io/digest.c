#include "io/digest.h"

#include "io/checksum.h"

#include <string.h>

const char *const digest_sum_names[HISTORY_SUMS] = {"mass",  "1-mom", "2-mom",
                                                    "3-mom", "KE",    "tot-E"};

void digest_sums(Grid *grid, double sums[HISTORY_SUMS]) {
  const Field *field = &grid->field;
  const size_t count = (size_t)field->count * HISTORY_SUMS;
  double *partial = NEW(double, count);
  const CellPass pass = hydro_pass(field, &field->list);
  cells_sum(&pass, grid->results.data);
  device_download(field->device, partial, grid->results.data, count * sizeof(double));
  device_sync(field->device);

  /* The extra bits keep the order of ranks out of all but the last place. */
  long double totals[HISTORY_SUMS] = {0};
  for (int b = 0; b < field->count; b++) {
    double volume = 1;
    for (int d = 0; d < 3; d++)
      volume *= domain_cell_width(grid->setup.domain, field->blocks[b].level, d);
    for (int s = 0; s < HISTORY_SUMS; s++) totals[s] += volume * partial[b * HISTORY_SUMS + s];
  }
  free(partial);
  MPI_Allreduce(MPI_IN_PLACE, totals, HISTORY_SUMS, MPI_LONG_DOUBLE, MPI_SUM,
                grid->setup.comm->mpi);
  for (int s = 0; s < HISTORY_SUMS; s++) sums[s] = (double)totals[s];
}

uint64_t digest_hash(Grid *grid) {
  const uint64_t golden = 0x9e3779b97f4a7c15U;
  Field *field = &grid->field;
  const size_t count =
      (size_t)layout_interior_cells(&field->shape.fine) * (size_t)field->shape.fine.nvar;
  double *values = NEW(double, count);
  uint64_t hash = 0;
  for (int b = 0; b < field->count; b++) {
    field_read(field, b, false, values);
    uint64_t place = scramble(grid->mesh.keys[grid->first + b]);
    for (size_t i = 0; i < count; i++, place += golden) {
      uint64_t bits = 0;
      memcpy(&bits, &values[i], sizeof bits);
      hash += scramble(bits ^ scramble(place));
    }
    perf_progress(grid->setup.comm->perf);
  }
  free(values);
  MPI_Allreduce(MPI_IN_PLACE, &hash, 1, MPI_UINT64_T, MPI_SUM, grid->setup.comm->mpi);
  return hash;
}
