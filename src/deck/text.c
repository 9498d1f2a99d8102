#include "deck/text.h"

#include "base/alloc.h"

#include <ctype.h>
#include <string.h>

enum { DROPPED = 0, COMPARED_BYTES = 64 };

/* Runs of characters, as the UTF-8 bytes that they share and the range of their last byte. */
static const struct Fold {
  const char *start;
  unsigned char first, last;
  char becomes;
  bool counts_up; /* the run becomes as many characters, from `becomes` on */
} folds[] = {{"\r", '\n', '\n', '\n', false},
             {"", '\r', '\r', '\n', false},
             {"", '\t', '\t', ' ', false},
             {"", '\v', '\f', ' ', false},
             {"", 0x1A, 0x1A, DROPPED, false},
             {"\xC2", 0xA0, 0xA0, ' ', false},
             {"\xC2", 0xAD, 0xAD, DROPPED, false},
             {"\xE2\x80", 0x80, 0x8A, ' ', false},
             {"\xE2\x80", 0x8B, 0x8F, DROPPED, false},
             {"\xE2\x80", 0x98, 0x9B, '\'', false},
             {"\xE2\x80", 0x9C, 0x9F, '"', false},
             {"\xE2\x80", 0xA8, 0xA9, '\n', false},
             {"\xE2\x80", 0xAA, 0xAE, DROPPED, false},
             {"\xE2\x80", 0xAF, 0xAF, ' ', false},
             {"\xE2\x81", 0x9F, 0x9F, ' ', false},
             {"\xE2\x81", 0xA0, 0xA9, DROPPED, false},
             {"\xE3\x80", 0x80, 0x80, ' ', false},
             {"\xEF\xBB", 0xBF, 0xBF, DROPPED, false},
             {"\xEF\xBC", 0x81, 0xBF, '!', true},
             {"\xEF\xBD", 0x80, 0x9E, '`', true}};

/* Returns the plain form of the character at `*text`, and steps over it. */
static char take_plain(const char **text) {
  for (const struct Fold *fold = folds;
       !isprint((unsigned char)**text) && fold < folds + COUNT_OF(folds); fold++) {
    const size_t length = strlen(fold->start);
    const unsigned char last = strncmp(*text, fold->start, length) == 0 ? (*text)[length] : 0;
    if (last < fold->first || last > fold->last) continue;
    *text += length + 1;
    return (char)(fold->becomes + (fold->counts_up ? last - fold->first : 0));
  }
  return *(*text)++;
}

char *text_plain(const char *text) {
  char *plain = NEW(char, strlen(text) + 1);
  for (char *out = plain; *text;) {
    *out = take_plain(&text);
    out += *out != DROPPED;
  }
  return plain;
}

void text_fold_dashes(char *text) {
  char *out = text;
  for (const unsigned char *s = (const unsigned char *)text; *s;) {
    const bool dash = s[0] == 0xE2 && s[1] == 0x80 && s[2] >= 0x90 && s[2] <= 0x95;
    const bool minus = s[0] == 0xE2 && s[1] == 0x88 && s[2] == 0x92;
    *out++ = (char)(dash || minus ? '-' : *s);
    s += dash || minus ? 3 : 1;
  }
  *out = 0;
}

char *text_trim(char *text) {
  const char *start = text + strspn(text, " \n");
  size_t length = strlen(start);
  while (length > 0 && (start[length - 1] == ' ' || start[length - 1] == '\n')) length--;
  memmove(text, start, length);
  text[length] = 0;
  return text;
}

bool text_has_control(const char *text) {
  for (; *text; text++)
    if (iscntrl((unsigned char)*text)) return true;
  return false;
}

const char *text_skip_quoted(const char *text) {
  const char quote = *text;
  if (quote != '"' && quote != '\'') return NULL;
  for (const char *s = text + 1; *s; s++)
    if (*s == quote && *++s != quote) return s;
  return NULL;
}

bool text_unquote(char *text) {
  const char quote = *text;
  const char *end = text_skip_quoted(text);
  if (!end || *end) return quote != '"' && quote != '\'';
  char *out = text;
  for (const char *s = text + 1; s < end - 1; s += *s == quote ? 2 : 1) *out++ = *s;
  *out = 0;
  return true;
}

int text_distance(const char *a, const char *b) {
  const int rows = (int)strnlen(a, COMPARED_BYTES), columns = (int)strnlen(b, COMPARED_BYTES);
  int cost[COMPARED_BYTES + 1] = {0};
  for (int j = 0; j <= columns; j++) cost[j] = j;
  for (int i = 0; i < rows; i++) {
    int diagonal = cost[0]++;
    for (int j = 0; j < columns; j++) {
      const int replace = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
      const int insert = LESSER(cost[j], cost[j + 1]) + 1;
      diagonal = cost[j + 1];
      cost[j + 1] = LESSER(replace, insert);
    }
  }
  return cost[columns];
}

Excerpt text_excerpt(const char *text) {
  Excerpt excerpt = {""};
  size_t length = strnlen(text, sizeof excerpt.text - sizeof "...");
  while (length > 0 && (text[length] & 0xC0) == 0x80) length--;
  for (size_t i = 0; i < length; i++)
    excerpt.text[i] = (char)(iscntrl((unsigned char)text[i]) ? '?' : text[i]);
  if (text[length]) memcpy(excerpt.text + length, "...", sizeof "...");
  return excerpt;
}

char *text_aside(const char *sentence) {
  if (!sentence || !*sentence) return NEW(char, 1);
  const int length = (int)strlen(sentence);
  return alloc_format(" (%.*s)", length - (sentence[length - 1] == '.'), sentence);
}
