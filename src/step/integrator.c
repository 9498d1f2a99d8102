#include "step/integrator.h"

const Key integrator_keys[] = {{"parthenon/time", "integrator", KEY_WORD, NULL,
                                "rk1 rk2 vl2 rk3 | rk4 rk34", "The time integrator."},
                               {0}};

const Integrator *integrator_read(Deck *deck) {
  static const Integrator integrators[] = {
      {1, 2, {{0, 1, 1, false}}},
      {2, 2, {{0, 1, 1, false}, {0.5, 0.5, 0, false}}},
      {2, 2, {{0, 0.5, 1, true}, {0, 1, 0, false}}},
      {3, 3, {{0, 1, 1, false}, {0.25, 0.25, 2, false}, {2.0 / 3, 2.0 / 3, 0, false}}},
  };
  return &integrators[deck_choice(deck, "parthenon/time", "integrator")];
}

const Integrator *integrator_of_stages(int count, Integrator *room) {
  *room = (Integrator){count, count > 2 ? 3 : 2, {{0, 1, 1, false}}};
  for (int stage = 0; stage < count - 1; stage++)
    room->stages[stage] = (StageRule){stage > 0, 1.0 / (count - 1), 1 + stage % 2, false};
  if (count > 1) room->stages[count - 1] = (StageRule){1 - 1.0 / count, 1.0 / count, 0, false};
  return room;
}
