/* What is particular to decks that other programs stored, or that were written for them. */
#include "deck/store.h"

#include <string.h>

/* Parthenon's note outlasts an override, so it counts only with the value that it stands for. */
static void unpin(Deck *deck, const char *block, const char *name, const char *derived,
                  bool needs_note) {
  Entry *entry = store_find_entry(deck, block, name);
  if (!entry || strcmp(entry->value.text, derived) != 0 || (needs_note && !entry->noted)) return;
  entry->given = false;
  entry->derived = true;
  entry->guessed = !entry->noted;
}

void deck_find_old_defaults(Deck *deck, const char *text) {
  if (strstr(text, DERIVED_MARK)) return;
  const bool has_notes = strstr(text, PARTHENON_NOTE) != NULL;
  const char *block = NULL;
  for (int i = 0; (block = deck_block(deck, "parthenon/refinement", i)); i++)
    unpin(deck, block, "max_level", deck_peek(deck, "parthenon/mesh", "numlevel"), has_notes);
  /* Users often give dt = tlim themselves, and a wrong guess would cost them outputs. */
  for (int i = 0; (block = deck_block(deck, "parthenon/output", i)); i++)
    unpin(deck, block, "dt", deck_peek(deck, "parthenon/time", "tlim"), true);
  const bool has_waves = strcmp(deck_peek(deck, "hydro", "riemann"), "none") != 0;
  unpin(deck, "hydro", "calc_dt_hyp", has_waves ? "true" : "false", has_notes);
}
