/* The string helpers of the deck dialect. */
#ifndef STOA_DECK_TEXT_H
#define STOA_DECK_TEXT_H

#include <stdbool.h>

/** A copy in which every line end is '\n', every blank a space, and curly quotes and full-width
 *  forms are ASCII; invisible marks are dropped, and other bytes kept. The caller frees it. */
char *text_plain(const char *text);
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
