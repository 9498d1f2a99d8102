#include "field/shape.h"

#include "base/alloc.h"
#include "device/prefetch.h"

enum { PAGE = 512 }; /* doubles */

static ptrdiff_t whole_lines(ptrdiff_t doubles) { return (doubles + LINE - 1) / LINE * LINE; }

/* Variables a whole number of pages apart would compete for the same cache sets. */
static int variable_stride(int cells) {
  const int stride = (int)whole_lines(cells);
  return stride % PAGE == 0 ? stride + LINE : stride;
}

static Layout fine_layout(const Domain *domain, int nvar) {
  Layout layout = {.ndim = domain->ndim, .nvar = nvar};
  for (int d = 0, stride = 1; d < 3; stride *= layout.cells[d++]) {
    layout.cells[d] = d < domain->ndim ? domain->block_cells[d] : 1;
    layout.ghosts[d] = d < domain->ndim ? domain->nghost : 0;
    layout.stride[d] = stride;
  }
  layout.var_stride = variable_stride(layout_all_cells(&layout));
  return layout;
}

/* The sectors with whole rows come first, where they are aligned as the interior's rows are. */
static Beside place_sectors(const Layout *layout) {
  static const int sides[3] = {0, -1, 1};
  Beside own;
  for (int n = 0, start = 0; n < SECTORS; n++) {
    const int index = INTERIOR + sides[n / 9] + 3 * sides[n / 3 % 3] + 9 * sides[n % 3];
    const Region region = layout_sector(layout, index);
    Sector sector = {0, region.size[0], region.size[0] * region.size[1]};
    sector.origin = start - sector_offset(&sector, region.at[0], region.at[1], region.at[2]);
    own.sectors[index] = sector;
    start += region_cells(region);
  }
  return own;
}

static CoarseLayout coarse_layout(const Layout *fine) {
  CoarseLayout coarse = {.cells = {1, 1, 1}};
  int whole[3] = {1, 1, 1};
  for (int d = 0; d < fine->ndim; d++) {
    coarse.cells[d] = fine->cells[d] / 2;
    coarse.ghosts[d] = fine->ghosts[d] / 2 + 1; /* prolongation reads one more than it fills */
    whole[d] = coarse.cells[d] + 2 * coarse.ghosts[d];
  }
  coarse.y_stride = whole[0];
  coarse.z_stride = whole[0] * whole[1];
  coarse.var_stride = variable_stride(coarse.z_stride * whole[2]);
  return coarse;
}

BlockShape block_shape(const Domain *domain, int nvar, int registers, int scratch_vars) {
  const Layout fine = fine_layout(domain, nvar);
  const CoarseLayout coarse = coarse_layout(&fine);
  BlockShape shape = {.fine = fine,
                      .own = place_sectors(&fine),
                      .coarse = coarse,
                      .registers = registers,
                      .register_stride = (ptrdiff_t)nvar * fine.var_stride};
  for (int d = 0; d < 3; d++) shape.root_width[d] = domain_cell_width(domain, 0, d);
  shape.scratch_offset = registers * shape.register_stride;
  shape.coarse_offset =
      shape.scratch_offset +
      (coarse.ghosts[0] + coarse.ghosts[1] * coarse.y_stride + coarse.ghosts[2] * coarse.z_stride);
  const ptrdiff_t copy = domain->max_level > 0 ? (ptrdiff_t)nvar * coarse.var_stride : 0;
  const ptrdiff_t scratch = scratch_vars > 0 ? (ptrdiff_t)scratch_vars * fine.var_stride + LINE : 0;
  shape.bytes = (size_t)(shape.scratch_offset + GREATER(copy, scratch)) * sizeof(double);
  return shape;
}

int region_cut(Region region, const int cells[3], Region parts[SECTORS]) {
  int count = 1;
  parts[0] = region;
  for (int d = 0; d < 3; d++)
    for (int face = 0; face <= cells[d]; face += cells[d])
      for (Region *part = parts + count; part-- > parts;) {
        const int before = face - part->at[d];
        if (before <= 0 || before >= part->size[d]) continue;
        parts[count] = *part;
        parts[count].at[d] = face;
        parts[count++].size[d] -= before;
        part->size[d] = before;
      }
  return count;
}
