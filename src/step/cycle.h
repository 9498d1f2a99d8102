/* One step in time: the only place that knows the order of its parts. */
#ifndef STOA_STEP_CYCLE_H
#define STOA_STEP_CYCLE_H

#include "amr/grid.h"
#include "step/integrator.h"

/** Collective. Advances the cells by `dt`, and surveys them: survey_agree() comes next. `cycle`
 *  counts the steps taken, with this one. */
void step_cycle(Grid *grid, const Integrator *integrator, double dt, int64_t cycle);

#endif
