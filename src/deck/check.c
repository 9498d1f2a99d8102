/* Checking a whole deck against the rows, and handing out what was found. */
#include "deck/store.h"

static void report_unknown(Deck *deck, Severity severity, const Block *block, const char *name) {
  const char *what = block->known ? "key" : "block";
  /* The search is slow, so it is skipped for a message that nobody will see. */
  const bool shown = severity == SEVERITY_ERROR || deck->warning_count < DECK_MAX_WARNINGS;
  char *nearest =
      shown ? keys_nearest(deck->tables, block->name, block->known ? name : NULL) : NULL;
  char *cause = nearest ? alloc_format("unknown %s; the nearest known one is %s", what, nearest)
                        : alloc_format("unknown %s", what);
  store_report_key(deck, severity, block->name, name, cause);
  free(cause);
  free(nearest);
}

static void check_block(Deck *deck, Severity severity, const Block *block) {
  if (!block->known) {
    /* A block from the command line has no header to point at. */
    const bool by_key = block->place.line == 0 && block->entries.count > 0;
    report_unknown(deck, severity, block, by_key ? block->entries.items[0]->name : NULL);
    return;
  }
  for (size_t e = 0; e < block->entries.count && !deck_failed(deck); e++) {
    const Entry *entry = block->entries.items[e];
    if (entry->given && entry->value.fault)
      store_report_key(deck, SEVERITY_ERROR, block->name, entry->name, entry->value.fault);
    if (!entry->key) report_unknown(deck, severity, block, entry->name);
  }
}

void deck_check(Deck *deck, bool strict) {
  for (size_t b = 0; b < deck->blocks.count && !deck_failed(deck); b++)
    check_block(deck, strict ? SEVERITY_ERROR : SEVERITY_WARNING, deck->blocks.items[b]);
}

bool deck_failed(const Deck *deck) { return deck->error.status != STATUS_OK; }

Status deck_status(const Deck *deck, Error *error) {
  if (!deck_failed(deck)) return STATUS_OK;
  return error_set(error, deck->error.status, "%s", deck->error.message);
}

void deck_print_warnings(Deck *deck, FILE *out) {
  for (size_t i = 0; i < DECK_MAX_WARNINGS && deck->warnings[i]; i++) {
    fprintf(out, "stoa: warning: %s\n", deck->warnings[i]);
    free(deck->warnings[i]);
    deck->warnings[i] = NULL;
  }
  if (deck->warning_count > DECK_MAX_WARNINGS)
    fprintf(out, "stoa: warning: and %zu more about the deck\n",
            deck->warning_count - DECK_MAX_WARNINGS);
  deck->warning_count = 0;
}
