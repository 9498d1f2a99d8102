#include "../unit.h"
#include "base/alloc.h"
#include "field/shape.h"

static BlockShape shape_of(int ndim, int nghost) {
  const Domain domain = {.ndim = ndim, .block_cells = {5, 4, 7}, .nghost = nghost};
  return block_shape(&domain, 1, 2, 0);
}

/* Counts a visit to each cell of a region, at the place that the sector of its first cell gives. */
static void visit(const BlockShape *shape, Region region, int *visits) {
  const int *at = region.at, *size = region.size;
  const Sector *sector = beside_sector(&shape->own, &shape->fine, at[0], at[1], at[2]);
  for (int k = at[2]; k < at[2] + size[2]; k++)
    for (int j = at[1]; j < at[1] + size[1]; j++)
      for (int i = at[0]; i < at[0] + size[0]; i++) {
        const ptrdiff_t place = sector_offset(sector, i, j, k);
        assert_int_equal(place, beside_offset(&shape->own, &shape->fine, i, j, k));
        assert_in_range(place, 0, layout_all_cells(&shape->fine) - 1);
        visits[place]++;
      }
}

/* Cuts the interior and `rim` layers around it. Returns how many cells that holds. */
static int cut_and_visit(const BlockShape *shape, int rim, int *visits) {
  Region whole = {.size = {1, 1, 1}}, parts[SECTORS];
  int sectors = 1;
  for (int d = 0; d < shape->fine.ndim; d++, sectors *= rim ? 3 : 1) {
    whole.at[d] = -rim;
    whole.size[d] = shape->fine.cells[d] + 2 * rim;
  }
  assert_int_equal(region_cut(whole, shape->fine.cells, parts), sectors);
  for (int n = 0; n < sectors; n++) visit(shape, parts[n], visits);
  return region_cells(whole);
}

static void the_interior_comes_first_and_the_ghosts_fill_the_rest(void **state) {
  (void)state;
  for (int ndim = 1; ndim <= 3; ndim++)
    for (int nghost = 1; nghost <= 4; nghost++) {
      const BlockShape shape = shape_of(ndim, nghost);
      int *visits = NEW(int, shape.fine.var_stride);
      const int interior = cut_and_visit(&shape, 0, visits);
      const int all = cut_and_visit(&shape, nghost, visits);
      for (int n = 0; n < shape.fine.var_stride; n++)
        assert_int_equal(visits[n], (n < interior) + (n < all));
      free(visits);
    }
}

static void a_region_is_cut_only_where_it_crosses_a_face(void **state) {
  (void)state;
  Region parts[SECTORS];
  const Region region = {{-1, 2, 7}, {4, 2, 2}};
  const Region expected[2] = {{{-1, 2, 7}, {1, 2, 2}}, {{0, 2, 7}, {3, 2, 2}}};
  assert_int_equal(region_cut(region, (const int[]){5, 4, 7}, parts), 2);
  assert_memory_equal(parts, expected, sizeof expected);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_interior_comes_first_and_the_ghosts_fill_the_rest),
      cmocka_unit_test(a_region_is_cut_only_where_it_crosses_a_face),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
