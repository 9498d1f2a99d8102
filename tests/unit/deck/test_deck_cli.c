#include "deck/cli.h"
#include "decks.h"

#include <math.h>

enum { MAX_WORDS = 16 };

/* `words` ends with NULL. */
static Options parse(char *const *words, Error *error) {
  char *argv[MAX_WORDS] = {"stoa"};
  int argc = 1;
  for (; words[argc - 1]; argc++) argv[argc] = words[argc - 1];
  Options options;
  const Status status = options_parse(argc, argv, &options, error);
  assert_int_equal(status, error->status);
  return options;
}

static void flags_and_overrides_mix_in_any_order(void **state) {
  (void)state;
  Error error = {0};
  Options options = parse((char *[]){"a/b=1", "-i", "x.in", "\u2013t", "01:02:03", "-r", "y.rhdf",
                                     "-d", "out", "c/d=e/f", "--strict\r", "\r", NULL},
                          &error);
  assert_string_equal(error.message, "");
  assert_true(options.action == ACTION_RUN && options.strict && options.wall_limit == 3723);
  assert_string_equal(options.deck, "x.in");
  assert_string_equal(options.restart, "y.rhdf");
  assert_string_equal(options.directory, "out");
  assert_int_equal(options.override_count, 2);
  assert_string_equal(options.overrides[0], "a/b=1");
  assert_string_equal(options.overrides[1], "c/d=e/f");
  options_free(&options);
}

static void each_action_has_its_flag(void **state) {
  (void)state;
  static const struct {
    char *words[5];
    Action action;
  } cases[] = {
      {{"-r", "y.rhdf"}, ACTION_RUN},          {{"-n", "-i", "x"}, ACTION_CHECK_DECK},
      {{"-m", "1e3", "-i", "x"}, ACTION_PLAN}, {{"-c"}, ACTION_BUILD_INFO},
      {{"-n", "-h", "-x"}, ACTION_HELP},       {{"--help"}, ACTION_HELP},
      {{"--version"}, ACTION_VERSION},         {{"--keys"}, ACTION_KEYS},
      {{"--keys=json"}, ACTION_KEYS_JSON},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    Error error = {0};
    Options options = parse(cases[i].words, &error);
    assert_string_equal(error.message, "");
    assert_int_equal(options.action, cases[i].action);
    assert_int_equal(options.plan_ranks, options.action == ACTION_PLAN ? 1000 : 0);
    assert_true(isinf(options.wall_limit) && !options.strict);
    options_free(&options);
  }
}

static void a_bad_command_line_names_the_argument(void **state) {
  (void)state;
  static const struct {
    char *words[5];
    const char *message;
  } cases[] = {
      {{"a/b=1"}, "command line: give a deck with -i or a restart file with -r"},
      {{"-i", "x", "--stric"}, "command line: --stric: unknown flag; the flags are -i"},
      {{"-i"}, "-i: needs a value, as in -i DECK"},
      {{"-i", "-n"}, "-i: needs a value"},
      {{"-d", "", "-i", "x"}, "-d: needs a value"},
      {{"-i", "x", "-i", "y"}, "-i y: the flag is given twice"},
      {{"-t", "90"}, "-t 90: expected hh:mm:ss"},
      {{"-t", "1:30"}, "-t 1:30: expected hh:mm:ss"},
      {{"-t", "1:-2:3"}, "expected hh:mm:ss"},
      {{"-t", "1:2:3x"}, "expected hh:mm:ss"},
      {{"-m", "0"}, "-m 0: expected a number of ranks"},
      {{"-m", "4x"}, "expected a number of ranks"},
      {{"-m", "2147483648"}, "expected a number of ranks"},
      {{"-n", "-m", "2"}, "-n and -m exclude each other"},
      {{"-i", "x", "nlim=a/b"}, "nlim=a/b: an override names its block"},
      {{"inputs/blast.in"}, "inputs/blast.in: expected a flag or block/key=value"},
      {{"-a", "y.rhdf"}, "-a: analysis runs are not supported"},
      {{"-r", "y.phdf"}, "-r y.phdf: a restart file's name ends in .rhdf"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    Error error = {0};
    Options options = parse(cases[i].words, &error);
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    assert_contains(error.message, cases[i].message);
    options_free(&options);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(flags_and_overrides_mix_in_any_order),
      cmocka_unit_test(each_action_has_its_flag),
      cmocka_unit_test(a_bad_command_line_names_the_argument),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
