#include "deck/store.h"

#include "deck/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <strings.h>

Deck *deck_create(KeyTables tables) {
  Deck *deck = NEW(Deck, 1);
  deck->tables = tables;
  deck->slot_count = 64;
  deck->slots = NEW(Slot, deck->slot_count);
  deck->cursor = NEW(BlockCursor, 1);
  return deck;
}

static void block_destroy(Block *block) {
  for (size_t i = 0; i < block->entries.count; i++) {
    Entry *entry = block->entries.items[i];
    value_free(&entry->value);
    free(entry->written);
    free(entry->name);
    free(entry);
  }
  free(block->entries.items);
  free(block->name);
  free(block);
}

void deck_destroy(Deck *deck) {
  if (!deck) return;
  for (size_t i = 0; i < deck->blocks.count; i++) block_destroy(deck->blocks.items[i]);
  for (size_t i = 0; i < deck->origins.count; i++) free(deck->origins.items[i]);
  for (size_t i = 0; i < deck->warnings.count; i++) free(deck->warnings.items[i]);
  free(deck->blocks.items);
  free(deck->origins.items);
  free(deck->warnings.items);
  free(deck->cursor->prefix);
  free(deck->cursor);
  free(deck->slots);
  free(deck);
}

static uint64_t hash_name(uint64_t hash, const char *name) { /* FNV-1a */
  for (; *name; name++) hash = (hash ^ (uint64_t)tolower((unsigned char)*name)) * 0x100000001B3U;
  return hash;
}

static bool slot_holds(const Slot *slot, const char *block, const char *name) {
  if (name ? !slot->entry || strcasecmp(slot->entry->name, name) != 0 : slot->entry != NULL)
    return false;
  return strcasecmp(slot->block->name, block) == 0;
}

/* The slot that holds the name, or the empty one where it belongs. */
static Slot *slot_for(const Deck *deck, const char *block, const char *name) {
  const uint64_t hash = hash_name(hash_name(0xCBF29CE484222325U, block) + 1, name ? name : "");
  size_t i = (size_t)(hash ^ hash >> 32) % deck->slot_count;
  while (deck->slots[i].block && !slot_holds(&deck->slots[i], block, name))
    i = (i + 1) % deck->slot_count;
  return &deck->slots[i];
}

static void slot_fill(Deck *deck, Slot slot) {
  *slot_for(deck, slot.block->name, slot.entry ? slot.entry->name : NULL) = slot;
}

static void slot_add(Deck *deck, Slot slot) {
  slot_fill(deck, slot);
  if (2 * ++deck->name_count < deck->slot_count) return;
  Slot *old = deck->slots;
  const size_t old_count = deck->slot_count;
  deck->slot_count *= 2;
  deck->slots = NEW(Slot, deck->slot_count);
  for (size_t i = 0; i < old_count; i++)
    if (old[i].block) slot_fill(deck, old[i]);
  free(old);
}

Slot store_find(const Deck *deck, const char *block, const char *name) {
  return (Slot){.block = slot_for(deck, block, NULL)->block,
                .entry = name ? slot_for(deck, block, name)->entry : NULL};
}

Block *store_block(Deck *deck, const char *name) {
  Block *block = slot_for(deck, name, NULL)->block;
  if (block) return block;
  block = NEW(Block, 1);
  block->name = alloc_format("%s", name);
  for (char *s = block->name; *s; s++) *s = (char)tolower((unsigned char)*s);
  block->known = keys_find(deck->tables, name, NULL) != NULL;
  ARRAY_PUSH(&deck->blocks, block);
  slot_add(deck, (Slot){.block = block});
  return block;
}

Entry *store_entry(Deck *deck, Block *block, const char *name) {
  Entry *entry = slot_for(deck, block->name, name)->entry;
  if (entry) return entry;
  entry = NEW(Entry, 1);
  entry->key = block->known ? keys_find(deck->tables, block->name, name) : NULL;
  const bool has_spelling = entry->key && strcasecmp(entry->key->name, name) == 0;
  entry->name = alloc_format("%s", has_spelling ? entry->key->name : name);
  ARRAY_PUSH(&block->entries, entry);
  slot_add(deck, (Slot){.block = block, .entry = entry});
  return entry;
}

void store_give_block(Deck *deck, Block *block, Place place) {
  if (block->given) return;
  block->given = true;
  block->place = place;
  deck->cursor->position = 0;
  deck->cursor->index = 0;
}

void store_value(Entry *entry, const char *written) {
  value_free(&entry->value);
  entry->value = value_parse(entry->key, written);
  free(entry->written);
  entry->written = text_excerpt(written);
}

void store_report(Deck *deck, Severity severity, Place place, const char *format, ...) {
  if (severity == SEVERITY_WARNING && deck->warnings.count >= DECK_MAX_WARNINGS) {
    deck->warnings_dropped++;
    return;
  }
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
    ARRAY_PUSH(&deck->warnings, alloc_format("%s%s: %s", place.origin, line, cause));
}

void store_report_key(Deck *deck, Severity severity, const char *block, const char *name,
                      const char *cause) {
  const Slot slot = store_find(deck, block, name);
  const Entry *entry = slot.entry;
  Place place = slot.block ? slot.block->place : (Place){0};
  if (entry && entry->given) place = entry->place;
  if (!name)
    store_report(deck, severity, place, "<%s>: %s", block, cause);
  else if (!entry || !entry->written || !*entry->written)
    store_report(deck, severity, place, "%s/%s: %s", block, name, cause);
  else
    store_report(deck, severity, place, "%s/%s = %s%s: %s", block, name, entry->written,
                 entry->given ? "" : " (the default)", cause);
}
