#include "deck/cli.h"

#include "base/pattern.h"
#include "deck/number.h"
#include "deck/text.h"

#include <limits.h>
#include <math.h>
#include <string.h>

typedef struct {
  const char *name, *operand; /* `operand` is NULL if the flag takes none */
  Action action;
  const char *help; /* NULL leaves it out of the usage */
} Flag;

typedef struct {
  const char *text; /* as given; NULL after the last argument */
  char *word;       /* without what a CRLF script or a paste from a manual adds */
} Argument;

static const Flag flags[] = {
    {"-i", "DECK", ACTION_RUN, "read this deck"},
    {"-r", "FILE.rhdf", ACTION_RUN, "restart from this file; -i and overrides change its deck"},
    {"-d", "DIR", ACTION_RUN, "write the outputs in this folder, creating it"},
    {"-t", "hh:mm:ss", ACTION_RUN, "stop cleanly after this much wall time"},
    {"-w", "SECONDS", ACTION_RUN, "the same as stoa/comm/timeout=SECONDS"},
    {"-m", "RANKS", ACTION_PLAN, "print the mesh for this many ranks, and exit"},
    {"-n", NULL, ACTION_CHECK_DECK, "check the deck, print it resolved, and exit"},
    {"-p", NULL, ACTION_CHECK_DECK, NULL},
    {"-c", NULL, ACTION_BUILD_INFO, "print the build configuration"},
    {"--strict", NULL, ACTION_RUN, "make an unknown key or block an error"},
    {"--keys", NULL, ACTION_KEYS, "list the keys of a deck (--keys=json: for programs)"},
    {"--keys=json", NULL, ACTION_KEYS_JSON, NULL},
    {"--version", NULL, ACTION_VERSION, "print the version"},
    {"--help", NULL, ACTION_HELP, "print this text (also -h)"},
    {"-h", NULL, ACTION_HELP, NULL},
};

void options_print_usage(FILE *out) {
  fputs("usage: stoa -i DECK [flags] [block/key=value ...]\n"
        "       stoa -r FILE.rhdf [flags] [block/key=value ...]\n\n",
        out);
  for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
    if (flag->help)
      fprintf(out, "  %s %-*s%s\n", flag->name, 14 - (int)strlen(flag->name),
              flag->operand ? flag->operand : "", flag->help);
  fputs("\nEach block/key=value overrides the deck, as in parthenon/time/nlim=10.\n"
        "Exit status: 0 finished or stopped cleanly, 1 failed while running, 2 bad input.\n",
        out);
}

static Status refuse(Error *error, const char *word, const char *operand, const char *cause) {
  return error_set(error, STATUS_BAD_INPUT, "command line: %s%s%s: %s", text_excerpt(word).text,
                   operand ? " " : "", text_excerpt(operand ? operand : "").text, cause);
}

static const Flag *find_flag(const char *word) {
  for (size_t i = 0; i < COUNT_OF(flags); i++)
    if (strcmp(word, flags[i].name) == 0) return &flags[i];
  return NULL;
}

/* Returns NULL, or what is wrong with the operand. */
static const char *take_operand(const Flag *flag, Argument operand, Options *options) {
  int64_t ranks = 0;
  switch (flag->name[1]) {
  case 'i': options->deck = operand.text; return NULL;
  case 'd': options->directory = operand.text; return NULL;
  case 'r':
    options->restart = operand.text;
    return strstr(operand.text, ".rhdf") ? NULL : "a restart file's name ends in .rhdf";
  case 't':
    if (!pattern_occurs("^([0-9]{1,9}:){2}[0-9]{1,9}$", operand.word, 0))
      return "expected hh:mm:ss, as in 01:30:00";
    options->wall_limit = 0;
    for (char *rest = operand.word; rest;)
      options->wall_limit = 60 * options->wall_limit + strtod(strsep(&rest, ":"), NULL);
    return NULL;
  case 'w':
    options->overrides[options->override_count++] =
        alloc_format("stoa/comm/timeout=%s", operand.word);
    return NULL;
  default:
    if (number_parse_int(operand.word, &ranks) || ranks < 1 || ranks > INT_MAX)
      return "expected a number of ranks from 1 to 2147483647";
    options->plan_ranks = (int)ranks;
    return NULL;
  }
}

/* Returns NULL, or why an argument that is no flag is no override either. */
static const char *override_fault(const char *word) {
  if (strcmp(word, "-a") == 0) return "analysis runs are not supported by Stoa; -r restarts a run";
  if (*word == '-')
    return "unknown flag; the flags are -i, -r, -d, -t, -w, -m, -n, -c, -h, --strict, --keys, "
           "--version and --help";
  if (!strchr(word, '=')) return "expected a flag or block/key=value (a deck follows -i)";
  if (word[strcspn(word, "/=")] != '/')
    return "an override names its block, as in parthenon/time/nlim=10";
  return NULL;
}

/* A flag of Kokkos, or the pattern of blocks that may follow -p. */
static bool is_for_parthenon(const char *word, const char *previous) {
  const bool is_pattern = strcmp(previous, "-p") == 0 && *word != '-' && !strchr(word, '=');
  return is_pattern || strncmp(word, "--kokkos-", strlen("--kokkos-")) == 0;
}

bool action_needs_deck(Action action) {
  return action == ACTION_RUN || action == ACTION_CHECK_DECK || action == ACTION_PLAN;
}

static Status take_flag(const Flag *flag, Argument operand, Options *options, Error *error) {
  if (flag->operand && (!operand.text || !*operand.word || find_flag(operand.word)))
    return error_set(error, STATUS_BAD_INPUT, "command line: %s: needs a value, as in %s %s",
                     flag->name, flag->name, flag->operand);
  const char *fault = flag->operand ? take_operand(flag, operand, options) : NULL;
  if (fault) return refuse(error, flag->name, operand.text, fault);
  options->strict |= strcmp(flag->name, "--strict") == 0;
  if (flag->action == ACTION_RUN || flag->action == options->action) return STATUS_OK;
  if (action_needs_deck(flag->action) && options->action != ACTION_RUN)
    return refuse(error, flag->name, NULL, "-n and -m exclude each other");
  options->action = flag->action;
  return STATUS_OK;
}

static Status take_arguments(const Argument *arguments, int count, Options *options, Error *error) {
  bool seen[COUNT_OF(flags)] = {0};
  for (int i = 1; i < count && action_needs_deck(options->action); i++) {
    const char *word = arguments[i].word;
    const Flag *flag = find_flag(word);
    if (flag) {
      const Argument operand = flag->operand ? arguments[++i] : (Argument){0};
      if (flag->operand && seen[flag - flags])
        return refuse(error, flag->name, operand.text, "the flag is given twice");
      seen[flag - flags] = true;
      TRY(take_flag(flag, operand, options, error));
    } else if (*word && !is_for_parthenon(word, arguments[i - 1].word)) {
      const char *fault = override_fault(word);
      if (fault) return refuse(error, arguments[i].text, NULL, fault);
      options->overrides[options->override_count++] = alloc_format("%s", arguments[i].text);
    }
  }
  if (action_needs_deck(options->action) && !options->deck && !options->restart)
    return error_set(error, STATUS_BAD_INPUT,
                     "command line: give a deck with -i or a restart file with -r; see --help");
  return STATUS_OK;
}

static char *quote_for_shell(int argc, char **argv) {
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                              "%+,-./:=@_";
  char *line = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&line, &size);
  if (!out) alloc_fail(1, 1);
  for (int i = 0; i < argc; i++) {
    const char *quote = argv[i][0] && !argv[i][strspn(argv[i], plain)] ? "" : "'";
    fprintf(out, "%s%s", i > 0 ? " " : "", quote);
    for (const char *c = argv[i]; *c; c++) fprintf(out, "%s%c", *c == '\'' ? "'\\'" : "", *c);
    fputs(quote, out);
  }
  if (fclose(out) != 0) alloc_fail(size, 1);
  return line;
}

Status options_parse(int argc, char **argv, Options *options, Error *error) {
  *options = (Options){.wall_limit = INFINITY, .overrides = NEW(char *, argc)};
  options->command = quote_for_shell(argc, argv);
  Argument *arguments = NEW(Argument, argc + 1);
  for (int i = 0; i < argc; i++) {
    arguments[i] = (Argument){argv[i], text_trim(text_plain(argv[i]))};
    text_fold_dashes(arguments[i].word);
  }
  const Status status = take_arguments(arguments, argc, options, error);
  for (int i = 0; i < argc; i++) free(arguments[i].word);
  free(arguments);
  return status;
}

void options_free(Options *options) {
  for (int i = 0; i < options->override_count; i++) free(options->overrides[i]);
  free((void *)options->overrides);
  free(options->command);
  *options = (Options){0};
}
