/* A Parthenon input deck. Nothing here is collective: every rank parses the same bytes.
 *
 * A deck keeps its first error, and calls after it return harmless values within the key's range.
 * A reader can therefore take all its keys and ask deck_status() once. Blocks and keys are named
 * as their rows spell them; using a key that has no row is a bug, and aborts. Returned strings
 * and lists belong to the deck, and last until the key is set again or the deck is destroyed. */
#ifndef STOA_DECK_DECK_H
#define STOA_DECK_DECK_H

#include "base/status.h"
#include "deck/keys.h"

#include <stdbool.h>
#include <stdint.h>

enum {
  DECK_MAX_BYTES = 16 << 20,
  DECK_MAX_NAMES = 500000,   /* distinct blocks and keys */
  DECK_MAX_NAME_BYTES = 128, /* of a block or a key; values have no limit of their own */
  DECK_MAX_WARNINGS = 50     /* between two printings; the rest are only counted */
};

typedef struct Deck Deck;

/** The caller owns the result. Borrows `tables`. */
Deck *deck_create(KeyTables tables);
/** Accepts NULL. */
void deck_destroy(Deck *deck);

/** Reads a file of at most DECK_MAX_BYTES. The caller frees `*bytes`, which is NULL on failure. */
Status deck_read_file(const char *path, char **bytes, size_t *size, Error *error);
/** Adds a deck's keys over those present. `origin` names it in messages, and is copied. */
void deck_parse(Deck *deck, const char *origin, const char *bytes, size_t size);
/** Call it once, after parsing the deck of a restart file. Its values are then not `is_new`, and
 *  the derived defaults that Parthenon stores like given keys follow their keys again. */
void deck_mark_stored(Deck *deck);
/** Applies one `block/key=value` from the command line. */
void deck_override(Deck *deck, const char *argument);
/** Checks every value against its row. An unknown key is a warning, or an error if `strict`. */
void deck_check(Deck *deck, bool strict);

bool deck_failed(const Deck *deck);
/** Copies the deck's first error, if it has one, to `error`. */
Status deck_status(const Deck *deck, Error *error);
/** Prints the warnings not yet printed, as "stoa: warning: ..." lines. */
void deck_print_warnings(Deck *deck, FILE *out);

typedef enum {
  SEVERITY_ERROR,
  SEVERITY_WARNING,
  SEVERITY_DISREGARDED /* a warning that a key which was read is not obeyed, and so is `unused` */
} Severity;

/** Records a message about a key, after its file, line, name and value. If the key is absent it
 *  names the file and, if it is there, the line of the block. With `name` NULL it is about the
 *  block. */
void deck_report(Deck *deck, Severity severity, const char *block, const char *name,
                 const char *format, ...) PRINTF_LIKE(5);
#define deck_reject(deck, ...) deck_report(deck, SEVERITY_ERROR, __VA_ARGS__)
#define deck_warn(deck, ...) deck_report(deck, SEVERITY_WARNING, __VA_ARGS__)
#define deck_disregard(deck, ...) deck_report(deck, SEVERITY_DISREGARDED, __VA_ARGS__)

/** Whether a deck, an override or deck_set() gave the key. A default does not count. */
bool deck_has(const Deck *deck, const char *block, const char *name);
/** A key's text if it was given, or else "", without the errors and the defaults of a read. */
const char *deck_peek(const Deck *deck, const char *block, const char *name);
bool deck_has_block(const Deck *deck, const char *block);
/** The name of the `index`th block, in deck order, that starts with `prefix`, or NULL. */
const char *deck_block(const Deck *deck, const char *prefix, int index);
/** Sets a value, as if the deck had given it. */
void deck_set(Deck *deck, const char *block, const char *name, const char *format, ...)
    PRINTF_LIKE(4);
/** Supplies a default derived from other keys, for the next read. Does nothing if the key was
 *  given. A dump marks it, so that it is derived anew when the dump is read. */
void deck_default(Deck *deck, const char *block, const char *name, const char *format, ...)
    PRINTF_LIKE(4);

/* Reading an absent key adds its default to the deck, or records that it is required. */
int64_t deck_int(Deck *deck, const char *block, const char *name);
double deck_real(Deck *deck, const char *block, const char *name);
bool deck_bool(Deck *deck, const char *block, const char *name);
/** The position of the word among its row's choices. */
int deck_choice(Deck *deck, const char *block, const char *name);
/** A text; or a word, as its row spells it. */
const char *deck_text(Deck *deck, const char *block, const char *name);
const double *deck_reals(Deck *deck, const char *block, const char *name, int *count);
const char *const *deck_texts(Deck *deck, const char *block, const char *name, int *count);

/** One key of the resolved deck. Values are normalised, so that Parthenon reads them as meant. */
typedef struct {
  const char *block, *name, *value;
  bool given, overridden; /* the second: on the command line */
  bool is_new;        /* given by the user for this run, and not just as a restart file has it */
  bool unused;        /* it has a meaning in Stoa, but nothing has read it so far */
  bool known, faulty; /* whether it has a row, and whether that refuses the value */
  bool lacking;       /* faulty, for asking for what only other codes have */
} DeckEntry;

/** Zeroed if the key is absent. */
DeckEntry deck_entry(const Deck *deck, const char *block, const char *name);
/** Visits the keys block by block, in deck order. */
void deck_visit(const Deck *deck, void (*visit)(const DeckEntry *entry, void *context),
                void *context);
/** Removes what `keeps` turns down. It is asked about each block, with NULL for the key's name, and
 *  then about the keys of a block that it keeps. Strings and lists of what goes are freed. */
void deck_filter(Deck *deck, bool (*keeps)(const DeckEntry *entry, void *context), void *context);
/** The resolved deck as text that Stoa and Parthenon read back, ending in `<par_end>`. Without
 *  `stoa_defaults`, defaults in `stoa/` blocks are left out, so that a restart can choose another
 *  preset. The caller frees the result. */
char *deck_dump(const Deck *deck, bool stoa_defaults);
/** The deck as a restart would read it from deck_dump(). The caller owns the result. */
Deck *deck_copy(const Deck *deck);

#endif
