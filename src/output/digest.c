#include "output/digest.h"

#include "output/checksum.h"

#include <string.h>

void digest_sums(const State *state, double sums[MOST_SUMS]) {
  const Field *field = state->field;
  const size_t count = (size_t)field->count * MOST_SUMS;
  double *partial = NEW(double, count);
  const Physics *physics = state->physics;
  physics->kernels.sums(field_pass(field, &field->all), physics->constants, state->results);
  device_download(field->device, partial, state->results, count * sizeof(double));
  device_sync(field->device);

  /* The extra bits keep the order of ranks out of all but the last place. */
  long double totals[MOST_SUMS] = {0};
  for (int b = 0; b < field->count; b++) {
    double volume = 1;
    for (int d = 0; d < 3; d++)
      volume *= domain_cell_width(state->mesh->domain, field->blocks[b].level, d);
    for (int s = 0; physics->package->sum_names[s]; s++)
      totals[s] += volume * partial[b * MOST_SUMS + s];
  }
  free(partial);
  MPI_Allreduce(MPI_IN_PLACE, totals, MOST_SUMS, MPI_LONG_DOUBLE, MPI_SUM, state->world.mpi);
  for (int s = 0; s < MOST_SUMS; s++) sums[s] = (double)totals[s];
}

uint64_t digest_hash(const State *state) {
  const uint64_t golden = 0x9e3779b97f4a7c15U;
  Field *field = state->field;
  const size_t count =
      (size_t)layout_interior_cells(&field->shape.fine) * (size_t)field->shape.fine.nvar;
  double *values = NEW(double, count);
  uint64_t hash = 0;
  for (int b = 0; b < field->count; b++) {
    field_read(field, b, false, values);
    uint64_t place = scramble(state->mesh->keys[placement_gid(&state->placement, b)]);
    for (size_t i = 0; i < count; i++, place += golden) {
      uint64_t bits = 0;
      memcpy(&bits, &values[i], sizeof bits);
      hash += scramble(bits ^ scramble(place));
    }
    perf_progress(state->world.perf);
  }
  free(values);
  MPI_Allreduce(MPI_IN_PLACE, &hash, 1, MPI_UINT64_T, MPI_SUM, state->world.mpi);
  return hash;
}
