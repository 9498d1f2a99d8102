/* The table of keys as `--keys` prints it. */
#include "base/alloc.h"
#include "base/json.h"
#include "deck/keys.h"

#include <string.h>

static const char *const TYPE_NAMES[] = {
    [KEY_INT] = "integer",         [KEY_REAL] = "real",       [KEY_BOOL] = "boolean",
    [KEY_WORD] = "word",           [KEY_TEXT] = "text",       [KEY_REALS] = "list of reals",
    [KEY_TEXTS] = "list of texts", [KEY_IGNORED] = "ignored", [KEY_REFUSED] = "refused"};

static bool has_words(const Key *row) { return row->type == KEY_WORD || row->type == KEY_REFUSED; }

static void print_cell(const char *text, FILE *out) {
  for (; text && *text; text++) {
    if (*text == '|') fputc('\\', out);
    fputc(*text, out);
  }
  fputs(" |", out);
}

static void print_words(const char *words, FILE *out) {
  const char *separator = "";
  for (const char *s = words; *s; s += strspn(s, " ")) {
    const int length = (int)strcspn(s, " ");
    if (*s != '|') fprintf(out, "%s`%.*s`", separator, length, s);
    separator = *s == '|' ? "; refused: " : ", ";
    s += length;
  }
}

static void print_row(const Key *row, FILE *out) {
  fprintf(out, "| `%s` | ", row->name);
  if (row->type != KEY_WORD) fputs(TYPE_NAMES[row->type], out);
  if (row->allowed && row->type == KEY_REFUSED) fputs(" unless ", out);
  if (row->allowed && has_words(row)) print_words(row->allowed, out);
  if (row->allowed && !has_words(row)) fprintf(out, " in %s", row->allowed);
  fputs(" | ", out);
  if (row->type == KEY_IGNORED || row->type == KEY_REFUSED)
    print_cell("", out);
  else if (row->fallback && *row->fallback && *row->fallback != '(')
    fprintf(out, "`%s` |", row->fallback);
  else
    print_cell(row->fallback ? row->fallback : "required", out);
  fputc(' ', out);
  print_cell(row->help, out);
  fputc('\n', out);
}

static const Key *first_of_block(KeyTables tables, const char *block) {
  FOR_EACH_KEY (row, tables)
    if (strcmp(row->block, block) == 0) return row;
  return NULL;
}

void keys_print(KeyTables tables, FILE *out) {
  FOR_EACH_KEY (first, tables) {
    if (first != first_of_block(tables, first->block)) continue;
    fprintf(out, "%s## `<%s>`\n\n| Key | Values | Default | Meaning |\n|---|---|---|---|\n",
            first == *tables ? "" : "\n", first->block);
    FOR_EACH_KEY (row, tables)
      if (strcmp(row->block, first->block) == 0) print_row(row, out);
  }
}

static void write_choices(Json *json, const char *words) {
  char *copy = alloc_format("%s", words ? words : ""), *rest = copy;
  json_array(json, "choices");
  for (const char *word = NULL; (word = strsep(&rest, " ")) && *word && *word != '|';)
    json_string(json, NULL, word);
  json_end(json);
  free(copy);
}

void keys_print_json(KeyTables tables, FILE *out) {
  Json json = {.file = out};
  json_object(&json, NULL);
  json_array(&json, "keys");
  FOR_EACH_KEY (row, tables) {
    json_object(&json, NULL);
    json_string(&json, "block", row->block);
    json_string(&json, "name", row->name);
    json_string(&json, "type", TYPE_NAMES[row->type]);
    json_string(&json, "default", row->fallback);
    json_string(&json, "range", has_words(row) ? NULL : row->allowed);
    write_choices(&json, has_words(row) ? row->allowed : NULL);
    json_string(&json, "help", row->help);
    json_end(&json);
  }
  json_end(&json);
  json_end(&json);
}
