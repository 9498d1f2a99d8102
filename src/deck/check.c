/* Checking a whole deck against the rows, and handing out what was found. */
#include "deck/store.h"

static void report_unknown(Deck *deck, Severity severity, const Block *block, const char *name) {
  const char *what = block->known ? "key" : "block";
  /* The search is slow, so it is skipped for a message that nobody will see. */
  const bool shown = severity == SEVERITY_ERROR || deck->warnings.count < DECK_MAX_WARNINGS;
  char *nearest =
      shown ? keys_nearest(deck->tables, block->name, block->known ? name : NULL) : NULL;
  char *cause = nearest ? alloc_format("unknown %s; the nearest known one is %s", what, nearest)
                        : alloc_format("unknown %s", what);
  store_report_key(deck, severity, block->name, name, cause);
  free(cause);
  free(nearest);
}

static void check_unknown_block(Deck *deck, Severity severity, Block *block) {
  if (block->warned && severity == SEVERITY_WARNING) return;
  block->warned = true;
  /* A block from the command line has no header to point at. */
  const bool by_key = block->place.line == 0 && block->entries.count > 0;
  report_unknown(deck, severity, block, by_key ? block->entries.items[0]->name : NULL);
}

static void check_entry(Deck *deck, Severity severity, const Block *block, Entry *entry) {
  if (entry->given && entry->value.fault)
    store_report_key(deck, SEVERITY_ERROR, block->name, entry->name, entry->value.fault);
  if (entry->key || (entry->warned && severity == SEVERITY_WARNING)) return;
  entry->warned = true;
  report_unknown(deck, severity, block, entry->name);
}

void deck_check(Deck *deck, bool strict) {
  const Severity severity = strict ? SEVERITY_ERROR : SEVERITY_WARNING;
  for (size_t b = 0; b < deck->blocks.count && !deck_failed(deck); b++) {
    Block *block = deck->blocks.items[b];
    if (!block->known) {
      check_unknown_block(deck, severity, block);
      continue;
    }
    for (size_t e = 0; e < block->entries.count && !deck_failed(deck); e++)
      check_entry(deck, severity, block, block->entries.items[e]);
  }
}

bool deck_failed(const Deck *deck) { return deck->error.status != STATUS_OK; }

Status deck_status(const Deck *deck, Error *error) {
  if (!deck_failed(deck)) return STATUS_OK;
  return error_set(error, deck->error.status, "%s", deck->error.message);
}

void deck_print_warnings(Deck *deck, FILE *out) {
  for (size_t i = 0; i < deck->warnings.count; i++) {
    fprintf(out, "stoa: warning: %s\n", deck->warnings.items[i]);
    free(deck->warnings.items[i]);
  }
  if (deck->warnings_dropped > 0)
    fprintf(out, "stoa: warning: and %zu more about the deck\n", deck->warnings_dropped);
  deck->warnings.count = 0;
  deck->warnings_dropped = 0;
}
