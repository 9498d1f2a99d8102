#include "../unit.h"
#include "base/file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void write_whole(const char *path, const char *text) {
  Error error = {0};
  WholeFile file;
  assert_int_equal(whole_file_open(&file, path, &error), STATUS_OK);
  fputs(text, file.stream);
  assert_int_equal(whole_file_close(&file, &error), STATUS_OK);
}

static void assert_holds(const char *path, const char *expected) {
  char text[16] = "";
  FILE *file = fopen(path, "r");
  assert_non_null(file);
  assert_non_null(fgets(text, sizeof text, file));
  fclose(file);
  assert_string_equal(text, expected);
}

static void the_old_file_stands_until_the_new_one_is_whole(void **state) {
  (void)state;
  write_whole("report", "old");
  Error error = {0};
  WholeFile file;
  assert_int_equal(whole_file_open(&file, "report", &error), STATUS_OK);
  fputs("new", file.stream);
  fflush(file.stream);
  assert_holds("report", "old");
  assert_int_equal(whole_file_close(&file, &error), STATUS_OK);
  assert_holds("report", "new");
  assert_int_equal(unlink("report"), 0);
}

static void a_failed_write_leaves_the_old_file_and_no_draft(void **state) {
  (void)state;
  write_whole("report", "old");
  Error error = {0};
  WholeFile file;
  assert_int_equal(whole_file_open(&file, "report", &error), STATUS_OK);
  assert_int_equal(fgetc(file.stream), EOF); /* reading it sets the stream's error flag */
  assert_int_equal(whole_file_close(&file, &error), STATUS_FAILED);
  assert_non_null(strstr(error.message, "cannot write report"));
  assert_holds("report", "old");
  assert_int_equal(unlink("report"), 0);
}

/* As do two processes of one id, on different nodes. */
static void two_writers_of_one_name_do_not_mix(void **state) {
  (void)state;
  Error error = {0};
  WholeFile file;
  assert_int_equal(whole_file_open(&file, "report", &error), STATUS_OK);
  write_whole("report", "the longer");
  fputs("last", file.stream);
  assert_int_equal(whole_file_close(&file, &error), STATUS_OK);
  assert_holds("report", "last");
  assert_int_equal(unlink("report"), 0);
}

static void a_link_is_checked_where_it_leads(void **state) {
  (void)state;
  assert_int_equal(symlink("missing/report", "astray") | symlink("report", "ahead"), 0);
  Error error = {0};
  assert_int_equal(whole_file_check("ahead", &error), STATUS_OK);
  assert_int_equal(access("report", F_OK), -1);
  write_whole("ahead", "text");
  assert_int_equal(whole_file_check("ahead", &error), STATUS_OK);
  assert_holds("report", "text");

  /* As with /dev/stdout, no file can be made beside this link. */
  FILE *file = fopen("report", "a");
  assert_non_null(file);
  char descriptor[32];
  snprintf(descriptor, sizeof descriptor, "/dev/fd/%d", fileno(file));
  assert_int_equal(whole_file_check(descriptor, &error), STATUS_OK);
  fclose(file);

  assert_int_equal(whole_file_check("astray", &error), STATUS_BAD_INPUT);
  assert_non_null(strstr(error.message, "astray: No such file"));
  assert_int_equal(unlink("astray") | unlink("ahead") | unlink("report"), 0);
}

static void directories_are_made_with_their_parents(void **state) {
  (void)state;
  Error error = {0};
  for (int repeat = 0; repeat < 2; repeat++)
    assert_int_equal(make_directories("a//b/", &error), STATUS_OK);
  write_whole("a/b/file", "text");
  assert_int_equal(make_directories("a/b/file/c", &error), STATUS_BAD_INPUT);
  assert_non_null(strstr(error.message, "a/b/file/c"));
  assert_int_equal(unlink("a/b/file") | rmdir("a/b") | rmdir("a"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_old_file_stands_until_the_new_one_is_whole),
      cmocka_unit_test(a_failed_write_leaves_the_old_file_and_no_draft),
      cmocka_unit_test(two_writers_of_one_name_do_not_mix),
      cmocka_unit_test(a_link_is_checked_where_it_leads),
      cmocka_unit_test(directories_are_made_with_their_parents),
  };
  char folder[] = "scratch-XXXXXX";
  if (!mkdtemp(folder) || chdir(folder) != 0) return 1;
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  /* A draft that was left behind would keep the folder from being removed. */
  return failures + (chdir("..") != 0 || rmdir(folder) != 0);
}
