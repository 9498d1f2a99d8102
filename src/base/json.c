#include "base/json.h"

#include "base/reals.h"

#include <inttypes.h>
#include <math.h>

enum { INDENTED_DEPTH = 2 }; /* deeper values share a line */

/* Length of the well-formed UTF-8 sequence at `s`, or 0. */
static int utf8_length(const unsigned char *s) {
  if (s[0] < 0x80) return 1;
  if (s[0] < 0xC2 || s[0] > 0xF4) return 0;
  const int length = 2 + (s[0] >= 0xE0) + (s[0] >= 0xF0);
  for (int i = 1; i < length; i++)
    if ((s[i] & 0xC0) != 0x80) return 0;
  const bool overlong = (s[0] == 0xE0 && s[1] < 0xA0) || (s[0] == 0xF0 && s[1] < 0x90);
  const bool no_character = (s[0] == 0xED && s[1] > 0x9F) || (s[0] == 0xF4 && s[1] > 0x8F);
  return overlong || no_character ? 0 : length;
}

bool is_utf8(const char *text) {
  for (int length = 1; *text && length > 0; text += length)
    length = utf8_length((const unsigned char *)text);
  return !*text;
}

static void write_quoted(FILE *file, const char *text) {
  fputc('"', file);
  for (const unsigned char *s = (const unsigned char *)text; *s;) {
    const int length = utf8_length(s);
    if (length == 0)
      fputs("\\ufffd", file);
    else if (*s == '"' || *s == '\\')
      fprintf(file, "\\%c", *s);
    else if (*s < 0x20)
      fprintf(file, "\\u%04x", *s);
    else
      fwrite(s, 1, (size_t)length, file);
    s += length ? length : 1;
  }
  fputc('"', file);
}

static void begin_value(Json *json, const char *name) {
  if (json->needs_comma) fputc(',', json->file);
  if (json->depth > 0 && json->depth <= INDENTED_DEPTH)
    fprintf(json->file, "\n%*s", 2 * json->depth, "");
  else if (json->needs_comma)
    fputc(' ', json->file);
  if (name) {
    write_quoted(json->file, name);
    fputs(": ", json->file);
  }
  json->needs_comma = true;
}

static void open_level(Json *json, const char *name, bool is_array) {
  begin_value(json, name);
  fputc(is_array ? '[' : '{', json->file);
  json->is_array = json->is_array << 1 | is_array;
  json->depth++;
  json->needs_comma = false;
}

void json_object(Json *json, const char *name) { open_level(json, name, false); }

void json_array(Json *json, const char *name) { open_level(json, name, true); }

void json_end(Json *json) {
  json->depth--;
  if (json->depth < INDENTED_DEPTH && json->needs_comma)
    fprintf(json->file, "\n%*s", 2 * json->depth, "");
  fputc(json->is_array & 1 ? ']' : '}', json->file);
  if (json->depth == 0) fputc('\n', json->file);
  json->is_array >>= 1;
  json->needs_comma = true;
}

void json_string(Json *json, const char *name, const char *value) {
  begin_value(json, name);
  if (value)
    write_quoted(json->file, value);
  else
    fputs("null", json->file);
}

void json_real(Json *json, const char *name, double value) {
  begin_value(json, name);
  fputs(isfinite(value) ? real_text(value).text : "null", json->file);
}

void json_int(Json *json, const char *name, int64_t value) {
  begin_value(json, name);
  fprintf(json->file, "%" PRId64, value);
}

void json_bool(Json *json, const char *name, bool value) {
  begin_value(json, name);
  fputs(value ? "true" : "false", json->file);
}
