#include "decks.h"

static void an_unknown_name_warns_with_the_nearest_and_fails_if_strict(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"<parthenon/mesh>\nderef_count=3", "2: parthenon/mesh/deref_count = 3: unknown key",
       "parthenon/mesh/derefine_count"},
      {"<parthenon/mesh>\nnlim=5", "2: parthenon/mesh/nlim = 5: unknown key",
       "parthenon/time/nlim"},
      {"<parthenon/time>\ncfl_number=1", "2: parthenon/time/cfl_number = 1: unknown key",
       "parthenon/time/cfl"},
      {"<parthenon/output3>\nvariable=a", "2: parthenon/output3/variable = a: unknown key",
       "parthenon/output3/variables"},
      {"<problem/blast>\nradus=1", "2: problem/blast/radus = 1: unknown key",
       "problem/blast/radius"},
      {"<parthenon/msh>\na=1\nb=2", "1: <parthenon/msh>: unknown block", "parthenon/mesh"},
      {"<output2>\n", "1: <output2>: unknown block", "parthenon/output2"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    char *message = alloc_format("a.in:%s; the nearest known one is %s", cases[i][1], cases[i][2]);
    char *warning = alloc_format("stoa: warning: %s\n", message);
    expect_warnings(from_text(cases[i][0]), warning);
    Deck *deck = from_text(cases[i][0]);
    const Error error = error_of(deck, true);
    assert_string_equal(error.message, message);
    deck_destroy(deck);
    free(warning);
    free(message);
  }
  expect_warnings(overridden(from_text(""), "hidro/x=1"),
                  "stoa: warning: command line: hidro/x = 1: unknown block; the nearest known one "
                  "is hydro\n");
}

static void warnings_past_the_cap_are_only_counted(void **state) {
  (void)state;
  Deck *deck = from_text("");
  for (int i = 0; i < DECK_MAX_WARNINGS + 7; i++) deck_warn(deck, "hydro", NULL, "number %d", i);
  char *first = warnings_of(deck);
  assert_contains(first, "a.in: <hydro>: number 49\nstoa: warning: and 7 more about the deck\n");
  free(first);
  expect_warnings(deck, "");
}

static void a_named_block_wins_over_a_wildcard(void **state) {
  (void)state;
  Deck *deck = from_text("<problem/other>\nanything = at all\n<units>\n");
  assert_false(deck_bool(deck, "parthenon/output1", "ghost_zones"));
  assert_true(deck_bool(deck, "parthenon/output9", "ghost_zones"));
  assert_string_equal(deck_text(deck, "parthenon/output9", "data_format"), "%12.5e");
  expect_warnings(deck, "");
  expect_error(from_text("<problem/blast>\nradius = x"), "not a number");
}

static void an_absent_key_without_a_default_is_required(void **state) {
  (void)state;
  Deck *deck = from_text("\n<hydro>\n");
  deck_choice(deck, "hydro", "reconstruction");
  expect_error(deck,
               "a.in:2: hydro/reconstruction: required, but not given (the choices are dc, plm)");
  deck = from_text("");
  deck_int(deck, "parthenon/meshblock", "nx1");
  expect_error(deck, "a.in: parthenon/meshblock/nx1: required, but the deck is empty");
}

static void a_worked_out_default_yields_to_the_deck_and_is_checked(void **state) {
  (void)state;
  Deck *deck = from_text("<parthenon/mesh>\nnx1 = 2\n");
  deck_default(deck, "parthenon/mesh", "nx1", "%d", 64);
  deck_default(deck, "parthenon/meshblock", "nx1", "%d", 8);
  assert_int_equal(deck_int(deck, "parthenon/mesh", "nx1"), 2);
  assert_int_equal(deck_int(deck, "parthenon/meshblock", "nx1"), 8);
  assert_true(deck_has(deck, "parthenon/mesh", "nx1"));
  assert_false(deck_has(deck, "parthenon/meshblock", "nx1"));
  deck_default(deck, "parthenon/meshblock", "nx1", "%d", 2);
  deck_int(deck, "parthenon/meshblock", "nx1");
  expect_error(deck, "a.in: parthenon/meshblock/nx1 = 2 (the default): must be in [4, 512]");
}

static void a_rejection_quotes_the_key_as_written(void **state) {
  (void)state;
  Deck *deck = from_text("<parthenon/mesh>\n\nnx1 = 1e1\n");
  deck_reject(deck, "parthenon/mesh", "nx1", "not a multiple of %d", 4);
  expect_error(deck, "a.in:3: parthenon/mesh/nx1 = 1e1: not a multiple of 4");
}

static void blocks_are_listed_in_deck_order_without_those_of_defaults(void **state) {
  (void)state;
  Deck *deck = from_text("<parthenon/output7>\n<hydro>\n<Parthenon/Output2>\n<parthenon/output7>");
  deck_bool(deck, "parthenon/output5", "ghost_zones");
  assert_string_equal(deck_block(deck, "parthenon/output", 1), "parthenon/output2");
  assert_string_equal(deck_block(deck, "parthenon/output", 0), "parthenon/output7");
  assert_null(deck_block(deck, "parthenon/output", 2));
  deck_set(deck, "parthenon/output5", "ghost_zones", "yes");
  assert_string_equal(deck_block(deck, "parthenon/output", 2), "parthenon/output5");
  assert_string_equal(deck_block(deck, "hy", 0), "hydro");
  deck_destroy(deck);
}

static void print_entry(const DeckEntry *entry, void *context) {
  char *text = context;
  snprintf(text + strlen(text), 64, "%s/%s%s%s ", entry->block, entry->name,
           entry->given ? "=" : "~", entry->value);
}

static void defaults_join_the_deck_but_those_of_stoa_can_be_left_out(void **state) {
  (void)state;
  Deck *deck = from_text("<stoa/comm>\nverify = yes\n");
  deck_real(deck, "parthenon/time", "cfl");
  deck_choice(deck, "stoa/comm", "preset");
  deck_set(deck, "parthenon/time", "nlim", "%g", 1e6);
  char visited[512] = "";
  deck_visit(deck, print_entry, visited);
  assert_string_equal(visited, "stoa/comm/verify=true stoa/comm/preset~tuned "
                               "parthenon/time/cfl~0.3 parthenon/time/nlim=1000000 ");
  char *dump = deck_dump(deck, false);
  assert_string_equal(
      dump,
      "<stoa/comm>\nverify = true\n\n<parthenon/time>\ncfl = 0.3\nnlim = 1000000\n\n<par_end>\n");
  free(dump);
  dump = deck_dump(deck, true);
  assert_contains(dump, "verify = true\npreset = tuned\n");
  expect_dump(deck, dump);
  free(dump);
}

/* The caller frees the result. */
static char *listing(void (*print)(KeyTables, FILE *)) {
  enum { SIZE = 1 << 16 };
  char *text = NEW(char, SIZE);
  FILE *out = fmemopen(text, SIZE - 1, "w");
  print(sample_tables, out);
  fclose(out);
  return text;
}

static void the_json_list_tells_ranges_from_choices_and_leaves_out_the_refused(void **state) {
  (void)state;
  char *text = listing(keys_print_json);
  assert_contains(text, "{\"block\": \"parthenon/time\", \"name\": \"cfl\", \"type\": \"real\", "
                        "\"default\": \"0.3\", \"range\": \"(0, 1)\", \"choices\": [], "
                        "\"help\": \"|v| dt / dx\"}");
  assert_contains(text, "\"name\": \"reconstruction\", \"type\": \"word\", \"default\": null, "
                        "\"range\": null, \"choices\": [\"dc\", \"plm\"], ");
  free(text);
}

static void the_key_list_has_one_table_per_block(void **state) {
  (void)state;
  char *text = listing(keys_print);
  assert_contains(text, "| `cfl` | real in (0, 1) | `0.3` | \\|v\\| dt / dx |\n"
                        "| `dt_force` | real | (off) | a fixed step |\n"
                        "| `start_time` | real | `0` | first time |\n\n## `<parthenon/output*>`");
  assert_contains(text, "| `reconstruction` | `dc`, `plm`; refused: `ppm`, `wenoz` | required |");
  assert_contains(text, "| `Tfloor` | refused unless `-1` |");
  assert_null(strstr(strstr(text, "<parthenon/time>") + 1, "<parthenon/time>"));
  free(text);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_unknown_name_warns_with_the_nearest_and_fails_if_strict),
      cmocka_unit_test(warnings_past_the_cap_are_only_counted),
      cmocka_unit_test(a_named_block_wins_over_a_wildcard),
      cmocka_unit_test(an_absent_key_without_a_default_is_required),
      cmocka_unit_test(a_worked_out_default_yields_to_the_deck_and_is_checked),
      cmocka_unit_test(a_rejection_quotes_the_key_as_written),
      cmocka_unit_test(blocks_are_listed_in_deck_order_without_those_of_defaults),
      cmocka_unit_test(defaults_join_the_deck_but_those_of_stoa_can_be_left_out),
      cmocka_unit_test(the_json_list_tells_ranges_from_choices_and_leaves_out_the_refused),
      cmocka_unit_test(the_key_list_has_one_table_per_block),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
