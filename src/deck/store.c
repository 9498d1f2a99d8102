#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for tdestroy
#include "deck/store.h"

#include <ctype.h>
#include <search.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>

Deck *deck_create(KeyTables tables) {
  Deck *deck = NEW(Deck, 1);
  deck->tables = tables;
  return deck;
}

static void entry_destroy(void *item) {
  Entry *entry = item;
  value_free(&entry->value);
  free(entry->name);
  free(entry->stored);
  free(entry);
}

static void block_destroy(void *item) {
  Block *block = item;
  tdestroy(block->entry_tree, entry_destroy);
  free(block->entries.items);
  free(block->name);
  free(block);
}

void deck_destroy(Deck *deck) {
  if (!deck) return;
  tdestroy(deck->block_tree, block_destroy);
  for (size_t i = 0; i < deck->origins.count; i++) free(deck->origins.items[i]);
  for (size_t i = 0; i < DECK_MAX_WARNINGS; i++) free(deck->warnings[i]);
  free(deck->blocks.items);
  free(deck->origins.items);
  free(deck);
}

static int by_name(const void *a, const void *b) {
  return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static void *tree_find(void *const *tree, const char *name) {
  void *const *node = tfind(&name, tree, by_name);
  return node ? *node : NULL;
}

static void tree_add(Deck *deck, void **tree, const void *item) {
  if (!tsearch(item, tree, by_name)) alloc_fail(1, sizeof item);
  deck->name_count++;
}

Block *store_find_block(const Deck *deck, const char *name) {
  return tree_find(&deck->block_tree, name);
}

Entry *store_find_entry(const Deck *deck, const char *block, const char *name) {
  const Block *home = store_find_block(deck, block);
  return home ? tree_find(&home->entry_tree, name) : NULL;
}

Block *store_block(Deck *deck, const char *name) {
  Block *block = store_find_block(deck, name);
  if (block) return block;
  block = NEW(Block, 1);
  block->name = alloc_format("%s", name);
  for (char *s = block->name; *s; s++) *s = (char)tolower((unsigned char)*s);
  block->known = keys_find(deck->tables, name, NULL) != NULL;
  ARRAY_PUSH(&deck->blocks, block);
  tree_add(deck, &deck->block_tree, block);
  return block;
}

Entry *store_entry(Deck *deck, Block *block, const char *name) {
  Entry *entry = tree_find(&block->entry_tree, name);
  if (entry) return entry;
  entry = NEW(Entry, 1);
  entry->key = block->known ? keys_find(deck->tables, block->name, name) : NULL;
  const bool has_spelling = entry->key && strcasecmp(entry->key->name, name) == 0;
  entry->name = alloc_format("%s", has_spelling ? entry->key->name : name);
  ARRAY_PUSH(&block->entries, entry);
  tree_add(deck, &block->entry_tree, entry);
  return entry;
}

static bool is_override(Place place) { return place.origin && place.line == 0; }

DeckEntry store_describe(const Block *block, const Entry *entry) {
  const KeyType type = entry->key ? entry->key->type : KEY_IGNORED;
  const bool is_stored = entry->stored && strcmp(entry->stored, entry->value.text) == 0;
  return (DeckEntry){.block = block->name,
                     .name = entry->name,
                     .value = entry->value.text,
                     .given = entry->given,
                     .overridden = is_override(entry->place),
                     .is_new = entry->given && entry->place.origin && !is_stored,
                     .unused = !entry->read && type != KEY_IGNORED && type != KEY_REFUSED,
                     .known = entry->key != NULL,
                     .faulty = entry->value.fault != NULL,
                     .lacking = entry->value.lacking};
}

void deck_filter(Deck *deck, bool (*keeps)(const DeckEntry *entry, void *context), void *context) {
  size_t blocks_kept = 0;
  for (size_t b = 0; b < deck->blocks.count; b++) {
    Block *block = deck->blocks.items[b];
    const DeckEntry whole = {
        .block = block->name, .overridden = is_override(block->place), .known = block->known};
    if (!keeps(&whole, context)) {
      tdelete(block, &deck->block_tree, by_name);
      block_destroy(block);
      continue;
    }
    deck->blocks.items[blocks_kept++] = block;
    size_t entries_kept = 0;
    for (size_t e = 0; e < block->entries.count; e++) {
      Entry *entry = block->entries.items[e];
      const DeckEntry described = store_describe(block, entry);
      if (keeps(&described, context)) {
        block->entries.items[entries_kept++] = entry;
      } else {
        tdelete(entry, &block->entry_tree, by_name);
        entry_destroy(entry);
      }
    }
    block->entries.count = entries_kept;
  }
  deck->blocks.count = blocks_kept;
}

void store_give_block(Block *block, Place place) {
  if (block->given) return;
  block->given = true;
  block->place = place;
}

void store_value(Deck *deck, const char *block, Entry *entry, const char *written) {
  value_free(&entry->value);
  entry->value = value_parse(entry->key, written);
  entry->written = text_excerpt(written);
  if (text_has_control(written))
    store_report_key(deck, SEVERITY_ERROR, block, entry->name, "holds a control character");
}

void store_report(Deck *deck, Severity severity, Place place, const char *format, ...) {
  if (severity != SEVERITY_ERROR && ++deck->warning_count > DECK_MAX_WARNINGS) return;
  char cause[sizeof deck->error.message], line[16] = "";
  va_list args;
  va_start(args, format);
  vsnprintf(cause, sizeof cause, format, args);
  va_end(args);
  if (!place.origin)
    place.origin = deck->origins.count > 0 ? deck->origins.items[deck->origins.count - 1] : "deck";
  if (place.line > 0) snprintf(line, sizeof line, ":%d", place.line);
  if (severity == SEVERITY_ERROR)
    error_set(&deck->error, STATUS_BAD_INPUT, "%s%s: %s", place.origin, line, cause);
  else
    deck->warnings[deck->warning_count - 1] = alloc_format("%s%s: %s", place.origin, line, cause);
}

void store_report_key(Deck *deck, Severity severity, const char *block, const char *name,
                      const char *cause) {
  const Block *home = store_find_block(deck, block);
  const Entry *entry = name ? store_find_entry(deck, block, name) : NULL;
  Place place = home ? home->place : (Place){0};
  if (entry && entry->given) place = entry->place;
  if (!name)
    store_report(deck, severity, place, "<%s>: %s", block, cause);
  else if (!entry || !*entry->written.text)
    store_report(deck, severity, place, "%s/%s: %s", block, name, cause);
  else
    store_report(deck, severity, place, "%s/%s = %s%s: %s", block, name, entry->written.text,
                 entry->given ? "" : " (the default)", cause);
}
