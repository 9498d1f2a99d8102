#include "../unit.h"
#include "field/field.h"

#include <limits.h>

enum { N = 4, CELLS = N * N * N, BLOCKS = 2 };

/* Two blocks of one variable. Kernels reach them only through the device, as on a GPU. */
typedef struct {
  Perf *perf;
  Field field;
} Fixture;

static int set_up(void **state) {
  Fixture *fixture = *state = NEW(Fixture, 1);
  const Domain domain = {.ndim = 3, .block_cells = {N, N, N}, .nghost = 2, .max_level = 1};
  const BlockShape shape = block_shape(&domain, 1, 2, 0);
  const DeviceRequest request = {.node_ranks = 1, .ordinal = -1, .memory_limit = 40 * shape.bytes};
  Device *device = NULL;
  Error error = {0};
  assert_int_equal(device_create(&request, &device, &error), STATUS_OK);
  fixture->perf = perf_create();
  field_init(&fixture->field, &shape, BLOCKS_POOLED, INT_MAX, device, fixture->perf);
  field_replace(&fixture->field, NEW(BlockRef, BLOCKS), BLOCKS);
  return (int)field_provide(&fixture->field, fixture->field.blocks, BLOCKS, &error);
}

static int tear_down(void **state) {
  Fixture *fixture = *state;
  Device *device = fixture->field.device;
  field_free(&fixture->field);
  const bool leaked = device_stats(device)->bytes != 0;
  device_destroy(device);
  perf_destroy(fixture->perf);
  free(fixture);
  return leaked;
}

/* Between the middle 2^3 cells of block 0 and all of block 1. */
static void change_level(Field *field, BoxKind kind) {
  const BoxView coarse = field_fine_view(field, &field->blocks[0], (const int[]){1, 1, 1});
  const BoxView fine = field_fine_view(field, &field->blocks[1], (const int[]){0, 0, 0});
  const bool up = kind == BOX_PROLONG;
  WorkList ops = {0};
  Error error = {0};
  *WORKLIST_ADD(&ops, 0, BoxOp) =
      box_op(kind, up ? coarse : fine, up ? fine : coarse, (const int[]){2, 2, 2}, 3);
  assert_int_equal(worklist_upload(&ops, field->device, &error), STATUS_OK);
  box_run(field->launcher, &ops, field->shape.fine.nvar, 0, 0);
  worklist_free(&ops, field->device);
}

static double ramp(int n, double origin, double width) {
  const int i = n % N, j = n / N % N, k = n / N / N;
  return (origin + i * width) - 3 * (origin + j * width) + 5 * (origin + k * width);
}

static void prolongation_is_exact_on_a_ramp(void **state) {
  Field *field = &((Fixture *)*state)->field;
  double values[CELLS];
  for (int n = 0; n < CELLS; n++) values[n] = ramp(n, 0, 1);
  field_write(field, 0, false, values);
  change_level(field, BOX_PROLONG);
  field_read(field, 1, false, values);
  for (int n = 0; n < CELLS; n++) assert_true(values[n] == ramp(n, 0.75, 0.5));
}

static void prolongation_makes_no_new_extremum_and_restriction_undoes_it(void **state) {
  Field *field = &((Fixture *)*state)->field;
  double rough[CELLS], fine[CELLS], back[CELLS] = {0};
  for (int n = 0; n < CELLS; n++) rough[n] = n * n % 13; /* small integers, so sums are exact */
  field_write(field, 0, false, rough);
  change_level(field, BOX_PROLONG);
  field_read(field, 1, false, fine);
  for (int n = 0; n < CELLS; n++) assert_true(fine[n] >= 0 && fine[n] <= 12);
  field_write(field, 0, false, back);
  change_level(field, BOX_RESTRICT);
  field_read(field, 0, false, back);
  for (int n = 0; n < CELLS; n++) {
    const bool middle = n % N % 3 && n / N % N % 3 && n / N / N % 3;
    assert_true(back[n] == (middle ? rough[n] : 0));
  }
}

static void a_pool_hands_a_slot_out_again_without_allocating(void **state) {
  Fixture *fixture = *state;
  BlockRef *block = &fixture->field.blocks[1];
  const double *slot = block->data;
  Error error = {0};
  field_release(&fixture->field, block);
  assert_int_equal(field_provide(&fixture->field, block, 1, &error), STATUS_OK);
  assert_ptr_equal(block->data, slot);
  assert_int_equal(fixture->perf->totals.counters[COUNT_BLOCK_ALLOCATIONS], 1);
}

static void a_pool_that_runs_out_keeps_no_memory(void **state) {
  const Fixture *fixture = *state;
  Device *device = fixture->field.device;
  const size_t held = device_stats(device)->bytes;
  for (BlockPolicy policy = BLOCKS_POOLED; policy <= BLOCKS_PER_BLOCK; policy++) {
    BlockPool pool = {.device = device,
                      .perf = fixture->perf,
                      .policy = policy,
                      .slot_bytes = fixture->field.shape.bytes,
                      .noun = "block"};
    double *slots[39];
    size_t taken = 0;
    Error error = {0};
    while (taken < COUNT_OF(slots) &&
           pool_take(&pool, COUNT_OF(slots) - taken, &slots[taken], &error) == STATUS_OK)
      taken++;
    assert_int_equal(error.status, STATUS_FAILED);
    while (taken > 0) pool_give(&pool, slots[--taken]);
    assert_int_equal(device_stats(device)->bytes, held);
    pool_free(&pool);
  }
}

#define FIELD_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      FIELD_TEST(prolongation_is_exact_on_a_ramp),
      FIELD_TEST(prolongation_makes_no_new_extremum_and_restriction_undoes_it),
      FIELD_TEST(a_pool_hands_a_slot_out_again_without_allocating),
      FIELD_TEST(a_pool_that_runs_out_keeps_no_memory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
