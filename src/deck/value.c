#include "deck/value.h"

#include "base/alloc.h"
#include "base/reals.h"
#include "deck/number.h"
#include "deck/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* The readers below fill in a value and return NULL, or return a fault that the caller owns. */

static char *copy(const char *text) { return text ? alloc_format("%s", text) : NULL; }

static char *join(char *const *items, int count) {
  size_t size = 1;
  for (int i = 0; i < count; i++) size += strlen(items[i]) + 2;
  char *text = NEW(char, size), *out = text;
  for (int i = 0; i < count; i++) out = stpcpy(stpcpy(out, i > 0 ? ", " : ""), items[i]);
  return text;
}

/* Cuts `text` at each separator, into the value's trimmed `texts`. */
static void split(const char *text, char separator, Value *value) {
  ARRAY(char *) items = {0};
  for (const char *s = text; *s;) {
    const size_t length = strcspn(s, (char[]){separator, 0});
    char *item = memcpy(NEW(char, length + 1), s, length);
    ARRAY_PUSH(&items, text_trim(item));
    s += length + (s[length] != 0);
    s += strspn(s, " ");
  }
  value->texts = items.items;
  value->count = (int)items.count;
}

static char *range_fault(const Key *key, double number) {
  if (number_within(key->allowed, number)) return NULL;
  if (!key->allowed) return copy("must be finite");
  return alloc_format("must be %sin %s", isinf(number) ? "finite and " : "", key->allowed);
}

static char *read_int(const Key *key, const char *text, Value *value) {
  const char *fault = number_parse_int(text, &value->integer);
  if (fault) return copy(fault);
  value->real = (double)value->integer;
  value->text = alloc_format("%" PRId64, value->integer);
  return range_fault(key, value->real);
}

static char *read_real(const Key *key, const char *text, double *real, char **normalised) {
  const char *fault = number_parse_real(text, real);
  if (fault) return copy(fault);
  free(*normalised);
  *normalised = copy(real_text(*real).text);
  return range_fault(key, *real);
}

static char *read_bool(const char *text, Value *value) {
  bool truth = false;
  const char *fault = number_parse_bool(text, &truth);
  value->integer = truth;
  value->text = copy(truth ? "true" : "false");
  return copy(fault);
}

/* `-1.0` is `-1`, and `off` is `false`, where a row lists those among its words. */
static bool same_meaning(const char *a, const char *b) {
  double x = 0, y = 0;
  bool p = false, q = false;
  if (!number_parse_real(a, &x) && !number_parse_real(b, &y)) return x == y;
  return !number_parse_bool(a, &p) && !number_parse_bool(b, &q) && p == q;
}

static int find_word(const Value *words, const char *text) {
  for (int i = 0; i < words->count; i++)
    if (strcasecmp(words->texts[i], text) == 0) return i;
  for (int i = 0; i < words->count; i++)
    if (same_meaning(words->texts[i], text)) return i;
  return -1;
}

static char *word_fault(const Key *key, const char *text, bool lacking, const char *choices) {
  if (*text == 0 && key->type == KEY_WORD)
    return alloc_format("has no value; the choices are %s", choices);
  if (key->type == KEY_WORD)
    return alloc_format("%s; the choices are %s",
                        lacking ? "not supported by Stoa" : "not a valid choice", choices);
  char *help = text_aside(key->help);
  char *fault = alloc_format("not supported by Stoa%s%s%s", help,
                             *choices ? "; remove it, or set it to " : "", choices);
  free(help);
  return fault;
}

static char *read_word(const Key *key, const char *text, Value *value) {
  Value words = {0};
  split(key->allowed ? key->allowed : "", ' ', &words);
  const int bar = find_word(&words, "|"), offered = bar < 0 ? words.count : bar;
  const int found = find_word(&words, text);
  char *fault = NULL;
  if (found >= 0 && found < offered) {
    value->integer = found;
    value->text = copy(words.texts[found]);
  } else {
    char *choices = join(words.texts, offered);
    fault = word_fault(key, text, found > offered, choices);
    value->lacking = found > offered || key->type == KEY_REFUSED;
    free(choices);
  }
  value_free(&words);
  return fault;
}

static char *read_item(const Key *key, Value *value, int index) {
  char *item = value->texts[index];
  if (!text_unquote(item) || *text_trim(item) == '"' || *item == '\'')
    return copy("its quotes do not match");
  if (*item == 0) return copy("empty");
  if (key->type == KEY_TEXTS) return NULL;
  if (strchr(item, ' ')) return copy("not a number (separate items with commas)");
  return read_real(key, item, &value->reals[index], &value->texts[index]);
}

static char *read_list(const Key *key, char *text, Value *value) {
  const size_t length = strlen(text_trim(text));
  const bool bracketed = length > 2 && strchr("[({", *text) && strchr("])}", text[length - 1]);
  if (bracketed && key->type == KEY_REALS) text[0] = text[length - 1] = ' ';
  split(text_trim(text), ',', value);
  if (value->count == 0 && length > 0) return copy("has no value");
  value->reals = NEW(double, value->count);
  for (int i = 0; i < value->count; i++) {
    char *cause = read_item(key, value, i);
    if (!cause) continue;
    char *fault = alloc_format("item %d: %s", i + 1, cause);
    free(cause);
    return fault;
  }
  value->text = join(value->texts, value->count);
  return NULL;
}

static char *read_value(const Key *key, char *text, Value *value) {
  const KeyType type = key ? key->type : KEY_IGNORED;
  const bool is_list = type == KEY_REALS || type == KEY_TEXTS;
  if (!text_unquote(text) && !is_list && type != KEY_IGNORED)
    return copy("its quotes do not match");
  if (type != KEY_TEXT && type != KEY_IGNORED) text_trim(text);
  const bool may_be_empty = type == KEY_IGNORED || type == KEY_WORD || type == KEY_REFUSED ||
                            (key->fallback && *key->fallback == 0);
  if (*text == 0 && !may_be_empty) return copy("has no value");
  switch (type) {
  case KEY_INT: return read_int(key, text, value);
  case KEY_REAL: return read_real(key, text, &value->real, &value->text);
  case KEY_BOOL: return read_bool(text, value);
  case KEY_WORD:
  case KEY_REFUSED: return read_word(key, text, value);
  case KEY_REALS:
  case KEY_TEXTS: return read_list(key, text, value);
  default: value->text = copy(text); return NULL;
  }
}

static Value harmless(const Key *key) {
  Value value = {0};
  if (key->type == KEY_INT || key->type == KEY_REAL || key->type == KEY_REALS) {
    value.real = number_inside(key->allowed);
    value.integer = (int64_t)fmax(-1e18, fmin(value.real, 1e18));
  }
  split(key->type == KEY_WORD ? key->allowed : "none", ' ', &value);
  value.reals = NEW(double, 1);
  value.reals[0] = value.real;
  return value;
}

Value value_parse(const Key *key, const char *written) {
  Value value = {0};
  char *text = copy(written);
  char *fault = read_value(key, text, &value);
  free(text);
  if (!fault) return value;
  const bool lacking = value.lacking;
  value_free(&value);
  value = harmless(key);
  value.lacking = lacking;
  value.text = copy(written);
  value.fault = fault;
  return value;
}

void value_free(Value *value) {
  for (int i = 0; i < value->count; i++) free(value->texts[i]);
  free(value->texts);
  free(value->reals);
  free(value->text);
  free(value->fault);
  *value = (Value){0};
}
