/* The command line of `stoa`. Not collective. */
#ifndef STOA_DECK_CLI_H
#define STOA_DECK_CLI_H

#include "base/status.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum {
  ACTION_RUN,
  ACTION_CHECK_DECK, /* -n */
  ACTION_PLAN,       /* -m RANKS */
  ACTION_BUILD_INFO, /* -c */
  ACTION_HELP,
  ACTION_VERSION,
  ACTION_KEYS,
  ACTION_KEYS_JSON
} Action;

/** The file names are borrowed from argv, and NULL when not given. */
typedef struct {
  Action action;
  const char *deck, *restart, *directory;
  double wall_limit; /* seconds; infinite without -t */
  int plan_ranks;
  bool strict;
  char **overrides; /* owned, each one too, in the order given */
  int override_count;
  char *command; /* owned: the whole line, quoted for a shell */
} Options;

/** Call options_free() afterwards, whatever the status. */
Status options_parse(int argc, char **argv, Options *options, Error *error);
void options_free(Options *options);
bool action_needs_deck(Action action);
void options_print_usage(FILE *out);

#endif
