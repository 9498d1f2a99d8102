#include "probe/options.h"

#include "base/alloc.h"
#include "deck/number.h"

#include <string.h>
#include <strings.h>

const char *const study_names[] = {"sizes", "first-use", "live", "soak", "outstanding", NULL};
const char *const pattern_names[] = {"alltoall", "alltoallv", "halo", "get", "gets", NULL};
const char *const memory_names[] = {"host", "device", NULL};
const char *const layout_names[] = {"contiguous", "indexed", NULL};

typedef enum { TAKES_NOTHING, TAKES_LIST, TAKES_POWER, TAKES_NUMBER, TAKES_TEXT } Operand;

typedef struct {
  const char *name, *operand;
  Operand takes;
  size_t member; /* its offset in ProbeOptions */
  const char *help;
  const char *const *choices;
  int64_t least, most;
} Flag;

#define AT(member) offsetof(ProbeOptions, member)

static const Flag flags[] = {
    {"--study", "LIST", TAKES_LIST, AT(studies), "sizes, first-use, live, soak, outstanding [all]",
     .choices = study_names},
    {"--pattern", "LIST", TAKES_LIST, AT(patterns), "alltoall, alltoallv, halo, get, gets [all]",
     .choices = pattern_names},
    {"--memory", "LIST", TAKES_LIST, AT(memories),
     "host, device [host, and a GPU's where MPI is known to take it]", .choices = memory_names},
    {"--layout", "LIST", TAKES_LIST, AT(layouts), "contiguous, indexed [both]",
     .choices = layout_names},
    {"--min", "BYTES", TAKES_POWER, AT(min_bytes), "the smallest message of the sweep [1]",
     .least = 1, .most = 1 << 30},
    {"--max", "BYTES", TAKES_POWER, AT(max_bytes), "the largest [4M, or what fits]", .least = 1,
     .most = 1 << 30},
    {"--size", "BYTES", TAKES_POWER, AT(bytes),
     "the message of first-use and live [32K, or what fits]", .least = 1, .most = 1 << 30},
    {"--gets", "N", TAKES_NUMBER, AT(gets), "the messages of the pattern gets [200]", .least = 1,
     .most = 1 << 20},
    {"--fence-every", "N", TAKES_NUMBER, AT(fence_every), "of them between fences; 0 for all [100]",
     .most = 1 << 20},
    {"--live", "COUNT", TAKES_POWER, AT(most_live), "the most live buffers on a rank [4096]",
     .least = 16, .most = 1 << 20},
    {"--requests", "COUNT", TAKES_POWER, AT(most_requests),
     "the most requests alive on a rank [64K]", .least = 32, .most = 1 << 24},
    {"--iterations", "N", TAKES_NUMBER, AT(iterations), "the most samples of one size [1000]",
     .least = 1, .most = 1000000},
    {"--timeout", "SECONDS", TAKES_NUMBER, AT(timeout),
     "end the run after this long without progress; 0 for never [120]", .most = 1000000000},
    {"--gpus", "LIST", TAKES_TEXT, AT(gpus),
     .help = "the GPU of each rank on a host, as in 3,2,1,0"},
    {"--json", "FILE", TAKES_TEXT, AT(json),
     .help = "where the results go, or none [stoa-probe.json]"},
    {"--version", "", TAKES_NOTHING, AT(version), .help = "print the version"},
    {"--help", "", TAKES_NOTHING, AT(help), .help = "print this text (also -h)"},
};

void probe_options_print_usage(FILE *out) {
  fputs("usage: mpirun -n RANKS stoa-probe [options]\n\n"
        "Times the MPI library on checked payloads, and flags cliffs and leaks.\n\n",
        out);
  for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
    fprintf(out, "  %s %-*s%s\n", flag->name, 19 - (int)strlen(flag->name), flag->operand,
            flag->help);
  fputs(
      "\nA LIST has commas between its items. BYTES and COUNT are powers of two, and may end in\n"
      "K, M or G. Exit status: 0 finished, with or without findings; 1 a wrong payload, a timeout\n"
      "or no memory; 2 bad input.\n",
      out);
}

/* A list's help names its choices, and then its default in brackets. */
static Status take_list(const Flag *flag, const char *text, unsigned *chosen, Error *error) {
  for (const char *item = text;; item++) {
    const size_t length = strcspn(item, ",");
    int i = 0;
    while (flag->choices[i] &&
           (strlen(flag->choices[i]) != length || strncasecmp(item, flag->choices[i], length) != 0))
      i++;
    if (!flag->choices[i])
      return error_set(error, STATUS_BAD_INPUT, "%s %.80s: the choices are %.*s", flag->name, text,
                       (int)strcspn(flag->help, "[") - 1, flag->help);
    *chosen |= 1U << i;
    item += length;
    if (!*item) return STATUS_OK;
  }
}

/* Returns -1 for what is not a number, or is far too large. */
static int64_t parse_amount(const char *text) {
  static const char *const units[] = {"",  "B",  "",    "K", "KB", "KiB",
                                      "M", "MB", "MiB", "G", "GB", "GiB"};
  char *unit = NULL;
  const int64_t value = strtoll(text, &unit, 10);
  for (size_t i = 0; value >= 0 && value <= INT32_MAX && i < COUNT_OF(units); i++)
    if (strcasecmp(unit, units[i]) == 0) return value << 10 * (i / 3);
  return -1;
}

static Status take_number(const Flag *flag, const char *text, int64_t *value, Error *error) {
  const bool power = flag->takes == TAKES_POWER;
  if (number_parse_int(text, value)) *value = power ? parse_amount(text) : -1;
  if (*value >= flag->least && *value <= flag->most && !(power && (*value & (*value - 1))))
    return STATUS_OK;
  return error_set(error, STATUS_BAD_INPUT, "%s %.80s: expected %s from %lld to %lld", flag->name,
                   text, power ? "a power of two" : "a whole number", (long long)flag->least,
                   (long long)flag->most);
}

static Status take(const Flag *flag, const char *text, ProbeOptions *options, Error *error) {
  void *member = (char *)options + flag->member;
  if (flag->takes == TAKES_NOTHING) {
    *(bool *)member = true;
    return text ? error_set(error, STATUS_BAD_INPUT, "%s takes no value", flag->name) : STATUS_OK;
  }
  if (!text || !*text || strncmp(text, "--", 2) == 0)
    return error_set(error, STATUS_BAD_INPUT, "%s needs a value, as in %s %s", flag->name,
                     flag->name, flag->operand);
  if (flag->takes == TAKES_LIST) return take_list(flag, text, member, error);
  if (flag->takes != TAKES_TEXT) return take_number(flag, text, member, error);
  *(const char **)member = text;
  return STATUS_OK;
}

static const Flag *find_flag(const char *name, size_t length) {
  for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
    if (strlen(flag->name) == length && strncmp(name, flag->name, length) == 0) return flag;
  return NULL;
}

Status probe_options_parse(int argc, char **argv, ProbeOptions *options, Error *error) {
  *options = (ProbeOptions){.min_bytes = 1,
                            .max_bytes = 4 << 20,
                            .bytes = 32 << 10,
                            .gets = 200,
                            .fence_every = 100,
                            .most_live = 4096,
                            .most_requests = 1 << 16,
                            .iterations = 1000,
                            .timeout = 120,
                            .json = "stoa-probe.json"};
  for (int i = 1; i < argc; i++) {
    const char *word = strcmp(argv[i], "-h") == 0 ? "--help" : argv[i];
    const size_t length = strcspn(word, "=");
    const Flag *flag = find_flag(word, length);
    if (!flag) return error_set(error, STATUS_BAD_INPUT, "%.80s: unknown option; see --help", word);
    const char *text = word[length] ? word + length + 1 : NULL;
    if (!text && flag->takes != TAKES_NOTHING && i + 1 < argc) text = argv[++i];
    TRY(take(flag, text, options, error));
    options->max_given |= flag->member == AT(max_bytes);
    options->size_given |= flag->member == AT(bytes);
  }
  if (strcasecmp(options->json, "none") == 0) options->json = NULL;
  if (options->min_bytes > options->max_bytes)
    return error_set(error, STATUS_BAD_INPUT, "--min (%lld) is above --max (%lld)",
                     (long long)options->min_bytes, (long long)options->max_bytes);
  return STATUS_OK;
}
