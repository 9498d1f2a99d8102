/* Looks over the blocks at the end of a cycle, and has the ranks agree on what comes next. */
#ifndef STOA_AMR_SURVEY_H
#define STOA_AMR_SURVEY_H

#include "amr/grid.h"

/** All that a quiet cycle communicates beyond its neighbours. */
typedef struct {
  double dt;       /* the longest step that every block allows */
  bool flagged;    /* whether any block asks for a split or merge that was not refused before */
  int stop;        /* the caller's request: the highest of any rank's */
  bool output_now; /* likewise */
  double seconds;  /* likewise: how long the rebuild that ends here has taken */
} Verdict;

/** Not collective. Finds the time step of some blocks, and checks their cells. */
void survey_time_step(Grid *grid, const BlockSet *blocks);
/** Not collective. The same for all blocks, and in that pass tags them: advances their
 *  derefinement counters and fills `grid->flags`. `cycle` counts the steps taken. */
void survey_and_tag(Grid *grid, int64_t cycle);

/** Collective: one allreduce. Takes this rank's requests in `verdict`, and returns everyone's. If
 *  any rank has an error or has met an unphysical cell, all fail with it, naming `cycle`. */
Status survey_agree(Grid *grid, int64_t cycle, Verdict *verdict, Error *error);

#endif
