/* The resolved deck, key by key or as text. */
#include "deck/store.h"

#include <string.h>

void deck_visit(const Deck *deck, void (*visit)(const DeckEntry *entry, void *context),
                void *context) {
  for (size_t b = 0; b < deck->blocks.count; b++) {
    const Block *block = deck->blocks.items[b];
    for (size_t e = 0; e < block->entries.count; e++) {
      const DeckEntry entry = store_describe(block, block->entries.items[e]);
      visit(&entry, context);
    }
  }
}

/* Parthenon knows no quotes, so only a value that would otherwise be misread gets them. */
static void put_value(FILE *out, const char *text) {
  const size_t length = strlen(text);
  if (length == 0 ||
      (!strpbrk(text, "#;") && !strchr("\"' ", *text) && !strchr("& ", text[length - 1]))) {
    fputs(text, out);
    return;
  }
  fputc('"', out);
  for (; *text; text++) fputs(*text == '"' ? "\"\"" : (char[]){*text, 0}, out);
  fputc('"', out);
}

static void put_block(FILE *out, const Block *block, bool defaults) {
  if (!block->given && !defaults) return;
  fprintf(out, "<%s>\n", block->name);
  for (size_t e = 0; e < block->entries.count; e++) {
    const Entry *entry = block->entries.items[e];
    if (!entry->given && (!defaults || entry->value.fault)) continue;
    if (entry->derived) fprintf(out, DERIVED_COMMENT "\n", entry->name, entry->value.text);
    fprintf(out, "%s = ", entry->name);
    put_value(out, entry->value.text);
    fputc('\n', out);
  }
  fputc('\n', out);
}

char *deck_dump(const Deck *deck, bool stoa_defaults) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  if (!out) alloc_fail(1, BUFSIZ);
  for (size_t b = 0; b < deck->blocks.count; b++) {
    const Block *block = deck->blocks.items[b];
    put_block(out, block, stoa_defaults || strncmp(block->name, "stoa/", 5) != 0);
  }
  fputs("<par_end>\n", out);
  const bool whole = !ferror(out);
  if (fclose(out) != 0 || !whole) alloc_fail(size, 1);
  return text;
}

Deck *deck_copy(const Deck *deck) {
  Deck *copy = deck_create(deck->tables);
  char *text = deck_dump(deck, false);
  deck_parse(copy, "a copy", text, strlen(text));
  free(text);
  return copy;
}
