/* The time integrators. Nothing here is collective. */
#ifndef STOA_STEP_INTEGRATOR_H
#define STOA_STEP_INTEGRATOR_H

#include "deck/deck.h"

/** out = start + in_weight (in - start) + dt_fraction dt L(in), where `in` is the last stage's
 *  output. Registers count from the one that holds the cycle's start. */
typedef struct {
  double in_weight, dt_fraction;
  int out;
  bool first_order;
} StageRule;

enum { MOST_STAGES = 32 };

typedef struct {
  int stage_count, registers;
  StageRule stages[MOST_STAGES];
} Integrator;

extern const Key integrator_keys[];

/** Errors stay in the deck. The result is static. */
const Integrator *integrator_read(Deck *deck);
/** Fills in and returns `room`: Euler's step, or the SSP method of second order with more stages.
 */
const Integrator *integrator_of_stages(int count, Integrator *room);

#endif
