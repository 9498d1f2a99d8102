/* When an output block is next due, and how a deck states that. Nothing here is collective. */
#ifndef STOA_OUTPUT_SCHEDULE_H
#define STOA_OUTPUT_SCHEDULE_H

#include "output/snapshot.h"

#define OUTPUT_PREFIX "parthenon/output"

typedef struct {
  bool by_cycle;   /* whether the next two count cycles, or time */
  double interval; /* negative for an output that is turned off */
  double next;
  int64_t file_number;
} Schedule;

/** Errors stay in the deck. */
Schedule schedule_read(Deck *deck, const char *block, Moment start, double time_limit);
/** Fits the schedule to a run that begins at `now`: outputs that lie in the past are not made up
 *  for. A restart gives its file's deck, `stored`, which ran to `time_limit`, and a schedule that
 *  has been changed since takes effect at once. A new run gives NULL. */
void schedule_start(Schedule *schedule, Deck *stored, const char *block, Moment now,
                    double time_limit);
bool schedule_is_due(const Schedule *schedule, Moment now);
/** Counts a file written at `now`. One that comes early, as at cycle 0, leaves the next as it was.
 */
void schedule_advance(Schedule *schedule, Moment now);
/** Gives a stored deck the keys that stand for the state in a later Parthenon's file. */
void schedule_import(Deck *deck, const LastOutput *last);
/** Sets the keys that say how far the schedule has come. */
void schedule_store(const Schedule *schedule, Deck *deck, const char *block);

#endif
