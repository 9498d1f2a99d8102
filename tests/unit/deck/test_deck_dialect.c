#include "decks.h"

#include <unistd.h>

static const char CLEAN[] = "<parthenon/mesh>\nnx1 = 32\nx1min = -0.5\nrefinement = static\n\n"
                            "<parthenon/job>\nproblem_id = Blast\n\n<par_end>\n";

static void decks_as_people_save_them_read_like_the_clean_one(void **state) {
  (void)state;
  static const char *const decks[] = {
      "<parthenon/mesh>\r\nnx1=32\r\nx1min=-.5\r\nrefinement=static\r\n<parthenon/job>\r\n"
      "problem_id=Blast",
      "<parthenon/mesh>\rnx1=32 # a\rx1min=-.5\rrefinement=static\r<parthenon/job>\r"
      "problem_id=Blast\r\x1A",
      "\xEF\xBB\xBF  [ Parthenon / MESH ] ; a\n\tNX1\t=\t32;\n    x1min = -5D-1 ; b: c\n ; d\n"
      "  Refinement = 'STATIC'#e\n<parthenon/job> ignored\nproblem_id = \"Blast\" # it's \"x\n",
      "<parthenon/mesh>\u00A0\nnx1\u00A0\uFF1D\u202F32\u200B\nx1min = \u22120.5 # \u03C1\n"
      "refinement = \u2018static\u2019\n<parthenon/job>\nproblem_id = \u201CBlast\u201D\n",
      "# caf\xE9 \x85\n<comment>\n\xA9 1978\n<parthenon/mesh>\nnx1 = 32 # \xB5\nx1min = -.5\n"
      "refinement = static\n<parthenon/job>\nproblem_id = Blast\n",
      "<parthenon/mesh>\nnx1 = 3 & # a\n\n# b\n  2\nx1min = &\n-0.5\n<parthenon/job>\n"
      "problem_id = Bl&\na &\nst\n<parthenon/mesh>\nrefinement = static\nnx1 = 32.0\n",
      "<Comment>\nSod's tube: a = b &\n[1] Sod 1978\n<rho> is the mean\n<parthenon/mesh>\nnx1=32\n"
      "x1min=-.5\nrefinement=static\n<parthenon/job>\nproblem_id=Blast\n<PAR_END>\n\x01junk",
  };
  for (size_t i = 0; i < COUNT_OF(decks); i++) expect_dump(from_text(decks[i]), CLEAN);
  expect_dump(from_bytes(CLEAN, sizeof CLEAN), CLEAN);
}

static void wide_text_is_refused_with_the_cure(void **state) {
  (void)state;
  for (int form = 0; form < 8; form++) {
    const int width = form & 1 ? 4 : 2, big_endian = form & 2, marked = form & 4;
    char bytes[4 * sizeof CLEAN];
    size_t size = 0;
    for (int i = marked ? -1 : 0; i < (int)strlen(CLEAN); i++) {
      const unsigned c = i < 0 ? 0xFEFF : CLEAN[i] == '-' ? 0x2212 : (unsigned char)CLEAN[i];
      for (int b = 0; b < width; b++)
        bytes[size++] = (char)(c >> 8 * (big_endian ? width - 1 - b : b));
    }
    expect_error(from_bytes(bytes, size), "a.in:1: NUL bytes, so the file is binary, UTF-16");
  }
}

static void lines_and_names_outgrow_the_buffers_of_inih(void **state) {
  (void)state;
  for (int length = 150; length < 260; length++) {
    char *value = alloc_format("%0*d  a:b;c", length, 7);
    char *text = alloc_format("#%*s\n<parthenon/job>\nproblem_id%*s=%*s%s\n", length, "= x", length,
                              "", length % 3 * 100, "", value);
    Deck *deck = from_text(text);
    assert_string_equal(deck_text(deck, "parthenon/job", "problem_id"), value);
    expect_warnings(deck, "");
    free(text);
    free(value);
  }
  char *text = alloc_format("<parthenon/output%0100d>\nghost_zones = true\n\n"
                            "<parthenon/output%0100d>\nghost_zones = false\n\n"
                            "<parthenon/sparse>\nk%0127d = 1\n\n<par_end>\n",
                            1, 2, 3);
  expect_dump(from_text(text), text);
  free(text);
  text = alloc_format("<hydro>\nk%0300d = 1\n", 1);
  expect_error(from_text(text), "...' is not a name, which has 1 to 128 bytes");
  free(text);
}

static void a_dangling_ampersand_loses_no_key(void **state) {
  (void)state;
  static const char *const endings[] = {"", "\n", "\n\nnlim = 5", "\r\n<parthenon/time>\nnlim=5"};
  for (size_t i = 0; i < COUNT_OF(endings); i++) {
    char *text = alloc_format("<parthenon/time>\ncfl = 0.5 &%s", endings[i]);
    Deck *deck = from_text(text);
    assert_true(deck_real(deck, "parthenon/time", "cfl") == 0.5);
    assert_int_equal(deck_int(deck, "parthenon/time", "nlim"), i < 2 ? -1 : 5);
    expect_warnings(deck,
                    "stoa: warning: a.in:2: nothing continues this line, so its '&' is ignored\n");
    free(text);
  }
}

static void a_repeated_key_takes_its_last_value_with_a_warning(void **state) {
  (void)state;
  Deck *deck = from_text("<parthenon/time>\nnlim = 1\n<hydro>\n<parthenon/time>\nNLIM = 2\n");
  assert_int_equal(deck_int(deck, "parthenon/time", "nlim"), 2);
  expect_warnings(deck,
                  "stoa: warning: a.in:5: parthenon/time/nlim = 2: replaces the value on line 2\n");
}

static void later_sources_win_quietly_even_over_a_bad_value(void **state) {
  (void)state;
  Deck *deck = from_text("<parthenon/mesh>\nnx1 = many\nx1min = 3\nrefinement = none\n");
  const char second[] = "<parthenon/mesh>\nx1min = -0.5\n";
  deck_parse(deck, "b.in", second, strlen(second));
  deck_override(deck, "parthenon/mesh/nx1=8");
  deck_override(deck, " Parthenon/Mesh/NX1 = \u201C3.2e1\u201D\r");
  deck_override(deck, "\"parthenon/mesh/refinement=Static\"");
  deck_override(deck, "comment/note=a/b=c");
  expect_dump(overridden(deck, "parthenon/job/problem_id=Blast"), CLEAN);
}

static void a_malformed_line_is_named(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"<hydro>\r\n\r\ngamma 1.4\r\nx = 1", "a.in:3: gamma 1.4: expected 'key = value'"},
      {"<hydro>\ngamma: 1.4", "a.in:2: gamma: 1.4: expected 'key = value'"},
      {"<hydro>\n:", "a.in:2: :: expected 'key = value'"},
      {"<hydro>\nx = 1\n  2", "a.in:3: 2: expected 'key = value'"},
      {"<hydro>\nx = 1 &\n2\n&", "a.in:4: "},
      {"<hydro>\n= 1", "a.in:2: '' is not a name"},
      {"<hydro>\nmax level = 1", "a.in:2: 'max level' is not a name"},
      {"<hydro>\na:b = 1", "a.in:2: 'a:b' is not a name"},
      {"\nnx1 = 1", "a.in:2: nx1 = 1: comes before any <block>"},
      {"<hydro\n", "a.in:1: <hydro: a block header reads <name> or [name]"},
      {"<hydro]\n", "a.in:1: <hydro]: a block header reads"},
      {"<comment>\n<hydro\n", "a.in:2: <hydro: a block header reads"},
      {"<>\n", "a.in:1: '' is not a name"},
      {"<hydro> x = 1\n", "a.in:1: <hydro> x = 1: a block header needs a line of its own"},
      {"<hydro>\nx = \x1B[1m\n", "a.in:2: hydro/x = ?[1m: holds a control character"},
      {"<hydro>\ngamma\xA0= 1.4\n", "has bytes that are not UTF-8; save the deck as UTF-8"},
      {"<parthenon/job>\nproblem_id = \x93x\x94\n", "has bytes that are not UTF-8"},
      {"<job>\n<Time>\ncfl_number = 1", "a.in:2: <time>: Athena++ decks are not supported"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) expect_error(from_text(cases[i][0]), cases[i][1]);
  const char hole[] = "<hydro>\n# a comment, then a block of zeros \0\0\0\0 = 1\n";
  expect_error(from_bytes(hole, sizeof hole - 1), "a.in:2: NUL bytes");
  expect_error(overridden(from_text(""), "x=a/b"), "command line: x=a/b: expected block/key=value");
  expect_error(overridden(from_text(""), "hydro/=1"), "command line: '' is not a name");
  expect_error(overridden(from_text(""), "mesh/nx1=4"), "command line: <mesh>: Athena++");
}

static void awkward_texts_survive_a_dump(void **state) {
  (void)state;
  static const char *const texts[] = {"%.16e", "a#b", "a ;b", "a&",   "<a>",
                                      "a=b",   "a'b", "a\"#", "a,'b", "\u00E9 \U0001F600"};
  for (size_t i = 0; i < COUNT_OF(texts); i++) {
    char *argument = alloc_format("parthenon/job/problem_id=%s", texts[i]);
    Deck *deck = overridden(from_text(""), argument);
    char *dump = deck_dump(deck, true);
    Deck *copy = from_text(dump);
    assert_string_equal(deck_text(copy, "parthenon/job", "problem_id"), texts[i]);
    deck_destroy(copy);
    expect_dump(deck, dump);
    free(dump);
    free(argument);
  }
}

static void a_deck_stored_by_athenapk_reads(void **state) {
  (void)state;
  expect_dump(from_text("#------------------------- PAR_DUMP -------------------------\n"
                        "<parthenon/time>\n"
                        "tlim     = inf                      # Default value added at run time\n"
                        "dt_force = -1.7976931348623157e+308 # Default value added at run time\n"
                        "cfl      = 2.2250738585072014e-308  \n"
                        "<parthenon/output0>\ndata_format = %12.5e \nghost_zones = 0     \n"
                        "<parthenon/sparse>\nswarms =  \n<par_end>\n"),
              "<parthenon/time>\ntlim = inf\ndt_force = -1.7976931348623157e+308\n"
              "cfl = 2.2250738585072014e-308\n\n"
              "<parthenon/output0>\ndata_format = %12.5e\nghost_zones = false\n\n"
              "<parthenon/sparse>\nswarms = \n\n<par_end>\n");
}

static void too_many_names_are_refused(void **state) {
  (void)state;
  char *text = NEW(char, 16 * DECK_MAX_NAMES), *end = stpcpy(text, "<x>\n");
  for (int i = 0; i < DECK_MAX_NAMES; i++) end += snprintf(end, 16, "k%d=1\n", i);
  expect_error(from_text(text), "a.in:500001: a deck may have at most 500000 blocks and keys");
  free(text);
}

static void expect_unreadable(const char *path, const char *part) {
  Error error = {0};
  char *bytes = NULL;
  size_t size = 0;
  assert_int_equal(deck_read_file(path, &bytes, &size, &error), STATUS_BAD_INPUT);
  assert_null(bytes);
  assert_contains(error.message, part);
}

static void files_are_read_up_to_the_limit(void **state) {
  (void)state;
  char path[] = "deck_XXXXXX", *bytes = NULL;
  const int file = mkstemp(path);
  assert_int_equal(pwrite(file, "x", 1, DECK_MAX_BYTES - 1), 1);
  Error error = {0};
  size_t size = 0;
  assert_int_equal(deck_read_file(path, &bytes, &size, &error), STATUS_OK);
  assert_true(size == DECK_MAX_BYTES && bytes[size - 1] == 'x');
  free(bytes);
  assert_int_equal(pwrite(file, "x", 1, DECK_MAX_BYTES), 1);
  expect_unreadable(path, "a deck may have at most 16777216 bytes");
  close(file);
  unlink(path);
  expect_unreadable(path, "cannot open the deck: No such file");
  expect_unreadable(".", ".: cannot read the deck: Is a directory");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(decks_as_people_save_them_read_like_the_clean_one),
      cmocka_unit_test(wide_text_is_refused_with_the_cure),
      cmocka_unit_test(lines_and_names_outgrow_the_buffers_of_inih),
      cmocka_unit_test(a_dangling_ampersand_loses_no_key),
      cmocka_unit_test(a_repeated_key_takes_its_last_value_with_a_warning),
      cmocka_unit_test(later_sources_win_quietly_even_over_a_bad_value),
      cmocka_unit_test(a_malformed_line_is_named),
      cmocka_unit_test(awkward_texts_survive_a_dump),
      cmocka_unit_test(a_deck_stored_by_athenapk_reads),
      cmocka_unit_test(too_many_names_are_refused),
      cmocka_unit_test(files_are_read_up_to_the_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
