/* The table of deck keys. Each module supplies its rows; together they drive checking, defaults,
 * `--keys` and the manual. */
#ifndef STOA_DECK_KEYS_H
#define STOA_DECK_KEYS_H

#include <stdio.h>

typedef enum {
  KEY_INT,
  KEY_REAL,
  KEY_BOOL,
  KEY_WORD,    /* one of `allowed`, in any letter case */
  KEY_TEXT,    /* kept as written, less any quotes */
  KEY_REALS,   /* a comma-separated list */
  KEY_TEXTS,   /* a comma-separated list */
  KEY_IGNORED, /* a Parthenon code's key without effect here: any value is accepted quietly */
  KEY_REFUSED  /* physics that Stoa lacks: an error, unless the value is one of `allowed` */
} KeyType;

/** A `*` at the end of `block` or `name` matches any suffix. */
typedef struct {
  const char *block, *name;
  KeyType type;
  /** The default, as a deck would spell it. NULL: required when read. In parentheses: a
   *  description of a default that the reader works out, or of what absence means. */
  const char *fallback;
  /** Numbers: an interval such as "[1, 4]", "(0, inf)" or "(0, inf]"; NULL for any finite value.
   *  Words: the choices, separated by spaces. Those after a " | " are other codes' choices that
   *  Stoa lacks, refused by name. */
  const char *allowed;
  const char *help;
} Key;

/** A module's rows end with a zeroed one, and a list of tables ends with NULL. All are static. */
typedef const Key *const *KeyTables;

/** A loop over all rows. `break` would leave only one table. */
#define FOR_EACH_KEY(row, tables)                                                                  \
  for (KeyTables row##_table = (tables); *row##_table; row##_table++)                              \
    for (const Key *(row) = *row##_table; (row)->block; (row)++)

/** The row for a key, in any letter case, or NULL. A row that names the block wins over a
 *  wildcard, and then one that names the key. A row with both wildcards covers only blocks that no
 *  row names. With `name` NULL, any row for the block. */
const Key *keys_find(KeyTables tables, const char *block, const char *name);
/** The known `block/key` nearest to an unknown one; with `name` NULL, the nearest block. The caller
 *  frees the result, which is NULL if there are no rows. */
char *keys_nearest(KeyTables tables, const char *block, const char *name);

/** Prints every key as Markdown, one table per block. */
void keys_print(KeyTables tables, FILE *out);
/** The same as JSON, for programs: see docs/running.md. */
void keys_print_json(KeyTables tables, FILE *out);

#endif
