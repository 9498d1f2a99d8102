#include "amr/balancer.h"
#include "amr/criteria.h"

#include <string.h>

#define LOAD "stoa/load"
#define BALANCE "stoa/balance"
#define PARTHENON "parthenon/loadbalancing"

const Key balance_keys[] = {
    {PARTHENON, "balancer", KEY_WORD, "default", "default manual automatic",
     "`automatic` makes `weighted` and `measured` the defaults in `<stoa/balance>`."},
    {PARTHENON, "tolerance", KEY_REAL, "(unused)", NULL,
     "Under `automatic`, the default of `stoa/balance/tolerance`."},
    {PARTHENON, "interval", KEY_INT, "10", NULL, "Cycles between renewals of measured costs."},
    {LOAD, "pattern", KEY_WORD, "none", "none level sphere random",
     "Which blocks cost more: finer ones, those near `refinement/center`, or a fixed draw."},
    {LOAD, "ratio", KEY_REAL, "4", "[1, 10000]", "The highest cost of a block over the lowest."},
    {LOAD, "seed", KEY_INT, "1", NULL, "Of the `random` pattern."},
    {BALANCE, "policy", KEY_WORD, "even", "even weighted hilbert lpt sticky",
     "How blocks are shared among ranks: see transports.md."},
    {BALANCE, "cost", KEY_WORD, "model", "model measured",
     "The load pattern's costs, or timed ones."},
    {BALANCE, "tolerance", KEY_REAL, "0.05", "[0, inf)",
     "How far over the mean a rank may be, as a share of it. One block over is always allowed."},
    {0}};

static Load read_load(Deck *deck, const Domain *domain) {
  Load load = {.pattern = (LoadPattern)deck_choice(deck, LOAD, "pattern")};
  if (deck_has(deck, LOAD, "ratio") && !deck_has(deck, LOAD, "pattern"))
    deck_warn(deck, LOAD, "ratio", "has no effect without stoa/load/pattern");
  load.ratio = load.pattern == PATTERN_NONE ? 1 : deck_real(deck, LOAD, "ratio");
  if (load.pattern == PATTERN_RANDOM) load.seed = (uint64_t)deck_int(deck, LOAD, "seed");
  if (load.pattern == PATTERN_SPHERE) criteria_read_center(deck, domain, load.center);
  return load;
}

static void default_to_automatic(Deck *deck) {
  deck_default(deck, BALANCE, "policy", "weighted");
  deck_default(deck, BALANCE, "cost", "measured");
  if (!deck_has(deck, PARTHENON, "tolerance")) return;
  const double tolerance = deck_real(deck, PARTHENON, "tolerance");
  if (tolerance < 0)
    deck_reject(deck, PARTHENON, "tolerance", "must not be negative");
  else
    deck_default(deck, BALANCE, "tolerance", "%.15g", tolerance);
}

BalanceConfig balance_config_read(Deck *deck, const Domain *domain) {
  if (strcmp(deck_text(deck, PARTHENON, "balancer"), "automatic") == 0) default_to_automatic(deck);
  BalanceConfig config = {.load = read_load(deck, domain)};
  config.policy = (BalancePolicy)deck_choice(deck, BALANCE, "policy");
  config.measured = strcmp(deck_text(deck, BALANCE, "cost"), "measured") == 0;
  config.tolerance = deck_real(deck, BALANCE, "tolerance");
  config.interval = config.measured ? deck_int(deck, PARTHENON, "interval") : 1;
  if (config.interval < 1) deck_reject(deck, PARTHENON, "interval", "must be at least 1");
  return config;
}
