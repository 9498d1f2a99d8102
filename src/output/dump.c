#include "output/dump.h"

int dump_cells(const Dump *dump, int direction) {
  const Layout *layout = &dump->state->field->shape.fine;
  return layout->cells[direction] + (dump->format.ghosts ? 2 * layout->ghosts[direction] : 0);
}

void dump_read_block(const Dump *dump, FieldKind field, int block, double *values) {
  const Physics *physics = dump->state->physics;
  const int cells = dump_cells(dump, 0) * dump_cells(dump, 1) * dump_cells(dump, 2);
  field_read(dump->state->field, block, dump->format.ghosts, values);
  if (field == FIELD_DERIVED) physics->package->derive(physics, cells, values);
}
