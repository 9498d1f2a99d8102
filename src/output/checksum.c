#include "output/checksum.h"

#include "base/scramble.h"

#include <string.h>

uint64_t checksum_words(uint64_t sum, const void *words, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint64_t word = 0;
    memcpy(&word, (const char *)words + i * sizeof word, sizeof word);
    sum = scramble(sum ^ word) + 1;
  }
  return sum;
}

uint64_t checksum_text(uint64_t sum, const char *text) {
  do sum = checksum_words(sum, &(uint64_t){(unsigned char)*text}, 1);
  while (*text++);
  return sum;
}

uint64_t checksum_blocks(const State *state, const DumpFormat *format) {
  const bool has_cells = format->fields[FIELD_STATE] || format->fields[FIELD_DERIVED];
  const Layout *layout = &state->field->shape.fine;
  const size_t count = has_cells ? (size_t)layout_interior_cells(layout) * (size_t)layout->nvar : 0;
  double *cells = NEW(double, count);
  uint64_t sum = 0;
  for (int b = 0; b < state->field->count; b++) {
    if (count > 0) field_read(state->field, b, false, cells);
    for (size_t i = 0; i < count && format->single_precision; i++) cells[i] = (float)cells[i];
    const Location at = state_location(state, b);
    const int64_t head[] = {at.level, at.index[0], at.index[1], at.index[2],
                            state->amr[b].derefine_count};
    sum += checksum_words(checksum_words(0, head, COUNT_OF(head)), cells, count);
    perf_progress(state->world.perf);
  }
  free(cells);
  COLLECTIVE(state->world.perf,
             MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, state->world.mpi));
  return sum;
}

uint64_t checksum_state(const State *state) {
  const uint64_t golden = 0x9e3779b97f4a7c15U;
  Field *field = state->field;
  const size_t count =
      (size_t)layout_interior_cells(&field->shape.fine) * (size_t)field->shape.fine.nvar;
  double *values = NEW(double, count);
  uint64_t hash = 0;
  for (int b = 0; b < field->count; b++) {
    field_read(field, b, false, values);
    uint64_t place = scramble(mesh_leaf(state->mesh, placement_gid(&state->placement, b)));
    for (size_t i = 0; i < count; i++, place += golden) {
      uint64_t bits = 0;
      memcpy(&bits, &values[i], sizeof bits);
      hash += scramble(bits ^ scramble(place));
    }
    perf_progress(state->world.perf);
  }
  free(values);
  COLLECTIVE(state->world.perf,
             MPI_Allreduce(MPI_IN_PLACE, &hash, 1, MPI_UINT64_T, MPI_SUM, state->world.mpi));
  return hash;
}
