#include "mesh/domain.h"

#include "base/alloc.h"

void domain_set_levels(Domain *domain) {
  const int *blocks = domain->root_blocks;
  const int widest = GREATER(blocks[0], GREATER(blocks[1], blocks[2]));
  domain->root_level = 0;
  while (INT64_C(1) << domain->root_level < widest) domain->root_level++;
  /* An inactive direction has one block, which makes this 0 in 1D and 2D. */
  domain->tree_level = __builtin_ctz((unsigned)(blocks[0] | blocks[1] | blocks[2]));
}

double domain_root_count(const Domain *domain) {
  return (double)domain->root_blocks[0] * domain->root_blocks[1] * domain->root_blocks[2];
}

double domain_edge(double low, double high, int i, int parts) {
  const double u = (2.0 * i - parts) / (2.0 * parts);
  /* Statements of their own: a fused multiply-add would break the mesh's mirror symmetry. */
  const double upper = u * high;
  const double lower = u * low;
  return 0.5 * (low + high) + (upper - lower);
}

void domain_block_extent(const Domain *domain, Location location, int d, double *min, double *max) {
  const int depth = domain->tree_level + location.level;
  const int trees = domain->root_blocks[d] >> domain->tree_level;
  const int tree = location.index[d] >> depth;
  const int within = location.index[d] - (tree << depth);
  const double low = domain_edge(domain->min[d], domain->max[d], tree, trees);
  const double high = domain_edge(domain->min[d], domain->max[d], tree + 1, trees);
  *min = domain_edge(low, high, within, 1 << depth);
  *max = domain_edge(low, high, within + 1, 1 << depth);
}

BlockGeometry domain_block_geometry(const Domain *domain, Location location) {
  BlockGeometry block;
  for (int d = 0; d < 3; d++) {
    block.min[d] = domain->min[d];
    block.max[d] = domain->max[d];
    if (d < domain->ndim) domain_block_extent(domain, location, d, &block.min[d], &block.max[d]);
    block.cells[d] = domain->block_cells[d];
    block.ghosts[d] = d < domain->ndim ? domain->nghost : 0;
    block.width[d] = (block.max[d] - block.min[d]) / block.cells[d];
    block.origin[d] = block.min[d] - block.ghosts[d] * block.width[d];
  }
  return block;
}

double domain_cell_width(const Domain *domain, int level, int direction) {
  const double length = domain->max[direction] - domain->min[direction];
  if (direction >= domain->ndim) return length;
  const double cells = (double)domain->root_blocks[direction] * domain->block_cells[direction];
  return length / (cells * (1 << level));
}
