#include "decks.h"

typedef struct {
  const char *block, *name, *written, *outcome;
} Case;

static Deck *from_file(Case c) {
  char *text = alloc_format("<%s>\n%s = %s\n", c.block, c.name, c.written);
  Deck *deck = from_text(text);
  free(text);
  return deck;
}

static Deck *from_argument(Case c) {
  char *text = alloc_format("%s/%s=%s", c.block, c.name, c.written);
  Deck *deck = overridden(from_text(""), text);
  free(text);
  return deck;
}

#define NLIM "parthenon/time", "nlim"
#define X1MIN "parthenon/mesh", "x1min"
#define VERIFY "stoa/comm", "verify"
#define RADII "refinement", "radii"
#define VARIABLES "parthenon/output1", "variables"

static void every_spelling_of_a_value_is_normalised(void **state) {
  (void)state;
  static const Case cases[] = {
      {NLIM, "+5", "5"},
      {NLIM, "010", "10"},
      {NLIM, "1e5", "100000"},
      {NLIM, "64.", "64"},
      {NLIM, "1.25D2", "125"},
      {NLIM, "-1200e-2", "-12"},
      {NLIM, "0e99999999999999999999", "0"},
      {NLIM, "9007199254740993.0", "9007199254740993"},
      {NLIM, "9223372036854775807", "9223372036854775807"},
      {NLIM, "' \u20137 '", "-7"},
      {X1MIN, "1d-3", "0.001"},
      {X1MIN, "1E\u22123", "0.001"},
      {X1MIN, "0.30000000000000004", "0.30000000000000004"},
      {"parthenon/time", "tlim", "+Infinity", "inf"},
      {VERIFY, "YES", "true"},
      {VERIFY, "on", "true"},
      {VERIFY, "1", "true"},
      {VERIFY, ".TRUE.", "true"},
      {VERIFY, "No", "false"},
      {VERIFY, "\"off\"", "false"},
      {VERIFY, "0", "false"},
      {VERIFY, ".false.", "false"},
      {"hydro", "reconstruction", "PLM", "plm"},
      {"hydro", "Tfloor", "-1.0", "-1"},
      {"parthenon/mesh", "multigrid", "0", "false"},
      {RADII, "1d-1,2 , +3,", "0.1, 2, 3"},
      {RADII, "\"[1, 2]\"", "1, 2"},
      {VARIABLES, "'Prim', \"cons\"", "Prim, cons"},
      {VARIABLES, "\"Prim,cons\"", "Prim, cons"},
      {VARIABLES, "", ""},
      {"parthenon/job", "problem_id", "'It''s\u2013A'", "It's\u2013A"},
  };
  for (const Case *c = cases; c < cases + COUNT_OF(cases); c++) {
    char *dump = alloc_format("<%s>\n%s = %s\n\n<par_end>\n", c->block, c->name, c->outcome);
    expect_dump(from_file(*c), dump);
    expect_dump(from_argument(*c), dump);
    free(dump);
  }
}

static void a_bad_value_gets_place_key_and_cause(void **state) {
  (void)state;
  static const Case cases[] = {
      {NLIM, "32abc", "not an integer"},
      {NLIM, "1.5", "not an integer"},
      {NLIM, "1.000000000000000001", "not an integer"},
      {NLIM, "1e-1", "not an integer"},
      {NLIM, "1,000", "not an integer"},
      {NLIM, "1 000", "not an integer"},
      {NLIM, "1;2", "not an integer"},
      {NLIM, "inf", "not an integer"},
      {NLIM, "9223372036854775808", "too large for an integer"},
      {NLIM, "1e400", "too large for an integer"},
      {NLIM, "\"\"", "has no value"},
      {"parthenon/mesh", "nx1", "0", "must be in [1, 1048576]"},
      {X1MIN, "0,3", "not a number (write a decimal point, and no commas)"},
      {X1MIN, "nan", "not a number"},
      {X1MIN, "0x10", "not a number"},
      {X1MIN, "5/3", "not a number"},
      {X1MIN, "1e", "not a number"},
      {X1MIN, "-.", "not a number"},
      {X1MIN, "1e999", "too large for a double"},
      {X1MIN, "1e-999", "too small for a double"},
      {X1MIN, "-inf", "must be finite"},
      {"parthenon/time", "cfl", "1", "must be in (0, 1)"},
      {VERIFY, "2", "not a boolean; the choices are true, false"},
      {"hydro", "reconstruction", "plmm", "not a valid choice; the choices are dc, plm"},
      {"hydro", "reconstruction", "''", "has no value; the choices are dc, plm"},
      {"hydro", "reconstruction", "|", "not a valid choice; the choices are dc, plm"},
      {"hydro", "reconstruction", "PPM", "not supported by Stoa; the choices are dc, plm"},
      {"hydro", "Tfloor", "10",
       "not supported by Stoa (a temperature floor); remove it, or set it to -1"},
      {"units", "code_length_cgs", "1", "not supported by Stoa (Physical units)"},
      {RADII, "1,,2", "item 2: empty"},
      {RADII, "1, -2", "item 2: must be in (0, inf)"},
      {RADII, "1 2", "item 1: not a number (separate items with commas)"},
      {VARIABLES, "a, 'b", "item 2: its quotes do not match"},
      {"parthenon/job", "problem_id", "\"a", "its quotes do not match"},
  };
  for (const Case *c = cases; c < cases + COUNT_OF(cases); c++) {
    for (int in_file = 0; in_file < 2; in_file++) {
      char *message = alloc_format("%s: %s/%s = %s: %s", in_file ? "a.in:2" : "command line",
                                   c->block, c->name, c->written, c->outcome);
      expect_error(in_file ? from_file(*c) : from_argument(*c), message);
      free(message);
    }
  }
  expect_error(from_file((Case){X1MIN, "# none", NULL}),
               "a.in:2: parthenon/mesh/x1min: has no value");
}

static void reads_give_typed_values(void **state) {
  (void)state;
  Deck *deck = from_text("<hydro>\nreconstruction = PLM\n<refinement>\nradii = 0.5, &\n 2\n"
                         "<parthenon/output1>\nvariables = a, B\nghost_zones = on\n");
  int count = 0;
  assert_int_equal(deck_choice(deck, "hydro", "reconstruction"), 1);
  assert_string_equal(deck_text(deck, "hydro", "reconstruction"), "plm");
  assert_true(deck_bool(deck, "parthenon/output1", "ghost_zones"));
  const double *radii = deck_reals(deck, RADII, &count);
  assert_true(count == 2 && radii[0] == 0.5 && radii[1] == 2);
  assert_string_equal(deck_texts(deck, VARIABLES, &count)[1], "B");
  assert_int_equal(count, 2);
  expect_warnings(deck, "");
}

static void reads_after_an_error_stay_in_range_and_keep_the_first_error(void **state) {
  (void)state;
  Deck *deck = from_text("<parthenon/time>\ncfl = 7\n<refinement>\nradii = x\n");
  const double cfl = deck_real(deck, "parthenon/time", "cfl");
  assert_true(cfl > 0 && cfl < 1);
  assert_in_range(deck_int(deck, "parthenon/meshblock", "nx1"), 4, 512);
  assert_string_equal(deck_text(deck, "hydro", "reconstruction"), "dc");
  int count = 0;
  const double *radii = deck_reals(deck, RADII, &count);
  assert_true(count == 1 && radii[0] > 0);
  deck_reject(deck, NLIM, "a later fault");
  expect_error(deck, "a.in:2: parthenon/time/cfl = 7: must be in (0, 1)");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_spelling_of_a_value_is_normalised),
      cmocka_unit_test(a_bad_value_gets_place_key_and_cause),
      cmocka_unit_test(reads_give_typed_values),
      cmocka_unit_test(reads_after_an_error_stay_in_range_and_keep_the_first_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
