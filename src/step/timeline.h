/* Simulated time: the limits of a run and the rules for its time step. Nothing here is collective.
 */
#ifndef STOA_STEP_TIMELINE_H
#define STOA_STEP_TIMELINE_H

#include "deck/deck.h"
#include "step/moment.h"

/** A bound that the step may cross only so many cycles in a row. */
typedef struct {
  double dt;
  int64_t cycles, crossed;
} StepBound;

typedef struct {
  Moment now;
  double unclipped_dt; /* what now.dt would be without the time limit */
  double time_limit;
  int64_t cycle_limit; /* negative for none */
  int64_t log_every, mesh_every, perf_cycle_offset;
  double growth, first_dt, forced_dt, ceiling, floor;
  bool force_first_dt;
  StepBound least, most;
} Timeline;

extern const Key timeline_keys[];

/** Errors stay in the deck. `tlim` is multiplied by `time_scale`. */
Timeline timeline_read(Deck *deck, double time_scale);
bool timeline_continues(const Timeline *timeline);
/** Chooses the next step from the longest that the mesh allows. Fails if it is out of bounds. */
Status timeline_choose_dt(Timeline *timeline, double allowed, Error *error);
/** After a restart: keeps the step already chosen, unless the mesh or the deck now rules it out. */
void timeline_resume(Timeline *timeline, double allowed);

#endif
