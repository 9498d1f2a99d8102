/* The inside of a Deck, for this folder only: its blocks and keys, and its messages. */
#ifndef STOA_DECK_STORE_H
#define STOA_DECK_STORE_H

#include "base/alloc.h"
#include "deck/deck.h"
#include "deck/text.h"
#include "deck/value.h"

/** A dump has this comment, with the name and value, above each derived default. As it repeats the
 * value, a key that is edited afterwards counts as given. */
#define DERIVED_COMMENT "# derived by Stoa: %s %s"

typedef struct {
  const char *origin; /* borrowed from the deck; NULL if no file or argument gave it */
  int line;           /* 0 if it has none */
} Place;

/* Entry and Block begin with their names, by which the search trees order them. */
typedef struct {
  char *name;
  const Key *key;  /* NULL if unknown */
  Excerpt written; /* for messages */
  Value value;
  Place place;
  char *stored; /* its text in a restart file, or NULL */
  bool given, read;
  bool derived;           /* from other keys; never also given */
  bool parthenon_default; /* by the comment on its line */
} Entry;

typedef struct {
  char *name;
  ARRAY(Entry *) entries;
  void *entry_tree;
  Place place;
  bool known, given;
} Block;

struct Deck {
  KeyTables tables;
  ARRAY(Block *) blocks;
  void *block_tree;
  size_t name_count;
  ARRAY(char *) origins;
  char *warnings[DECK_MAX_WARNINGS]; /* the first of them; then NULL */
  size_t warning_count;
  Error error;
};

/** NULL if absent. Letter case is ignored. */
Block *store_find_block(const Deck *deck, const char *name);
Entry *store_find_entry(const Deck *deck, const char *block, const char *name);
/** These find, or else add. What they return stays in place until it is filtered out. */
Block *store_block(Deck *deck, const char *name);
Entry *store_entry(Deck *deck, Block *block, const char *name);
DeckEntry store_describe(const Block *block, const Entry *entry);
/** Marks a block as given, unless it is already. */
void store_give_block(Block *block, Place place);
/** `written` is plain and trimmed. A fault stays in the value, since an override may mend it. */
void store_value(Deck *deck, const char *block, Entry *entry, const char *written);

/** Records "place: cause". */
void store_report(Deck *deck, Severity severity, Place place, const char *format, ...)
    PRINTF_LIKE(4);
/** Records "place: block/name = value: cause", or without `name` "place: <block>: cause". */
void store_report_key(Deck *deck, Severity severity, const char *block, const char *name,
                      const char *cause);

#endif
