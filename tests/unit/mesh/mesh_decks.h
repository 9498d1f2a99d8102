/* Small decks for the tests of the mesh and of the problems. */
#ifndef STOA_TESTS_MESH_DECKS_H
#define STOA_TESTS_MESH_DECKS_H

#include "../deck/decks.h"
#include "physics/euler/problems/problem.h"

#define IN_MESH "<parthenon/mesh>\n"
#define IN_BLOCK "<parthenon/meshblock>\n"
#define IN_REGION(n) "<parthenon/static_refinement" #n ">\n"
#define CUBE(min, max)                                                                             \
  "x1min=" #min "\nx1max=" #max "\nx2min=" #min "\nx2max=" #max "\nx3min=" #min "\nx3max=" #max "\n"
#define CELLS(x, y, z) "nx1=" #x "\nnx2=" #y "\nnx3=" #z "\n"
#define PERIODIC                                                                                   \
  "ix1_bc=periodic\nox1_bc=periodic\nix2_bc=periodic\nox2_bc=periodic\nix3_bc=periodic\n"          \
  "ox3_bc=periodic\n"

static inline Deck *deck_from_text(const char *text) {
  static const Key *const tables[] = {domain_keys, problem_keys, NULL};
  Deck *deck = deck_create(tables);
  deck_parse(deck, "test.in", text, strlen(text));
  deck_check(deck, true);
  free(warnings_of(deck)); /* these decks repeat keys on purpose */
  return deck;
}

/** A periodic [-0.5, 0.5]^3 of 32^3 cells in 8^3 blocks, with `changes` laid over it. */
static inline Deck *cube_deck(const char *changes) {
  char *text = alloc_format(IN_MESH CELLS(32, 32, 32) CUBE(-0.5, 0.5) PERIODIC "%s%s",
                            IN_BLOCK CELLS(8, 8, 8), changes);
  Deck *deck = deck_from_text(text);
  free(text);
  return deck;
}

static inline void assert_accepted(const Deck *deck) {
  Error error = {0};
  if (deck_status(deck, &error) != STATUS_OK) fail_msg("%s", error.message);
}

static inline void assert_refused(const Deck *deck, const char *key, const char *cause) {
  Error error = {0};
  if (deck_status(deck, &error) != STATUS_BAD_INPUT) fail_msg("%s: no error \"%s\"", key, cause);
  assert_contains(error.message, key);
  assert_contains(error.message, cause);
}

/** With NULL for `words`, asserts that there is no warning. */
static inline void assert_warns(Deck *deck, const char *words) {
  char *text = warnings_of(deck);
  if (words)
    assert_contains(text, words);
  else
    assert_string_equal(text, "");
  free(text);
}

#endif
