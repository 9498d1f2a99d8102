/* What the sum of `verify` catches. */
#include "../unit.h"
#include "comm/verify_kernels.h"

#include <math.h>

enum { VALUES = 5 };

/* As it lies in device memory. */
typedef struct {
  VerifySpan span;
  double values[VALUES + 1];
  int verdict;
} Sample;

typedef struct {
  Device *device;
  DeviceMemory memory;
} Bench;

static Sample visit(Bench *bench, Sample sample, VerifyStep step, uint64_t exchange) {
  Sample *there = bench->memory.data;
  sample.span = (VerifySpan){(uint64_t *)there->values, VALUES};
  device_upload(bench->device, there, &sample, sizeof sample);
  verify_spans(bench->device, &(VerifyArgs){&there->span, &there->verdict, exchange, step}, 1);
  Sample result;
  device_download(bench->device, &result, there, sizeof result);
  device_sync(bench->device);
  return result;
}

static Sample sealed(Bench *bench) {
  return visit(bench, (Sample){.values = {1, 0, -2.5, 1e300, 1}}, VERIFY_SEAL, 1);
}

static void any_flipped_bit_is_caught(void **state) {
  const Sample sound = sealed(*state);
  assert_int_equal(visit(*state, sound, VERIFY_CHECK, 1).verdict, SPAN_SOUND);
  for (size_t bit = 0; bit < 8 * sizeof sound.values; bit++) {
    Sample damaged = sound;
    ((uint8_t *)damaged.values)[bit / 8] ^= (uint8_t)(1U << bit % 8);
    assert_int_equal(visit(*state, damaged, VERIFY_CHECK, 1).verdict, SPAN_DAMAGED);
  }
}

static void swapped_values_and_a_stale_message_are_caught(void **state) {
  Sample sample = sealed(*state);
  assert_int_equal(visit(*state, sample, VERIFY_CHECK, 2).verdict, SPAN_DAMAGED);
  sample.values[0] = 0;
  sample.values[1] = 1;
  assert_int_equal(visit(*state, sample, VERIFY_CHECK, 1).verdict, SPAN_DAMAGED);
}

static void a_message_that_never_came_is_nan_and_told_apart(void **state) {
  const Sample poisoned = visit(*state, sealed(*state), VERIFY_POISON, 1);
  for (int i = 0; i <= VALUES; i++) assert_true(isnan(poisoned.values[i]));
  assert_int_equal(visit(*state, poisoned, VERIFY_CHECK, 1).verdict, SPAN_POISONED);
}

int main(void) {
  Bench bench;
  Error error = {0};
  if (device_create(&(DeviceRequest){.node_ranks = 1, .ordinal = -1}, &bench.device, &error) ||
      device_alloc(bench.device, MEMORY_DEVICE, sizeof(Sample), "a test", &bench.memory, &error))
    return 77; /* no GPU here */
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(any_flipped_bit_is_caught, &bench),
      cmocka_unit_test_prestate(swapped_values_and_a_stale_message_are_caught, &bench),
      cmocka_unit_test_prestate(a_message_that_never_came_is_nan_and_told_apart, &bench)};
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  device_free(bench.device, &bench.memory);
  device_destroy(bench.device);
  return failures;
}
