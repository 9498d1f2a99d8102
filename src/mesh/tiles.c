#include "mesh/tiles.h"

#include "base/alloc.h"
#include "mesh/domain_keys.h"

#include <limits.h>
#include <math.h>

void tiles_read(Deck *deck, Domain *domain) {
  int given = 0;
  const double *counts = deck_reals(deck, TILES_BLOCK, "tiles", &given);
  if (given > 3) deck_reject(deck, TILES_BLOCK, "tiles", "there are only three directions");
  for (int d = 0; d < LESSER(given, 3) && !deck_failed(deck); d++) {
    if (counts[d] == 1) continue;
    if (counts[d] != floor(counts[d])) {
      deck_reject(deck, TILES_BLOCK, "tiles", "%g is not a whole number", counts[d]);
    } else if (d >= domain->ndim) {
      deck_reject(deck, TILES_BLOCK, "tiles", "the mesh is %dD", domain->ndim);
    } else if (counts[d] * domain->root_blocks[d] * domain->block_cells[d] > INT_MAX) {
      deck_reject(deck, TILES_BLOCK, "tiles", "the limit is %d root cells in a row", INT_MAX);
    } else {
      domain->tile_blocks[d] = domain->root_blocks[d];
      domain->tile_max[d] = domain->max[d];
      domain->root_blocks[d] *= (int)counts[d];
      domain->max[d] = domain->min[d] + counts[d] * (domain->max[d] - domain->min[d]);
    }
  }
}

Domain tiles_first(const Domain *domain) {
  Domain tile = *domain;
  for (int d = 0; d < 3; d++) {
    if (!domain->tile_blocks[d]) continue;
    tile.root_blocks[d] = domain->tile_blocks[d];
    tile.max[d] = domain->tile_max[d];
    tile.boundary[d][0] = tile.boundary[d][1] = BOUNDARY_PERIODIC;
    tile.tile_blocks[d] = 0;
    domain_set_levels(&tile);
  }
  return tile;
}

Location tiles_twin(const Domain *domain, Location location) {
  for (int d = 0; d < 3; d++)
    if (domain->tile_blocks[d]) location.index[d] %= domain->tile_blocks[d] << location.level;
  return location;
}

BlockGeometry tiles_twin_geometry(const Domain *domain, Location location) {
  const Domain tile = tiles_first(domain);
  return domain_block_geometry(&tile, tiles_twin(domain, location));
}
