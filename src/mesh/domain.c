#include "mesh/domain.h"

#include "base/alloc.h"
#include "mesh/domain_keys.h"
#include "mesh/mesh.h"
#include "mesh/regions.h"
#include "mesh/tiles.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { MIN_BLOCK_CELLS = 4 };

static const Domain harmless = {.ndim = 1,
                                .root_blocks = {1, 1, 1},
                                .block_cells = {MIN_BLOCK_CELLS, 1, 1},
                                .nghost = 2,
                                .max = {1, 1, 1},
                                .pack_size = INT_MAX};

static const char *const boundary_names[] = {[BOUNDARY_PERIODIC] = "periodic",
                                             [BOUNDARY_OUTFLOW] = "outflow",
                                             [BOUNDARY_REFLECTING] = "reflecting"};

const char *boundary_name(Boundary boundary) { return boundary_names[boundary]; }

bool boundary_from_name(const char *name, Boundary *boundary) {
  size_t kind = 0;
  while (kind < COUNT_OF(boundary_names) && strcmp(name, boundary_names[kind]) != 0) kind++;
  if (kind < COUNT_OF(boundary_names)) *boundary = (Boundary)kind;
  return kind < COUNT_OF(boundary_names);
}

static void read_extent(Deck *deck, Domain *domain, int d) {
  const AxisKeys *keys = &axis_keys[d];
  domain->min[d] = deck_real(deck, MESH_BLOCK, keys->min);
  domain->max[d] = deck_real(deck, MESH_BLOCK, keys->max);
  if (domain->max[d] <= domain->min[d])
    deck_reject(deck, MESH_BLOCK, keys->max, "must be above %s = %g", keys->min, domain->min[d]);
  if (!isfinite(fabs(domain->min[d]) + fabs(domain->max[d])))
    deck_reject(deck, MESH_BLOCK, keys->max, "the domain is too large for double precision");
  if (deck_real(deck, MESH_BLOCK, keys->ratio) != 1)
    deck_disregard(deck, MESH_BLOCK, keys->ratio,
                   "has no effect: as in Parthenon, cells are uniform");
}

static void read_boundaries(Deck *deck, Domain *domain, int d) {
  const char *const *names = axis_keys[d].boundary;
  Boundary *sides = domain->boundary[d];
  for (int side = 0; side < 2; side++) {
    if (d < domain->ndim && !deck_has(deck, MESH_BLOCK, names[side]))
      deck_reject(deck, MESH_BLOCK, names[side],
                  "not given, and Parthenon's default was reflecting until September 2024 and has "
                  "been outflow since; choose one, as in " MESH_BLOCK "/%s=outflow",
                  names[side]);
    deck_default(deck, MESH_BLOCK, names[side], "reflecting");
    boundary_from_name(deck_text(deck, MESH_BLOCK, names[side]), &sides[side]);
  }
  const int periodic = sides[0] == BOUNDARY_PERIODIC ? 0 : 1;
  if (d < domain->ndim && sides[periodic] == BOUNDARY_PERIODIC && sides[0] != sides[1])
    deck_reject(deck, MESH_BLOCK, names[periodic], "needs %s to be periodic too, not %s",
                names[1 - periodic], boundary_name(sides[1 - periodic]));
}

/* Where the user set a block's size: without a key of its own, it is the mesh's. */
static const char *block_size_source(const Deck *deck, int d) {
  return deck_has(deck, MESHBLOCK_BLOCK, axis_keys[d].cells) ? MESHBLOCK_BLOCK : MESH_BLOCK;
}

static void read_block_cells(Deck *deck, Domain *domain, int d, int mesh_cells) {
  const char *name = axis_keys[d].cells;
  const char *source = block_size_source(deck, d);
  deck_default(deck, MESHBLOCK_BLOCK, name, "%d", mesh_cells);
  const int cells = (int)deck_int(deck, MESHBLOCK_BLOCK, name);
  if (cells < MIN_BLOCK_CELLS) {
    deck_reject(deck, source, name, "a block must be at least %d cells wide", MIN_BLOCK_CELLS);
  } else if (mesh_cells % cells != 0) {
    deck_reject(deck, source, name, "must divide %s/%s = %d", MESH_BLOCK, name, mesh_cells);
  } else if (domain->refinement != REFINEMENT_NONE && cells % 2 != 0) {
    deck_reject(deck, source, name, "the blocks of a refined mesh must have an even width");
  } else {
    domain->block_cells[d] = cells;
    domain->root_blocks[d] = mesh_cells / cells;
  }
}

static void read_grid(Deck *deck, Domain *domain) {
  int cells[3];
  for (int d = 0; d < 3; d++) {
    cells[d] = (int)deck_int(deck, MESH_BLOCK, axis_keys[d].cells);
    if (cells[d] > 1) domain->ndim = d + 1;
  }
  if (cells[1] == 1 && cells[2] > 1)
    deck_reject(deck, MESH_BLOCK, "nx2", "a 2D mesh must lie in x and y, but nx3 = %d", cells[2]);
  for (int d = 0; d < 3; d++) {
    read_extent(deck, domain, d);
    read_boundaries(deck, domain, d);
    if (d < domain->ndim) read_block_cells(deck, domain, d, cells[d]);
  }
  tiles_read(deck, domain);
  domain_set_levels(domain);
}

static void read_ghosts(Deck *deck, Domain *domain) {
  domain->nghost = (int)deck_int(deck, MESH_BLOCK, "nghost");
  if (domain->refinement == REFINEMENT_NONE) return;
  if (domain->nghost % 2 != 0)
    deck_reject(deck, MESH_BLOCK, "nghost", "must be 2 or 4 on a refined mesh");
  for (int d = 0; d < domain->ndim; d++) {
    if (domain->block_cells[d] >= 2 * domain->nghost) continue;
    deck_disregard(
        deck, MESH_BLOCK, "nghost",
        "on a refined mesh this needs blocks at least %d cells wide, not %d; using 2, which "
        "gives the same answer",
        2 * domain->nghost, domain->block_cells[d]);
    domain->nghost = 2;
  }
}

static int widest(const int size[3]) {
  const int d = size[1] > size[0] ? 1 : 0;
  return size[2] > size[d] ? 2 : d;
}

static void check_sizes(Deck *deck, const Domain *domain) {
  const int *cells = domain->block_cells;
  double block_cells = 1;
  for (int d = 0; d < domain->ndim; d++) block_cells *= cells[d] + 2.0 * domain->nghost;
  if (block_cells > MESH_MAX_BLOCK_CELLS)
    deck_reject(deck, block_size_source(deck, widest(cells)), axis_keys[widest(cells)].cells,
                "a block of %d x %d x %d has %.0f cells with its ghosts, but the limit is %d; set "
                "smaller blocks in <%s>",
                cells[0], cells[1], cells[2], block_cells, MESH_MAX_BLOCK_CELLS, MESHBLOCK_BLOCK);

  const int *blocks = domain->root_blocks;
  const char *name = axis_keys[widest(blocks)].cells;
  if (domain_root_count(domain) > MESH_MAX_BLOCKS)
    deck_reject(deck, MESH_BLOCK, name,
                "a root grid of %d x %d x %d is %.0f blocks, but the limit is %d", blocks[0],
                blocks[1], blocks[2], domain_root_count(domain), MESH_MAX_BLOCKS);
  if (domain->root_level > mesh_key_depth(domain->ndim))
    deck_reject(deck, MESH_BLOCK, name, "the root grid is %d blocks wide, but the %dD limit is %d",
                blocks[widest(blocks)], domain->ndim, 1 << mesh_key_depth(domain->ndim));
}

static void read_levels(Deck *deck, Domain *domain) {
  if (domain->refinement == REFINEMENT_ADAPTIVE) {
    const int64_t levels = deck_int(deck, MESH_BLOCK, "numlevel");
    const int most = mesh_key_depth(domain->ndim) - domain->root_level + 1;
    if (levels > most)
      deck_reject(deck, MESH_BLOCK, "numlevel",
                  "the limit is %d: in %dD a mesh can be 2^%d blocks wide, and the root grid takes "
                  "2^%d",
                  most, domain->ndim, mesh_key_depth(domain->ndim), domain->root_level);
    domain->max_level = (int)LESSER(levels, most) - 1;
  }
  if (domain->refinement == REFINEMENT_NONE && deck_block(deck, REGION_BLOCK, 0))
    deck_warn(deck, MESH_BLOCK, "refinement",
              "<%s> has no effect unless this is static or adaptive",
              deck_block(deck, REGION_BLOCK, 0));
  const Regions regions = regions_read(deck, domain);
  for (size_t i = 0; i < regions.count; i++)
    domain->max_level = GREATER(domain->max_level, regions.items[i].level);
  free(regions.items);
}

/* Cells so thin that their faces have one coordinate would make the time step 0 or NaN. */
static void check_resolution(Deck *deck, const Domain *domain) {
  for (int d = 0; d < 3; d++) {
    const double width = domain_cell_width(domain, domain->max_level, d);
    const double reach = fmax(fabs(domain->min[d]), fabs(domain->max[d]));
    if (!isnormal(width) || reach + width == reach)
      deck_reject(deck, MESH_BLOCK, axis_keys[d].max,
                  "the finest cells are %g wide, too thin for double precision at %g", width,
                  reach);
  }
}

Domain domain_read(Deck *deck) {
  Domain domain = harmless;
  domain.refinement = (Refinement)deck_choice(deck, MESH_BLOCK, "refinement");
  domain.derefine_count = (int)deck_int(deck, MESH_BLOCK, "derefine_count");
  const int pack_size = (int)deck_int(deck, MESH_BLOCK, "pack_size");
  domain.pack_size = pack_size > 0 ? pack_size : INT_MAX;
  read_grid(deck, &domain);
  read_ghosts(deck, &domain);
  check_sizes(deck, &domain);
  if (deck_failed(deck)) return harmless;
  read_levels(deck, &domain);
  check_resolution(deck, &domain);
  return deck_failed(deck) ? harmless : domain;
}
