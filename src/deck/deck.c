/* Reading and setting single keys. */
#include "deck/store.h"

#include <stdarg.h>
#include <string.h>
#include <strings.h>

static _Noreturn void misuse(const char *block, const char *name, const char *cause) {
  fprintf(stderr, "stoa: bug: the key %s/%s %s\n", block, name, cause);
  abort();
}

static void require_row(const Deck *deck, const char *block, const char *name) {
  if (!keys_find(deck->tables, block, name)) misuse(block, name ? name : "*", "has no row");
}

static Entry *entry_for(Deck *deck, const char *block, const char *name) {
  Entry *entry = store_entry(deck, store_block(deck, block), name);
  if (!entry->key) misuse(block, name, "has no row");
  return entry;
}

void deck_report(Deck *deck, Severity severity, const char *block, const char *name,
                 const char *format, ...) {
  require_row(deck, block, name);
  if (severity == SEVERITY_DISREGARDED) entry_for(deck, block, name)->read = false;
  if (deck_failed(deck)) return; /* after an error, reads return placeholder values */
  va_list args;
  va_start(args, format);
  char *cause = alloc_vformat(format, args);
  va_end(args);
  store_report_key(deck, severity, block, name, cause);
  free(cause);
}

DeckEntry deck_entry(const Deck *deck, const char *block, const char *name) {
  const Entry *entry = store_find_entry(deck, block, name);
  return entry ? store_describe(store_find_block(deck, block), entry) : (DeckEntry){0};
}

bool deck_has(const Deck *deck, const char *block, const char *name) {
  require_row(deck, block, name);
  const Entry *entry = store_find_entry(deck, block, name);
  return entry && entry->given;
}

const char *deck_peek(const Deck *deck, const char *block, const char *name) {
  const Entry *entry = store_find_entry(deck, block, name);
  return entry && entry->given ? entry->value.text : "";
}

bool deck_has_block(const Deck *deck, const char *block) {
  const Block *found = store_find_block(deck, block);
  return found && found->given;
}

const char *deck_block(const Deck *deck, const char *prefix, int index) {
  for (size_t b = 0; b < deck->blocks.count; b++) {
    const Block *block = deck->blocks.items[b];
    if (block->given && strncasecmp(block->name, prefix, strlen(prefix)) == 0 && index-- == 0)
      return block->name;
  }
  return NULL;
}

static void assign(Deck *deck, const char *block, Entry *entry, const char *format, va_list args) {
  char *bytes = alloc_vformat(format, args);
  char *text = text_trim(text_plain(bytes));
  free(bytes);
  store_value(deck, block, entry, text);
  free(text);
}

void deck_set(Deck *deck, const char *block, const char *name, const char *format, ...) {
  Entry *entry = entry_for(deck, block, name);
  store_give_block(store_block(deck, block), (Place){0});
  entry->given = true;
  entry->derived = false;
  entry->place = (Place){0};
  va_list args;
  va_start(args, format);
  assign(deck, block, entry, format, args);
  va_end(args);
}

void deck_default(Deck *deck, const char *block, const char *name, const char *format, ...) {
  Entry *entry = entry_for(deck, block, name);
  if (entry->given) return;
  entry->derived = true;
  va_list args;
  va_start(args, format);
  assign(deck, block, entry, format, args);
  va_end(args);
}

static void report_required(Deck *deck, const char *block, const Entry *entry) {
  const Key *key = entry->key;
  const bool is_word = key->type == KEY_WORD;
  char *hint = text_aside(is_word ? strstr(entry->value.fault, "the choices") : key->help);
  const bool is_empty = !deck->blocks.items[0]->given;
  deck_reject(deck, block, entry->name, "required, but %s%s",
              is_empty ? "the deck is empty" : "not given", hint);
  free(hint);
}

/* `types` has a bit for each type of row that the caller can read. */
static const Entry *read_entry(Deck *deck, const char *block, const char *name, unsigned types) {
  Entry *entry = entry_for(deck, block, name);
  const Key *key = entry->key;
  if (!(types & 1U << key->type)) misuse(block, name, "is read as the wrong type");
  entry->read = true;
  if (!entry->value.text && key->fallback && *key->fallback != '(') {
    store_value(deck, block, entry, key->fallback);
  } else if (!entry->value.text) {
    entry->value = value_parse(key, "");
    report_required(deck, block, entry);
  }
  if (entry->value.fault)
    store_report_key(deck, SEVERITY_ERROR, block, entry->name, entry->value.fault);
  return entry;
}

int64_t deck_int(Deck *deck, const char *block, const char *name) {
  return read_entry(deck, block, name, 1U << KEY_INT)->value.integer;
}

double deck_real(Deck *deck, const char *block, const char *name) {
  return read_entry(deck, block, name, 1U << KEY_REAL | 1U << KEY_INT)->value.real;
}

bool deck_bool(Deck *deck, const char *block, const char *name) {
  return read_entry(deck, block, name, 1U << KEY_BOOL)->value.integer != 0;
}

int deck_choice(Deck *deck, const char *block, const char *name) {
  return (int)read_entry(deck, block, name, 1U << KEY_WORD | 1U << KEY_REFUSED)->value.integer;
}

const char *deck_text(Deck *deck, const char *block, const char *name) {
  const Value *value = &read_entry(deck, block, name, ~0U)->value;
  return value->fault ? value->texts[0] : value->text;
}

const double *deck_reals(Deck *deck, const char *block, const char *name, int *count) {
  const Value *value = &read_entry(deck, block, name, 1U << KEY_REALS)->value;
  *count = value->count;
  return value->reals;
}

const char *const *deck_texts(Deck *deck, const char *block, const char *name, int *count) {
  const Value *value = &read_entry(deck, block, name, 1U << KEY_TEXTS)->value;
  *count = value->count;
  return (const char *const *)value->texts;
}
