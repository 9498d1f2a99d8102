/* A key's text, read as its row says. */
#ifndef STOA_DECK_VALUE_H
#define STOA_DECK_VALUE_H

#include "deck/keys.h"

#include <stdbool.h>
#include <stdint.h>

/** Owns its strings and lists. */
typedef struct {
  char *text;      /* normalised; as written if there is a fault */
  char *fault;     /* NULL, or why the text is refused; the rest then holds a harmless value */
  bool lacking;    /* the fault is that only other codes have it */
  int64_t integer; /* also a boolean, or a word's position */
  double real;
  int count;
  double *reals;
  char **texts;
} Value;

/** `written` is plain and trimmed. `key` is NULL for an unknown key, which takes any text. */
Value value_parse(const Key *key, const char *written);
void value_free(Value *value);

#endif
