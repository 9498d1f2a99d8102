#include "mesh/regions.h"

#include "mesh/domain_keys.h"
#include "mesh/mesh.h"
#include "mesh/tiles.h"

#include <math.h>

/* The first of the parts from `first` on whose upper edge is at least `x`; or the last part. */
static int first_part_reaching(const Domain *domain, int d, int parts, int first, double x) {
  int last = parts - 1;
  while (first < last) {
    const int middle = first + (last - first) / 2;
    if (domain_edge(domain->min[d], domain->max[d], middle + 1, parts) >= x)
      last = middle;
    else
      first = middle + 1;
  }
  return first;
}

static void set_spans(const Domain *domain, Region *region, int d, double min, double max) {
  int parts = domain->root_blocks[d] << region->level;
  int low = first_part_reaching(domain, d, parts, 0, nextafter(min, INFINITY));
  int high = first_part_reaching(domain, d, parts, low, max);
  for (int level = region->level - 1; level >= 0; level--) {
    /* The blocks from low to high must exist, so their parents split. */
    parts /= 2;
    low = low < 0 ? -1 : low / 2;
    high /= 2;
    if (domain->boundary[d][0] != BOUNDARY_PERIODIC) {
      low = GREATER(low, 0);
      high = LESSER(high, parts - 1);
    }
    region->split[level][d] = (Span){(low + parts) % parts, LESSER(high - low + 1, parts)};
    /* By balance, the neighbours of a block that splits exist too. */
    low--;
    high++;
  }
}

/* Returns 0 after an error. */
static int read_level(Deck *deck, const char *block, const Domain *domain) {
  const int64_t level = deck_int(deck, block, "level");
  const int deepest = mesh_key_depth(domain->ndim) - domain->root_level;
  if (domain->refinement == REFINEMENT_ADAPTIVE && level > domain->max_level)
    deck_reject(deck, block, "level", "the finest level is %d, one less than %s/numlevel",
                domain->max_level, MESH_BLOCK);
  else if (level > deepest)
    deck_reject(deck, block, "level",
                "the limit is %d: in %dD a mesh can be 2^%d blocks wide, and the root grid takes "
                "2^%d",
                deepest, domain->ndim, mesh_key_depth(domain->ndim), domain->root_level);
  else
    return (int)level;
  return 0;
}

static void read_region(Deck *deck, const char *block, const Domain *domain, Region *region) {
  const Domain tile = tiles_first(domain);
  region->level = read_level(deck, block, domain);
  for (int d = 0; d < domain->ndim; d++) {
    const AxisKeys *keys = &axis_keys[d];
    const double min = deck_real(deck, block, keys->min);
    const double max = deck_real(deck, block, keys->max);
    if (max < min) deck_reject(deck, block, keys->max, "must not be below %s = %g", keys->min, min);
    if (min < domain->min[d] || max > tile.max[d])
      deck_reject(deck, block, min < domain->min[d] ? keys->min : keys->max,
                  "lies outside the mesh, which spans %.15g to %.15g", domain->min[d], tile.max[d]);
    set_spans(&tile, region, d, min, max);
  }
  const double leaves = regions_count_leaves(domain, (Regions){region, 1, 1});
  if (leaves > MESH_MAX_BLOCKS)
    deck_reject(deck, block, "level", "this region makes %.0f blocks, but the limit is %d", leaves,
                MESH_MAX_BLOCKS);
}

Regions regions_read(Deck *deck, const Domain *domain) {
  Regions regions = {0};
  while (domain->refinement != REFINEMENT_NONE) {
    const char *block = deck_block(deck, REGION_BLOCK, (int)regions.count);
    if (!block) break;
    if (regions.count == MESH_MAX_REGIONS) {
      deck_reject(deck, block, "level", "a deck can have at most %d static regions",
                  MESH_MAX_REGIONS);
      break;
    }
    ARRAY_PUSH(&regions, (Region){0});
    read_region(deck, block, domain, &regions.items[regions.count - 1]);
  }
  return regions;
}

/* How far `index` is past the start of the span, going round a domain `parts` wide. */
static int span_position(Span span, int index, int parts) {
  return index - span.first + (index < span.first ? parts : 0);
}

bool region_splits(const Domain *domain, const Region *region, Location location) {
  const Domain tile = tiles_first(domain);
  const Location twin = tiles_twin(domain, location);
  for (int d = 0; d < domain->ndim; d++) {
    const Span span = region->split[location.level][d];
    const int parts = tile.root_blocks[d] << location.level;
    if (span_position(span, twin.index[d], parts) >= span.count) return false;
  }
  return true;
}

/* The volume, in directions `d` and below, of the union of the boxes of `count` regions. It cuts
 * direction `d` into slabs within which no box starts or ends. `boxes` has scratch room behind it
 * for `d + 1` more lists of that length. */
// NOLINTNEXTLINE(misc-no-recursion)
static double union_volume(const Domain *domain, int level, int d, const Span **boxes, int count) {
  if (count == 0 || d < 0) return count > 0;
  const int parts = domain->root_blocks[d] << level;
  const Span **inside = boxes + count;
  double volume = 0;
  for (int index = 0; index < parts;) {
    int inside_count = 0;
    int thickness = parts - index;
    int longest = 0;
    for (int i = 0; i < count; i++) {
      const int position = span_position(boxes[i][d], index, parts);
      const int remaining = boxes[i][d].count - position;
      if (remaining > 0) inside[inside_count++] = boxes[i];
      thickness = LESSER(thickness, remaining > 0 ? remaining : parts - position);
      longest = GREATER(longest, remaining);
    }
    /* Along the last direction it does not matter which boxes cover a slab. */
    if (d == 0 && longest > 0) thickness = LESSER(longest, parts - index);
    volume += thickness * union_volume(domain, level, d - 1, inside, inside_count);
    index += thickness;
  }
  return volume;
}

double regions_count_leaves(const Domain *domain, Regions regions) {
  const Span **boxes = NEW(const Span *, 4 * regions.count);
  const Domain tile = tiles_first(domain);
  double splits = 0;
  for (int level = 0; level < MESH_MAX_LEVELS; level++) {
    int count = 0;
    for (size_t i = 0; i < regions.count; i++)
      if (level < regions.items[i].level) boxes[count++] = regions.items[i].split[level];
    splits += union_volume(&tile, level, domain->ndim - 1, boxes, count);
  }
  free((void *)boxes);
  splits *= domain_root_count(domain) / domain_root_count(&tile);
  return domain_root_count(domain) + splits * ((1 << domain->ndim) - 1);
}
