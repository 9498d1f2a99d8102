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

/** What the last stage of a cycle leaves to its survey. Zeroed, nothing is done or left. */
typedef struct {
  Hook ghosts; /* what halo_end_fused() left to do */
  bool begun;  /* the stage was given survey_to_begin()'s task */
} Handover;

/** Not collective. Whether the stage that writes the current register can do part of its survey,
 *  and if so, that stage's task. */
bool survey_to_begin(const Grid *grid, SurveyTask *task);
/** Not collective. Finds the time step of some blocks, and checks their cells. */
void survey_time_step(Grid *grid, const BlockSet *blocks, Handover handover);
/** Not collective. The same for all blocks, and in that pass tags them: advances their
 *  derefinement counters and fills `grid->flags`. `cycle` counts the steps taken. */
void survey_and_tag(Grid *grid, int64_t cycle, Handover handover);

/** Collective: one allreduce. Takes this rank's requests in `verdict`, and returns everyone's. If
 *  any rank has an error or has met an unphysical cell, all fail with it, naming `cycle`. */
Status survey_agree(Grid *grid, int64_t cycle, Verdict *verdict, Error *error);

#endif
