/* The deck dialect. This file turns a deck into the subset of INI that every build of inih reads
 * alike: no comments, indentation or continuations, and short lines. inih then splits and trims the
 * assignments, and finds the lines that are none. */
#include "base/json.h"
#include "deck/store.h"

#include <ini.h>
#include <string.h>
#include <strings.h>

static const char NOT_IN_NAMES[] = " <>[]=#;:&,\"'";

typedef struct {
  Deck *deck;
  char *rest; /* the lines not yet taken; NULL after the last */
  int lines_taken;
  char *ahead;      /* a line taken to see whether it continues a value, which it did not */
  Place place;      /* of the current statement */
  char *statement;  /* an assignment that inih has been given, and has not yet handed back */
  const char *tail; /* the end of it, held back from inih */
  Block *block;     /* the open one; not left to inih, which cuts long names */
  bool in_comment, ended;
  const char *remark;     /* the last comment line before the last line taken, or NULL */
  bool parthenon_default; /* by the comment on the last line taken */
} Parser;

static void reject_text(Deck *deck, Place place, const char *text, const char *cause) {
  store_report(deck, SEVERITY_ERROR, place, "%s: %s", text_excerpt(text).text, cause);
}

static bool is_name(const char *name) {
  return *name && !strpbrk(name, NOT_IN_NAMES) && !text_has_control(name) &&
         strlen(name) <= DECK_MAX_NAME_BYTES;
}

/* Another encoding's blanks and quotes would pass for part of a name or a value. */
static void require_utf8(Deck *deck, Place place, const char *text) {
  if (!is_utf8(text))
    reject_text(deck, place, text, "has bytes that are not UTF-8; save the deck as UTF-8");
}

static bool accept_name(Deck *deck, Place place, const char *name) {
  require_utf8(deck, place, name);
  if (deck->name_count >= DECK_MAX_NAMES)
    store_report(deck, SEVERITY_ERROR, place, "a deck may have at most %d blocks and keys",
                 DECK_MAX_NAMES);
  else if (!is_name(name))
    store_report(deck, SEVERITY_ERROR, place,
                 "'%s' is not a name, which has 1 to %d bytes, no space and none of%s",
                 text_excerpt(name).text, DECK_MAX_NAME_BYTES, NOT_IN_NAMES);
  return !deck_failed(deck);
}

static void remove_spaces(char *text) {
  char *out = text;
  for (; *text; text++)
    if (*text != ' ') *out++ = *text;
  *out = 0;
}

static Block *open_block(Deck *deck, Place place, const char *name) {
  static const char *const athena_blocks[] = {"mesh", "meshblock", "time"};
  if (!accept_name(deck, place, name)) return NULL;
  Block *block = store_block(deck, name);
  store_give_block(block, place);
  for (size_t i = 0; i < COUNT_OF(athena_blocks); i++)
    if (!block->known && strcmp(block->name, athena_blocks[i]) == 0)
      store_report(deck, SEVERITY_ERROR, place,
                   "<%s>: Athena++ decks are not supported; Parthenon decks have <parthenon/%s>",
                   block->name, block->name);
  return block;
}

static bool is_marked_derived(const char *remark, const char *name, const char *value) {
  if (!remark) return false;
  char *plain = alloc_format("%s", value);
  text_unquote(plain);
  char *mark = text_trim(alloc_format(DERIVED_COMMENT, name, plain));
  const bool marked = strcmp(remark, mark) == 0;
  free(mark);
  free(plain);
  return marked;
}

static void give(const Parser *parser, const char *name, const char *value) {
  Deck *deck = parser->deck;
  Block *block = parser->block;
  const Place place = parser->place;
  require_utf8(deck, place, value);
  if (!accept_name(deck, place, name)) return;
  Entry *entry = store_entry(deck, block, name);
  const bool derived = entry->key && is_marked_derived(parser->remark, name, value);
  if (derived && entry->given) return;
  const Place before = entry->given ? entry->place : (Place){0};
  char *old = entry->value.text;
  entry->value.text = NULL;
  entry->given = !derived;
  entry->derived = derived;
  entry->parthenon_default = parser->parthenon_default;
  entry->place = place;
  store_value(deck, block->name, entry, value);
  if (old && before.origin == place.origin && place.line > 0 && strcmp(old, entry->value.text) != 0)
    store_report(deck, SEVERITY_WARNING, place, "%s/%s = %s: replaces the value on line %d",
                 block->name, entry->name, entry->written.text, before.line);
  free(old);
}

/* `#` starts a comment anywhere outside quotes. `;` does so only beside a space or an end of the
 * line, so that `1;2` is refused and not read as 1. A quote opens only a value or a list item. */
static void cut_comment(char *line) {
  bool item_starts = true;
  for (char *s = line; *s; s++) {
    const char *closed = item_starts ? text_skip_quoted(s) : NULL;
    if (closed) {
      s += closed - s - 1;
    } else if (*s == '#' || (*s == ';' && (s == line || s[-1] == ' ' || s[1] == 0))) {
      *s = 0;
      return;
    }
    if (*s != ' ') item_starts = *s == '=' || *s == ',';
  }
}

/* The next line with something on it, trimmed and without its comment; or NULL. */
static char *take_line(Parser *parser) {
  char *line = parser->ahead;
  parser->ahead = NULL;
  parser->remark = NULL;
  while (!line && parser->rest) {
    line = strsep(&parser->rest, "\n");
    parser->lines_taken++;
    parser->parthenon_default =
        strstr(text_trim(line), "# Default value added at run time") != NULL;
    if (*line == '#') {
      parser->remark = line;
      line = NULL;
      continue;
    }
    cut_comment(line);
    if (*text_trim(line) == 0) line = NULL;
  }
  return line;
}

static bool is_header(const char *line) { return *line == '<' || *line == '['; }

/* Joins in place the lines that continue `line`. A header or an assignment never does. */
static void join_continuations(Parser *parser, char *line) {
  for (char *end = line + strlen(line); end > line && end[-1] == '&';) {
    do *--end = 0;
    while (end > line && end[-1] == ' ');
    const Place place = {parser->place.origin, parser->lines_taken};
    char *next = take_line(parser);
    if (!next || is_header(next) || (strchr(next, '=') && !text_skip_quoted(next))) {
      store_report(parser->deck, SEVERITY_WARNING, place,
                   "nothing continues this line, so its '&' is ignored");
      parser->ahead = next;
      return;
    }
    const size_t length = strlen(next);
    memmove(end, next, length + 1);
    end += length;
  }
}

static void skip_rest(Parser *parser) {
  parser->ended = true;
  const char *line = take_line(parser);
  while (line && !strchr(line, '=')) line = take_line(parser);
  parser->rest = NULL;
  if (!line) return;
  store_report(parser->deck, SEVERITY_WARNING, (Place){parser->place.origin, parser->lines_taken},
               "%s: ignored, like all that follows the <par_end> on line %d",
               text_excerpt(line).text, parser->place.line);
}

static void read_header(Parser *parser, const char *line) {
  const size_t length = strcspn(line + 1, "<>[]");
  const char *close = line + 1 + length;
  char *name = memcpy(NEW(char, length + 1), line + 1, length);
  remove_spaces(name);
  const bool closed = *close == (*line == '<' ? '>' : ']');
  if (parser->in_comment && !(closed && !close[1] && is_name(name)) &&
      !keys_find(parser->deck->tables, name, NULL)) {
    /* Free text, such as "[1] Sod 1978". */
  } else if (!closed) {
    reject_text(parser->deck, parser->place, line, "a block header reads <name> or [name]");
  } else if (strpbrk(close, "=<[")) {
    reject_text(parser->deck, parser->place, line, "a block header needs a line of its own");
  } else if (strcasecmp(name, "par_end") == 0) {
    skip_rest(parser);
  } else {
    parser->in_comment = strcasecmp(name, "comment") == 0;
    if (!parser->in_comment) parser->block = open_block(parser->deck, parser->place, name);
  }
  free(name);
}

/* Gives inih as much of the statement as fits, up to any ':' or ';', which it would act on. */
static void offer_statement(Parser *parser, char *statement, char *buffer, size_t size) {
  size_t length = 0;
  const char *s = statement;
  bool in_value = false;
  for (; *s && *s != ':' && *s != ';' && length + 4 < size; s++) {
    if (!in_value && s[0] == ' ' && s[1] == ' ') continue; /* padding can be any length */
    in_value |= *s == '=';
    buffer[length++] = *s;
  }
  for (; length > 0 && s[-1] == ' ' && buffer[length - 1] == ' '; s--) length--;
  if (length == 0) buffer[length++] = '?'; /* a blank line would pass */
  memcpy(buffer + length, "\n", 2);
  parser->statement = statement;
  parser->tail = s;
}

static char *on_line_wanted(char *buffer, int size, void *context) {
  Parser *parser = context;
  while (!parser->statement && !deck_failed(parser->deck)) {
    char *line = take_line(parser);
    if (!line) break;
    parser->place.line = parser->lines_taken;
    if (is_header(line)) {
      read_header(parser, line);
    } else if (!parser->in_comment) {
      join_continuations(parser, line);
      offer_statement(parser, line, buffer, (size_t)size);
      return buffer;
    }
  }
  return NULL;
}

static int on_assignment(void *context, const char *section, const char *name, const char *value) {
  Parser *parser = context;
  (void)section;
  if (!value) return 1; /* some builds report bare words */
  if (parser->block) {
    char *whole = text_trim(alloc_format("%s%s", value, parser->tail));
    give(parser, name, whole);
    free(whole);
  } else {
    reject_text(parser->deck, parser->place, parser->statement, "comes before any <block>");
  }
  parser->statement = NULL;
  return 1;
}

static void reject_statement(const Parser *parser) {
  char *statement = parser->statement, *equals = strchr(statement, '=');
  if (equals) { /* inih never saw it, so the fault is in the name */
    *equals = 0;
    accept_name(parser->deck, parser->place, text_trim(statement));
  }
  reject_text(parser->deck, parser->place, statement,
              "expected 'key = value', a <block> or a # comment");
}

void deck_parse(Deck *deck, const char *origin, const char *bytes, size_t size) {
  char *kept_origin = alloc_format("%s", origin), *raw = memcpy(NEW(char, size + 1), bytes, size);
  /* NUL bytes may end the text, or follow <par_end>. The lines before them tell which. */
  const bool has_nul = strlen(raw) + 1 < size;
  char *text = text_plain(raw), *last_line = strrchr(text, '\n');
  if (has_nul) *(last_line ? last_line + 1 : text) = 0;
  ARRAY_PUSH(&deck->origins, kept_origin);
  Parser parser = {.deck = deck, .rest = text, .place = {.origin = kept_origin}};
  const int outcome = ini_parse_stream(on_line_wanted, &parser, on_assignment, &parser);
  if (parser.statement) reject_statement(&parser);
  if (outcome != 0) store_report(deck, SEVERITY_ERROR, parser.place, "inih failed (%d)", outcome);
  if (has_nul && !parser.ended)
    store_report(deck, SEVERITY_ERROR, (Place){kept_origin, parser.lines_taken},
                 "NUL bytes, so the file is binary, UTF-16 or UTF-32; save the deck as UTF-8, or "
                 "convert it with `iconv -f UTF-16 -t UTF-8`");
  free(raw);
  free(text);
}

void deck_override(Deck *deck, const char *argument) {
  const Place place = {.origin = "command line"};
  char *text = text_trim(text_plain(argument));
  text_unquote(text);
  char *value = text, *path = strsep(&value, "="), *slash = strrchr(path, '/');
  if (value && slash) {
    *slash = 0;
    remove_spaces(path);
    if (strcasecmp(path, "par_end") == 0) reject_text(deck, place, argument, "not a block");
    Block *block = strcasecmp(path, "comment") == 0 ? NULL : open_block(deck, place, path);
    const Parser parser = {.deck = deck, .place = place, .block = block};
    if (block) give(&parser, text_trim(slash + 1), text_trim(value));
  } else {
    reject_text(deck, place, argument, "expected block/key=value");
  }
  free(text);
}
