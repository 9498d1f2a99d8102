/* After a hang, MPI cannot be used, so the ranks tell what they wait for in one shared file, a line
 * each. The first to come reads them, and speaks for all. Nothing here is collective. */
#ifndef STOA_PERF_ROLL_CALL_H
#define STOA_PERF_ROLL_CALL_H

#include "base/status.h"

/** Where a rank is stuck. */
typedef struct {
  int rank;
  char phase[24];
  int exchanges;          /* that it has begun */
  int pending, peer, tag; /* as given to perf_await(); `pending` is 0 if it waits for no one */
} Stall;

/** Sets `error` to what one rank knows, after `timeout` seconds without progress. */
void stall_describe(const Stall *stall, double timeout, Error *error);
/** Adds this rank's line to `path`. The first to do so waits at most `patience` seconds for the
 *  others, and replaces `verdict` by what all the lines show. The others never return, since a
 *  launcher ends the job when one of them exits; but a rank that cannot write returns at once. */
void roll_call(const char *path, int ranks, Stall own, double timeout, double patience,
               Error *verdict);

#endif
