/* Turning another code's deck into a stand-in's. A deck that has been through this, as a restart
 * file's has, goes through unchanged. */
#include "physics/mimic/mimic.h"

#include "mesh/domain_keys.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define TIME_BLOCK "parthenon/time"
#define OUTPUTS "parthenon/output"
#define CRITERIA "parthenon/refinement"

enum { CYCLES_WITHOUT_END = 100, LONGEST_NOTICE = 2000 };

typedef enum {
  OWN_BLOCKS,
  OWN_KEYS,
  PARTICLES,
  OTHER_OUTPUTS,
  VARIABLES,
  BOUNDARIES,
  INTEGRATOR,
  CRITERION,
  SUPPLIED,
  TOPICS
} Topic;

static const char *const headings[TOPICS] = {
    [OWN_BLOCKS] = "leaves out the code's own blocks",
    [OWN_KEYS] = "leaves out keys that only the real code can follow",
    [PARTICLES] = "leaves out particles",
    [OTHER_OUTPUTS] = "leaves out outputs of other types than hst, hdf5 and rst",
    [VARIABLES] = "writes its own field in place of the output variables",
    [BOUNDARIES] = "replaces the code's own boundaries",
    [INTEGRATOR] = "replaces the integrator",
    [CRITERION] = "refines round a moving spot, in place of the code's criterion",
    [SUPPLIED] = "supplies what the deck leaves to the code"};

typedef struct {
  Deck *deck;
  char lists[TOPICS][LONGEST_NOTICE]; /* of what was changed */
} Editor;

PRINTF_LIKE(3) static void list_change(Editor *editor, Topic topic, const char *format, ...) {
  va_list args;
  va_start(args, format);
  char *list = editor->lists[topic], *item = alloc_vformat(format, args);
  va_end(args);
  const size_t length = strlen(list);
  snprintf(list + length, LONGEST_NOTICE - length, "%s%s", *list ? ", " : "", item);
  free(item);
}

static bool starts(const char *text, const char *prefix) {
  return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static bool says(const Deck *deck, const char *block, const char *name, const char *word) {
  return strcasecmp(deck_peek(deck, block, name), word) == 0;
}

static bool needs_no_physics(const char *type) {
  return !strcmp(type, "unset") || !strcmp(type, "sphere") || !strcmp(type, "replay") ||
         !strcmp(type, "moving");
}

/* Parthenon's default is rk2, and so is that of `stages`. */
static void adapt_integrator(Editor *editor) {
  static const struct {
    const char *name;
    int stages;
  } known[] = {{"rk1", 1}, {"rk2", 2}, {"vl2", 2}, {"rk3", 3}, {"rk34", 4}, {"rk4", 5}};
  Deck *deck = editor->deck;
  if (!deck_has(deck, TIME_BLOCK, "integrator")) return;
  int stages = 0;
  for (size_t i = 0; i < COUNT_OF(known); i++)
    if (says(deck, TIME_BLOCK, "integrator", known[i].name)) stages = known[i].stages;
  deck_default(deck, MIMIC_BLOCK, "stages", "%d", stages ? stages : 2);
  if (stages > 0 && stages <= 3) {
    if (!deck_has(deck, MIMIC_BLOCK, "stages"))
      deck_choice(deck, TIME_BLOCK, "integrator"); /* used */
    return;
  }
  stages = (int)deck_int(deck, MIMIC_BLOCK, "stages");
  list_change(editor, INTEGRATOR, "%s by %d stages", deck_peek(deck, TIME_BLOCK, "integrator"),
              stages);
  deck_set(deck, MIMIC_BLOCK, "stages", "%d", stages);
  deck_set(deck, TIME_BLOCK, "integrator", "rk2");
}

/* What is unknown on the command line is more likely a typo, which deck_check() will name. */
static bool is_foreign(const DeckEntry *entry) { return !entry->known && !entry->overridden; }

static bool keeps_block(Editor *editor, const DeckEntry *entry) {
  const char *block = entry->block;
  const Deck *deck = editor->deck;
  if (starts(block, "stoa/") || strcmp(block, "refinement") == 0) return true;
  if (starts(block, OUTPUTS)) {
    const char *type = deck_peek(deck, block, "file_type");
    if (!*type || !strcasecmp(type, "hst") || !strcasecmp(type, "hdf5") || !strcasecmp(type, "rst"))
      return true;
    list_change(editor, OTHER_OUTPUTS, "<%s> (%s)", block, type);
    return false;
  }
  if (strcmp(block, "parthenon/swarm") == 0) {
    list_change(editor, PARTICLES, "<%s>", block);
    return false;
  }
  bool own =
      !starts(block, "parthenon/") || is_foreign(entry) || !strcmp(block, "parthenon/sparse");
  if (starts(block, CRITERIA))
    own = !says(deck, block, "field", mimic_package.field_names[FIELD_STATE]);
  if (own) list_change(editor, OWN_BLOCKS, "<%s>", block);
  return !own;
}

static bool keeps_key(Editor *editor, const DeckEntry *entry) {
  const char *block = entry->block, *name = entry->name;
  if (starts(block, "stoa/") || !entry->given) return true;
  if (starts(block, OUTPUTS) && (strstr(name, "swarm") || strstr(name, "_variables"))) {
    list_change(editor, PARTICLES, "%s/%s", block, name);
    return false;
  }
  bool own = entry->lacking || is_foreign(entry);
  /* These would fail a run for the length of its steps, which is not the real code's. */
  if (strcmp(block, TIME_BLOCK) == 0 && (!strcmp(name, "dt_min") || !strcmp(name, "dt_max"))) {
    const double bound = deck_real(editor->deck, block, name);
    own = bound > DBL_MIN && bound < DBL_MAX;
  }
  if (strcmp(block, "refinement") == 0) {
    const bool is_typo = entry->overridden && entry->faulty;
    own |= starts(name, "threshold_") || starts(name, "maxdensity_") ||
           (strcmp(name, "type") == 0 && !is_typo && !needs_no_physics(entry->value));
  }
  if (own) list_change(editor, OWN_KEYS, "%s/%s", block, name);
  return !own;
}

static bool keeps(const DeckEntry *entry, void *editor) {
  return entry->name ? keeps_key(editor, entry) : keeps_block(editor, entry);
}

static void adapt_boundary(Editor *editor, const char *key, bool needed) {
  Deck *deck = editor->deck;
  const char *given = deck_peek(deck, MESH_BLOCK, key);
  if (*given ? boundary_from_name(given, &(Boundary){0}) : !needed) return;
  const char *kind = !*given || starts(given, "reflect") ? "reflecting" : "outflow";
  if (*given)
    list_change(editor, BOUNDARIES, "%s = %s by %s", key, given, kind);
  else
    list_change(editor, SUPPLIED, "%s = %s", key, kind);
  deck_set(deck, MESH_BLOCK, key, "%s", kind);
}

static void supply(Editor *editor, const char *block, const char *key, double value) {
  if (deck_has(editor->deck, block, key)) return;
  list_change(editor, SUPPLIED, "%s = %g", key, value);
  deck_set(editor->deck, block, key, "%.17g", value);
}

/* KHARMA works out its extents, and gives static regions as parts of them: hence 0 to 1. */
static void adapt_axis(Editor *editor, int d) {
  Deck *deck = editor->deck;
  const AxisKeys *keys = &axis_keys[d];
  const bool from_deck =
      deck_has(deck, MESH_BLOCK, keys->cells) && !says(deck, "refinement", "type", "replay");
  if (from_deck) {
    const bool has_max = deck_has(deck, MESH_BLOCK, keys->max);
    supply(editor, MESH_BLOCK, keys->min, has_max ? deck_real(deck, MESH_BLOCK, keys->max) - 1 : 0);
    supply(editor, MESH_BLOCK, keys->max, deck_real(deck, MESH_BLOCK, keys->min) + 1);
  }
  for (int side = 0; side < 2; side++)
    adapt_boundary(editor, keys->boundary[side],
                   from_deck && (d == 0 || deck_int(deck, MESH_BLOCK, keys->cells) > 1));
}

/* In some codes a negative tlim means that the problem sets it. */
static void adapt_end(Editor *editor) {
  Deck *deck = editor->deck;
  if (deck_has(deck, TIME_BLOCK, "tlim")) {
    const double limit = deck_real(deck, TIME_BLOCK, "tlim");
    if (limit >= fmin(0, deck_real(deck, TIME_BLOCK, "start_time"))) return;
    list_change(editor, SUPPLIED, "tlim = inf");
    deck_set(deck, TIME_BLOCK, "tlim", "inf");
  }
  if (deck_int(deck, TIME_BLOCK, "nlim") >= 0) return;
  list_change(editor, SUPPLIED, "nlim = %d", CYCLES_WITHOUT_END);
  deck_set(deck, TIME_BLOCK, "nlim", "%d", CYCLES_WITHOUT_END);
}

static void adapt_criterion(Editor *editor) {
  Deck *deck = editor->deck;
  if (!says(deck, MESH_BLOCK, "refinement", "adaptive") || deck_block(deck, CRITERIA, 0) ||
      (deck_has(deck, "refinement", "type") && !says(deck, "refinement", "type", "unset")))
    return;
  list_change(editor, CRITERION, "refinement/type = moving");
  deck_set(deck, "refinement", "type", "moving");
}

static void adapt_output(Editor *editor, const char *block) {
  Deck *deck = editor->deck;
  if (says(deck, block, "file_type", "hst")) return;
  /* Its time and its gain depend on the values, which are not the real code's. */
  deck_default(deck, block, "hdf5_compression_level", "0");
  const char *const *fields = mimic_package.field_names;
  const char *given = deck_peek(deck, block, "variables");
  if (!*given || strstr(given, fields[FIELD_STATE]) || !strcmp(given, fields[FIELD_DERIVED]))
    return;
  list_change(editor, VARIABLES, "<%s>", block);
  deck_set(deck, block, "variables", "%s", fields[FIELD_STATE]);
}

bool stand_in_is_wanted(const Deck *deck) { return says(deck, "stoa/physics", "package", "mimic"); }

void stand_in_adapt(Deck *deck, FILE *notices) {
  if (!stand_in_is_wanted(deck) || deck_failed(deck)) return;
  Editor editor = {.deck = deck};
  adapt_integrator(&editor);
  for (int d = 0; d < 3; d++) adapt_axis(&editor, d);
  deck_filter(deck, keeps, &editor);
  adapt_end(&editor);
  adapt_criterion(&editor);
  const char *block = NULL;
  for (int i = 0; (block = deck_block(deck, OUTPUTS, i)); i++) adapt_output(&editor, block);
  for (Topic topic = 0; topic < TOPICS; topic++)
    if (notices && *editor.lists[topic])
      fprintf(notices, "stoa: warning: mimic %s: %s%s\n", headings[topic], editor.lists[topic],
              strlen(editor.lists[topic]) == LONGEST_NOTICE - 1 ? "..." : "");
}

static void find_lack(const DeckEntry *entry, void *found) {
  const bool is_problem = !strcmp(entry->block, "job") && !strcmp(entry->name, "problem_id");
  *(bool *)found |= entry->lacking || (is_problem && entry->faulty);
}

bool stand_in_would_help(const Deck *deck) {
  if (stand_in_is_wanted(deck) || deck_failed(deck) || !deck_has_block(deck, MESH_BLOCK))
    return false;
  bool lacks = false;
  deck_visit(deck, find_lack, &lacks);
  const bool is_hydro = deck_has(deck, "hydro", "eos") ||
                        (deck_has_block(deck, "hydro") && deck_has(deck, "job", "problem_id"));
  return lacks || !(is_hydro || deck_has_block(deck, "burgers"));
}
