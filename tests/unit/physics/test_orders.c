/* How fast each reconstruction's face values approach those of smooth data. */
#include "../unit.h"
#include "physics/euler/eos.h"
#include "physics/reconstruct.h"

/* Smooth, and without an extremum near `x`. */
static double profile(double x) { return 2 + sin(x); }

static double face_error(Reconstruction kind, double x, double width) {
  Lane q[STENCIL];
  for (int n = 0; n < STENCIL; n++) {
    const double center = x + (n - MIDDLE) * width;
    q[n] = lane_splat(2 + sin(center) * sin(width / 2) / (width / 2)); /* the cell's mean */
  }
  const Faces faces = reconstruct(kind, q, width, true);
  return fabs(lane_get(faces.lower, 0) - profile(x - width / 2)) +
         fabs(lane_get(faces.upper, 0) - profile(x + width / 2));
}

static double order_at(Reconstruction kind, double x) {
  return log2(face_error(kind, x, 0.04) / face_error(kind, x, 0.02));
}

static void faces_converge_at_their_stated_orders(void **state) {
  (void)state;
  static const int orders[] = {
      [RECONSTRUCT_DC] = 1,    [RECONSTRUCT_PLM] = 2,   [RECONSTRUCT_CENTRAL] = 2,
      [RECONSTRUCT_LIMO3] = 3, [RECONSTRUCT_WENO3] = 3, [RECONSTRUCT_PPM] = 4,
      [RECONSTRUCT_WENOZ] = 5, [RECONSTRUCT_WENO5] = 5};
  for (size_t kind = 0; kind < COUNT_OF(orders); kind++) {
    const double order = order_at((Reconstruction)kind, 0.7);
    if (!(fabs(order - orders[kind]) < 0.15)) fail_msg("number %zu has order %g", kind, order);
  }
}

static void limo3_ppm_and_wenoz_keep_their_orders_at_an_extremum(void **state) {
  (void)state;
  assert_true(order_at(RECONSTRUCT_PLM, M_PI / 2) < 2.1);
  assert_true(order_at(RECONSTRUCT_LIMO3, M_PI / 2) > 2.9);
  assert_true(order_at(RECONSTRUCT_PPM, M_PI / 2) > 3.9);
  assert_true(order_at(RECONSTRUCT_WENOZ, M_PI / 2) > 4.9);
}

static void uniform_data_stay_uniform_to_the_bit(void **state) {
  (void)state;
  const Lane value = lane_splat(0.1), q[STENCIL] = {value, value, value, value, value};
  for (Reconstruction kind = RECONSTRUCT_DC; kind <= RECONSTRUCT_WENO5; kind++) {
    const Faces faces = reconstruct(kind, q, 0.01, true);
    assert_false(lane_any((faces.lower != value) | (faces.upper != value)));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(faces_converge_at_their_stated_orders),
      cmocka_unit_test(limo3_ppm_and_wenoz_keep_their_orders_at_an_extremum),
      cmocka_unit_test(uniform_data_stay_uniform_to_the_bit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
