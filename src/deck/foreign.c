/* What is particular to the decks that restart files store. */
#include "deck/store.h"

#include <string.h>

/* Parthenon's comment outlasts an override, so it counts only with the default's own value. */
static void mark_derived(Deck *deck, const char *block, const char *name, const char *derived) {
  Entry *entry = store_find_entry(deck, block, name);
  if (!entry || !entry->parthenon_default || strcmp(entry->value.text, derived) != 0) return;
  entry->given = false;
  entry->derived = true;
}

void deck_mark_stored(Deck *deck) {
  for (size_t b = 0; b < deck->blocks.count; b++)
    for (size_t e = 0; e < deck->blocks.items[b]->entries.count; e++) {
      Entry *entry = deck->blocks.items[b]->entries.items[e];
      entry->stored = alloc_format("%s", entry->value.text);
    }
  const char *block = NULL;
  for (int i = 0; (block = deck_block(deck, "parthenon/refinement", i)); i++)
    mark_derived(deck, block, "max_level", deck_peek(deck, "parthenon/mesh", "numlevel"));
  for (int i = 0; (block = deck_block(deck, "parthenon/output", i)); i++)
    mark_derived(deck, block, "dt", deck_peek(deck, "parthenon/time", "tlim"));
  const bool has_waves = strcmp(deck_peek(deck, "hydro", "riemann"), "none") != 0;
  mark_derived(deck, "hydro", "calc_dt_hyp", has_waves ? "true" : "false");
}
