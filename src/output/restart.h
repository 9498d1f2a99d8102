/* Going on from a restart file. */
#ifndef STOA_OUTPUT_RESTART_H
#define STOA_OUTPUT_RESTART_H

#include "amr/grid.h"
#include "output/load.h"
#include "step/timeline.h"

/** Owns what it points to, but for `name`. Zeroed in a run that is not a restart. */
typedef struct {
  const char *name;
  char *path; /* absolute: the run may enter another folder */
  Snapshot snapshot;
  Deck *stored;             /* its deck, before any change */
  double stored_time_limit; /* in that */
} Restart;

/** Collective; every rank gets the same status. Reads all but the cells, and parses the stored deck
 *  into `deck`. Call restart_free() whatever the status. */
Status restart_open(Restart *restart, const char *name, Deck *deck, KeyTables tables, World world,
                    Error *error);
/** Not collective. Whether the user gave the key another value than the file's run had. */
bool restart_changes(const Restart *restart, const DeckEntry *entry);
/** Not collective. Rejects, in the deck, what a restart cannot change. */
void restart_check(const Restart *restart, Deck *deck, const Domain *domain, const Physics *physics,
                   const MeshSeries *series);
/** Not collective. Takes the place of timeline_read(). */
Timeline restart_timeline(const Restart *restart, Deck *deck, double time_scale);
/** Collective; every rank gets the same status. Gives a grid that has the file's mesh its cells and
 *  counters, fills the ghosts, and sets the first step. */
Status restart_load(const Restart *restart, Grid *grid, Timeline *timeline, Error *error);
/** Not collective. */
void restart_free(Restart *restart);

#endif
