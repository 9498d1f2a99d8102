/* What is particular to decks that other programs stored, or that were written for them. */
#include "deck/store.h"

#include <string.h>

/* As given, without the errors and the defaults of a read; "" if absent. */
static const char *peek(const Deck *deck, const char *block, const char *name) {
  const Entry *entry = store_find_entry(deck, block, name);
  return entry && entry->given ? entry->value.text : "";
}

/* Parthenon's note outlasts an override, so it counts only with the value that it stands for. */
static void unpin(Deck *deck, const char *block, const char *name, const char *derived,
                  bool needs_note) {
  Entry *entry = store_find_entry(deck, block, name);
  if (!entry || strcmp(entry->value.text, derived) != 0 || (needs_note && !entry->noted)) return;
  entry->given = false;
  entry->derived = true;
  entry->guessed = !entry->noted;
}

void deck_find_old_defaults(Deck *deck, const char *text) {
  if (strstr(text, DERIVED_MARK)) return;
  const bool has_notes = strstr(text, PARTHENON_NOTE) != NULL;
  const char *block = NULL;
  for (int i = 0; (block = deck_block(deck, "parthenon/refinement", i)); i++)
    unpin(deck, block, "max_level", peek(deck, "parthenon/mesh", "numlevel"), has_notes);
  /* Users often give dt = tlim themselves, and a wrong guess would cost them outputs. */
  for (int i = 0; (block = deck_block(deck, "parthenon/output", i)); i++)
    unpin(deck, block, "dt", peek(deck, "parthenon/time", "tlim"), true);
  const bool has_waves = strcmp(peek(deck, "hydro", "riemann"), "none") != 0;
  unpin(deck, "hydro", "calc_dt_hyp", has_waves ? "true" : "false", has_notes);
}

void deck_refuse_other_codes(Deck *deck) {
  const char *problem = peek(deck, "job", "problem_id");
  const Block *flat = store_find_block(deck, "problem");
  const bool has_eos = *peek(deck, "hydro", "eos");
  const bool needs_keys = strcmp(problem, "sod") != 0 && strcmp(problem, "advection") != 0;
  if (!*problem && !has_eos)
    deck_reject(deck, "job", "problem_id",
                "required, like hydro/eos; this looks like another code's deck, and Stoa reads "
                "AthenaPK's");
  else if (flat && flat->given && !deck_block(deck, "problem/", 0) && (needs_keys || !has_eos))
    deck_reject(deck, "job", "problem_id",
                "a flat <problem> is early parthenon-hydro's; Stoa reads AthenaPK's decks, with "
                "hydro/eos = adiabatic, reconstruction = plm, riemann = hlle and <problem/%s>%s",
                problem,
                strcmp(problem, "blast") != 0
                    ? ""
                    : ", where pamb, prat, damb and drat are pressure_ambient, pressure_ratio, "
                      "density_ambient and density_ratio, and radius_inner is radius_outer less "
                      "the ramp's width");
  else if (!has_eos && !*peek(deck, "hydro", "reconstruction") && !*peek(deck, "hydro", "riemann"))
    deck_reject(deck, "hydro", "eos",
                "required, but not given; a deck of parthenon-hydro needs hydro/eos=adiabatic "
                "hydro/reconstruction=plm hydro/riemann=hlle");
}
