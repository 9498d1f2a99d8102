#include "output/frozen.h"

#include "bvals/link.h"
#include "output/checksum.h"

#include <string.h>

static size_t block_values(const Layout *layout) {
  return (size_t)layout->nvar * (size_t)layout_all_cells(layout);
}

void frozen_read(const State *state, int block, double *values) {
  const Layout *layout = &state->field->shape.fine;
  double *all = NEW(double, block_values(layout));
  field_read(state->field, block, true, all);
  memset(values, 0, block_values(layout) * sizeof *values);
  Neighbor neighbors[MAX_NEIGHBORS];
  const int count = mesh_neighbors(state->mesh, placement_gid(&state->placement, block), neighbors);
  for (const Neighbor *neighbor = neighbors; neighbor < neighbors + count; neighbor++) {
    if (neighbor->level_step >= 0) continue;
    const Region box = coarse_facing_box(&state->field->shape, neighbor, true);
    for (ptrdiff_t v = 0; v < layout->nvar; v++)
      for (int k = box.at[2]; k < box.at[2] + box.size[2]; k++)
        for (int j = box.at[1]; j < box.at[1] + box.size[1]; j++) {
          const ptrdiff_t row =
              v * layout_all_cells(layout) + padded_offset(layout, box.at[0], j, k);
          memcpy(values + row, all + row, (size_t)box.size[0] * sizeof *values);
        }
  }
  free(all);
}

uint64_t frozen_checksum(const State *state) {
  const size_t count = block_values(&state->field->shape.fine);
  double *values = NEW(double, count);
  uint64_t sum = 0;
  for (int b = 0; b < state->field->count; b++) {
    frozen_read(state, b, values);
    sum += checksum_words((uint64_t)placement_gid(&state->placement, b), values, count);
    perf_progress(state->world.perf);
  }
  free(values);
  COLLECTIVE(state->world.perf,
             MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, state->world.mpi));
  return sum;
}
