#include "field/shape.h"

#include "device/prefetch.h"

enum { PAGE = 512 }; /* doubles */

static ptrdiff_t whole_lines(ptrdiff_t doubles) { return (doubles + LINE - 1) / LINE * LINE; }

static Layout make_layout(const Domain *domain, int nvar, int divisor, int ghosts) {
  Layout layout = {.ndim = domain->ndim, .nvar = nvar};
  int stride = 1;
  for (int d = 0; d < 3; d++) {
    layout.cells[d] = d < domain->ndim ? domain->block_cells[d] / divisor : 1;
    layout.ghosts[d] = d < domain->ndim ? ghosts : 0;
    layout.stride[d] = stride;
    stride *= layout.cells[d] + 2 * layout.ghosts[d];
  }
  layout.var_stride = (int)whole_lines(stride);
  /* Variables a whole number of pages apart would compete for the same cache sets. */
  if (layout.var_stride % PAGE == 0) layout.var_stride += LINE;
  return layout;
}

BlockShape block_shape(const Domain *domain, int nvar, int registers, int scratch_vars) {
  BlockShape shape = {.fine = make_layout(domain, nvar, 1, domain->nghost),
                      /* Prolongation fills nghost / 2 coarse layers, and reads one more. */
                      .coarse = make_layout(domain, nvar, 2, domain->nghost / 2 + 1),
                      .registers = registers};
  for (int d = 0; d < 3; d++) shape.root_width[d] = domain_cell_width(domain, 0, d);
  shape.register_stride = (ptrdiff_t)nvar * shape.fine.var_stride;
  shape.lead = whole_lines(layout_ghosts_before(&shape.fine)); /* aligns the interior rows */
  ptrdiff_t end =
      shape.lead - layout_ghosts_before(&shape.fine) + registers * shape.register_stride;
  shape.coarse_offset = end + layout_ghosts_before(&shape.coarse) - shape.lead;
  shape.scratch_offset = registers * shape.register_stride;
  const int coarse = domain->max_level > 0 ? nvar * shape.coarse.var_stride : 0;
  const int scratch = scratch_vars > 0 ? scratch_vars * shape.fine.var_stride + LINE : 0;
  end += coarse > scratch ? coarse : scratch;
  shape.bytes = (size_t)whole_lines(end) * sizeof(double);
  return shape;
}
