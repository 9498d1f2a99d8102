/* Plain text from whatever an editor saved, and the string helpers of the deck dialect. */
#ifndef STOA_DECK_TEXT_H
#define STOA_DECK_TEXT_H

#include <stdbool.h>
#include <stddef.h>

enum { TEXT_BINARY = '\x01' }; /* stands for a NUL in decoded text */

/** UTF-8 from UTF-8, UTF-16, UTF-32 or Windows-1252. Every line end becomes '\n', every blank a
 *  space, and curly quotes straight ones; invisible marks are dropped. The caller frees it. */
char *text_decode(const char *bytes, size_t size);
/** In place. Turns the dashes that pass for a minus sign into '-'. */
void text_fold_dashes(char *text);
/** In place. Removes spaces and line ends from both ends, and returns `text`. */
char *text_trim(char *text);
bool text_has_control(const char *text);

/** The character after the quoted string at `text`, or NULL if none starts there or it is not
 *  closed. Inside, a doubled quote stands for one. */
const char *text_skip_quoted(const char *text);
/** In place. Removes quotes that enclose all of `text`. False if it starts with any other quote. */
bool text_unquote(char *text);

/** The edits between two names, ignoring case. Only their first 64 bytes count. */
int text_distance(const char *a, const char *b);

typedef struct {
  char text[80 + sizeof "..."];
} Excerpt;

/** `text`, cut short with "..." if it would flood a message. */
Excerpt text_excerpt(const char *text);
/** The caller frees the result: " (sentence)" without its full stop, or "" for NULL. */
char *text_aside(const char *sentence);

#endif
