#include "deck/text.h"

#include "base/alloc.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { REPLACEMENT = 0xFFFD, DROPPED = 0, COMPARED_BYTES = 64 };

/* Not iconv: one deck can mix UTF-8 with Latin-1, and glibc's converters are shared objects that
 * every rank would load. */
typedef struct {
  const unsigned char *at, *end;
  int width; /* bytes per code unit */
  bool big_endian;
} Decoder;

/* Without a byte-order mark, wide text shows in the zero bytes of its mostly ASCII characters. */
static Decoder decoder_create(const unsigned char *bytes, size_t size) {
  Decoder decoder = {.at = bytes, .end = bytes + size, .width = 1};
  if (size < 4) return decoder;
  const size_t sampled = LESSER(size, 256) / 4;
  size_t zeros[4] = {0};
  for (size_t i = 0; i < 4 * sampled; i++) zeros[i % 4] += bytes[i] == 0;
  const size_t even = zeros[0] + zeros[2], odd = zeros[1] + zeros[3];
  const bool little_mark = bytes[0] == 0xFF && bytes[1] == 0xFE;
  const bool big_mark = bytes[0] == 0xFE && bytes[1] == 0xFF;
  if (!little_mark && !big_mark && 2 * GREATER(even, odd) <= sampled) return decoder;
  decoder.big_endian = big_mark || (!little_mark && even > odd);
  const size_t high = decoder.big_endian ? 0 : 2;
  decoder.width = zeros[high] == sampled && zeros[high + 1] == sampled ? 4 : 2;
  return decoder;
}

static uint32_t next_unit(Decoder *decoder) {
  uint32_t unit = 0;
  for (int i = 0; i < decoder->width && decoder->at < decoder->end; i++)
    unit |= (uint32_t)*decoder->at++ << 8 * (decoder->big_endian ? decoder->width - 1 - i : i);
  return unit;
}

static bool is_character(uint32_t c) { return c < 0xD800 || (c > 0xDFFF && c <= 0x10FFFF); }

static uint32_t next_wide(Decoder *decoder) {
  const uint32_t first = next_unit(decoder);
  if (is_character(first)) return first;
  Decoder ahead = *decoder;
  const uint32_t second = next_unit(&ahead);
  if (first >> 10 != 0xD800 >> 10 || second >> 10 != 0xDC00 >> 10) return REPLACEMENT;
  *decoder = ahead;
  return 0x10000 + ((first & 0x3FF) << 10) + (second & 0x3FF);
}

/* A byte that starts no UTF-8 sequence is Latin-1, or the punctuation of Windows-1252. */
static uint32_t next_narrow(Decoder *decoder) {
  static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
  static const uint32_t from_0x91[] = {0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014};
  const uint32_t first = *decoder->at++;
  if (first < 0x80) return first;
  const int more = (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0);
  bool valid = more > 0 && first <= 0xF4 && more <= decoder->end - decoder->at;
  uint32_t c = first & (0x3FU >> more);
  for (int i = 0; valid && i < more; i++) {
    valid = (decoder->at[i] & 0xC0) == 0x80;
    c = c << 6 | (decoder->at[i] & 0x3F);
  }
  if (valid && c >= least[more] && is_character(c)) {
    decoder->at += more;
    return c;
  }
  if (first >= 0x91 && first <= 0x97) return from_0x91[first - 0x91];
  return first < 0xA0 ? REPLACEMENT : first;
}

static uint32_t plain(uint32_t c) {
  static const struct {
    uint32_t first, last, becomes;
  } folds[] = {
      {0, 0, TEXT_BINARY},       {'\t', '\t', ' '},     {'\v', '\f', ' '},
      {'\r', '\r', '\n'},        {0x1A, 0x1A, DROPPED}, {0xA0, 0xA0, ' '},
      {0xAD, 0xAD, DROPPED},     {0x2000, 0x200A, ' '}, {0x200B, 0x200F, DROPPED},
      {0x2018, 0x201B, '\''},    {0x201C, 0x201F, '"'}, {0x2028, 0x2029, '\n'},
      {0x202A, 0x202E, DROPPED}, {0x202F, 0x202F, ' '}, {0x205F, 0x205F, ' '},
      {0x2060, 0x2069, DROPPED}, {0x3000, 0x3000, ' '}, {0xFEFF, 0xFEFF, DROPPED},
  };
  if (c >= ' ' && c < 0x80) return c;
  if (c >= 0xFF01 && c <= 0xFF5E) return c - 0xFF01 + '!'; /* full-width ASCII */
  for (size_t i = 0; i < COUNT_OF(folds) && c >= folds[i].first; i++)
    if (c <= folds[i].last) return folds[i].becomes;
  return c;
}

static char *put_utf8(char *out, uint32_t c) {
  static const uint32_t lead[] = {0, 0xC0, 0xE0, 0xF0};
  const int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
  *out++ = (char)(lead[more] | c >> 6 * more);
  for (int i = more - 1; i >= 0; i--) *out++ = (char)(0x80 | (c >> 6 * i & 0x3F));
  return out;
}

char *text_decode(const char *bytes, size_t size) {
  char *text = NEW(char, 3 * size + 1), *out = text;
  if (size == 0) return text;
  Decoder decoder = decoder_create((const unsigned char *)bytes, size);
  for (uint32_t previous = 0; decoder.at < decoder.end;) {
    const uint32_t c = decoder.width == 1 ? next_narrow(&decoder) : next_wide(&decoder);
    const uint32_t folded = previous == '\r' && c == '\n' ? DROPPED : plain(c);
    if (folded != DROPPED) out = put_utf8(out, folded);
    previous = c;
  }
  /* One final NUL is a C string's terminator, as HDF5 may store it. */
  if (out > text && out[-1] == TEXT_BINARY && bytes[size - 1] == 0) out[-1] = 0;
  return text;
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
