#include "physics/euler/euler.h"

#include <string.h>

void euler_refuse_other_codes(Deck *deck) {
  const char *problem =
      deck_has(deck, "job", "problem_id") ? deck_text(deck, "job", "problem_id") : "";
  const bool has_eos = deck_has(deck, "hydro", "eos");
  const bool needs_keys = strcmp(problem, "sod") != 0 && strcmp(problem, "advection") != 0;
  if (!*problem && !has_eos)
    deck_reject(deck, "job", "problem_id",
                "required, like hydro/eos; this looks like another code's deck, and Stoa reads "
                "AthenaPK's and VIBE's");
  else if (deck_has_block(deck, "problem") && !deck_block(deck, "problem/", 0) &&
           (needs_keys || !has_eos))
    deck_reject(deck, "job", "problem_id",
                "a flat <problem> is early parthenon-hydro's; Stoa reads AthenaPK's decks, with "
                "hydro/eos = adiabatic, reconstruction = plm, riemann = hlle and <problem/%s>%s",
                problem,
                strcmp(problem, "blast") != 0
                    ? ""
                    : ", where pamb, prat, damb and drat are pressure_ambient, pressure_ratio, "
                      "density_ambient and density_ratio, and radius_inner is radius_outer less "
                      "the ramp's width");
  else if (!has_eos && !deck_has(deck, "hydro", "reconstruction") &&
           !deck_has(deck, "hydro", "riemann"))
    deck_reject(deck, "hydro", "eos",
                "required, but not given; a deck of parthenon-hydro needs hydro/eos=adiabatic "
                "hydro/reconstruction=plm hydro/riemann=hlle");
}
