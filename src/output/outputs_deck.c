/* The keys of the output blocks, and reading them. */
#include "output/outputs.h"

#include "base/pattern.h"
#include "output/hdf5/files.h"
#include "output/xdmf.h"

#include <string.h>
#include <strings.h>

#define BLOCK OUTPUT_PREFIX "*"
/* What is safe to give printf() with one double. */
#define REAL_FORMAT "^%[-+ #0]*[0-9]{0,2}(\\.[0-9]{0,2})?l?[eEfFgGaA]$"

const Key output_keys[] = {
    {"parthenon/job", "problem_id", KEY_TEXT, "parthenon", NULL, "The base name of all files."},
    {BLOCK, "file_type", KEY_TEXT, NULL, NULL,
     "`hst`, `hdf5` or `rst`: history, field data or restart. Any other must be turned off."},
    {BLOCK, "dt", KEY_REAL, "(tlim, or inf if that is not positive; -1 with dn)", "[-inf, inf]",
     "Time between outputs; 0 for every cycle, negative for never."},
    {BLOCK, "dn", KEY_INT, "-1", NULL,
     "Cycles between outputs, in place of `dt`; negative for off."},
    {BLOCK, "id", KEY_TEXT, "(outN)", NULL, "The middle of the file's name."},
    {BLOCK, "next_time", KEY_REAL, "(the start time)", "[-inf, inf]",
     "When the next one is due. Cycle 0 and the end are written besides."},
    {BLOCK, "next_n", KEY_INT, "(the first cycle)", NULL, "The same, with `dn`."},
    {BLOCK, "file_number", KEY_INT, "0", "[0, 2147483647]",
     "The next file's number. A new run's history gets a header at 0."},
    {BLOCK, "data_format", KEY_TEXT, "%12.5e", NULL, "How a history prints its reals."},
    {BLOCK, "packages", KEY_IGNORED, NULL, NULL, "There is only one package in a run."},
    {BLOCK, "variables", KEY_TEXTS, "(none: the mesh alone)", NULL,
     "The fields of an `hdf5` output, or more for an `rst` one: `cons`, `prim` or both; for "
     "burgers, `U` and `derived`; for mimic, `mimic` and `total`."},
    {BLOCK, "file_number_width", KEY_INT, "5", "[0, 32]", "Digits of the number in a file's name."},
    {BLOCK, "use_final_label", KEY_BOOL, "true", NULL,
     "Whether the last file has `final` for its number."},
    {BLOCK, "ghost_zones", KEY_BOOL, "false", NULL,
     "Whether blocks are written with their ghosts."},
    {BLOCK, "single_precision_output", KEY_BOOL, "false", NULL,
     "Whether fields are written as floats. Not for restart files."},
    {BLOCK, "hdf5_compression_level", KEY_INT, "5", "[0, 9]", "Deflate level; 0 for none."},
    {BLOCK, "write_xdmf", KEY_BOOL, "true", NULL,
     "Whether each HDF5 file gets an XDMF file, for ParaView and VisIt."},
    {BLOCK, "analysis_output", KEY_IGNORED, NULL, NULL, "For Parthenon's `-a`."},
    {BLOCK, "sparse_seed_nans", KEY_IGNORED, NULL, NULL, "For sparse fields."},
    {BLOCK, "write_swarm_xdmf", KEY_IGNORED, NULL, NULL, "For particles."},
    {BLOCK, "swarms", KEY_IGNORED, NULL, NULL, "For particles."},
    {BLOCK, "swarm_variables", KEY_IGNORED, NULL, NULL, "For particles."},
    {BLOCK, "meshdata_name", KEY_REFUSED, "base", "base", "Only the state itself is written."},
    {BLOCK, "include_in_final", KEY_BOOL, "true", NULL, "Whether it is written at the end too."},
    {BLOCK, "actions_file", KEY_IGNORED, NULL, NULL, "For `ascent`."},
    {BLOCK, "backend_config", KEY_IGNORED, NULL, NULL, "For `openpmd`."},
    {BLOCK, "hist*", KEY_IGNORED, NULL, NULL, "For `histogram`."},
    {0}};

/* As in Parthenon, an item selects each field whose name starts with it. */
static void read_variables(Deck *deck, const char *block, const char *const *field_names,
                           DumpFormat *format) {
  if (!deck_has(deck, block, "variables")) return;
  int count = 0;
  const char *const *items = deck_texts(deck, block, "variables", &count);
  for (int i = 0; i < count; i++) {
    bool found = false;
    for (FieldKind field = 0; field < FIELD_KINDS; field++)
      if (strncasecmp(field_names[field], items[i], strlen(items[i])) == 0)
        found = format->fields[field] = true;
    if (!found && deck_entry(deck, block, "variables").is_new)
      deck_reject(deck, block, "variables", "there is no %.40s: the fields are %s and %s", items[i],
                  field_names[0], field_names[1]);
  }
}

static bool allows_xdmf(Deck *deck, const Output *output, const char *block, const char *key) {
  if (xdmf_can_link(deck_text(deck, block, key))) return true;
  if (deck_entry(deck, output->block, "write_xdmf").is_new)
    deck_reject(deck, output->block, "write_xdmf", "XDMF cannot link to a file with %s = %s", key,
                deck_text(deck, block, key));
  deck_warn(deck, block, key,
            "<%s> gets no XDMF files, which cannot link to a name that has a colon or a bar, or "
            "starts with a space",
            output->block);
  return false;
}

static void read_hdf5_keys(Deck *deck, const Package *package, Output *output) {
  const char *block = output->block;
  DumpFormat *format = &output->format;
  output->number_width = (int)deck_int(deck, block, "file_number_width");
  output->final_label = deck_bool(deck, block, "use_final_label");
  output->xdmf = deck_bool(deck, block, "write_xdmf") &&
                 allows_xdmf(deck, output, "parthenon/job", "problem_id") &&
                 allows_xdmf(deck, output, block, "id");
  format->ghosts = deck_bool(deck, block, "ghost_zones");
  format->compression = (int)deck_int(deck, block, "hdf5_compression_level");
  const bool single = deck_bool(deck, block, "single_precision_output");
  format->single_precision = single && output->type == OUTPUT_HDF5;
  format->fields[FIELD_STATE] = output->type == OUTPUT_RESTART;
  read_variables(deck, block, package->field_names, format);
  if (single && !format->single_precision &&
      deck_entry(deck, block, "single_precision_output").is_new)
    deck_reject(deck, block, "single_precision_output", "a restart file needs double precision");
}

/* The row takes any text, since a block that is turned off may be of any type. */
static OutputType read_type(Deck *deck, const char *block) {
  static const char *const names[OUTPUT_TYPES] = {"hst", "hdf5", "rst"};
  for (OutputType type = 0; type < OUTPUT_TYPES; type++) {
    const char *given = deck_text(deck, block, "file_type");
    if (strcasecmp(given, names[type]) != 0) continue;
    /* Parthenon knows only this spelling. */
    if (strcmp(given, names[type]) != 0) deck_set(deck, block, "file_type", "%s", names[type]);
    return type;
  }
  deck_reject(deck, block, "file_type",
              "not supported; the choices are hst, hdf5, rst, or dt = -1 to skip the block");
  return OUTPUT_HISTORY;
}

/* AthenaPK's stock decks run without their field files, but no run without its restart files. */
static void lack_hdf5(Deck *deck, const Output *output) {
  const char *block = output->block;
  char *off = output->start.by_cycle ? alloc_format("%s/dt=-1 %s/dn=-1", block, block)
                                     : alloc_format("%s/dt=-1", block);
  if (output->type == OUTPUT_RESTART || deck_entry(deck, block, "file_type").overridden)
    deck_reject(deck, block, "file_type", "this build has no HDF5; to run without it, add %s", off);
  else
    deck_warn(deck, block, "file_type", "skipped: this build has no HDF5");
  free(off);
}

static void read_output(Outputs *outputs, Deck *deck, const Package *package, const char *block,
                        Schedule schedule) {
  Output output = {.type = read_type(deck, block), .block = block, .start = schedule};
  if (output.type != OUTPUT_HISTORY && !hdf5_is_available()) {
    lack_hdf5(deck, &output);
    return;
  }
  deck_default(deck, block, "id", "out%ld", strtol(block + strlen(OUTPUT_PREFIX), NULL, 10));
  output.id = deck_text(deck, block, "id");
  output.at_end = deck_bool(deck, block, "include_in_final");
  if (output.type == OUTPUT_HISTORY) {
    output.data_format = deck_text(deck, block, "data_format");
    if (!pattern_occurs(REAL_FORMAT, output.data_format, 0))
      deck_reject(deck, block, "data_format",
                  "not a format for one real, such as %%12.5e or %%.16e");
  } else {
    read_hdf5_keys(deck, package, &output);
  }
  for (size_t i = 0; i < outputs->list.count; i++) {
    const Output *other = &outputs->list.items[i];
    if (other->type == output.type && strcmp(other->id, output.id) == 0)
      deck_reject(deck, block, "id", "<%s> writes files of the same name", other->block);
  }
  ARRAY_PUSH(&outputs->list, output);
  outputs->has_ghosts |= output.format.ghosts;
  outputs->has_hdf5 |= output.type != OUTPUT_HISTORY;
  outputs->has_restart |= output.type == OUTPUT_RESTART;
}

Outputs outputs_read(Deck *deck, const Package *package, Moment start, double time_limit) {
  Outputs outputs = {.deck = deck, .base_name = deck_text(deck, "parthenon/job", "problem_id")};
  const char *block = NULL;
  for (int i = 0; (block = deck_block(deck, OUTPUT_PREFIX, i)); i++) {
    const Schedule schedule = schedule_read(deck, block, start, time_limit);
    if (schedule.interval >= 0) read_output(&outputs, deck, package, block, schedule);
  }
  return outputs;
}
