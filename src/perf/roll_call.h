/* After a hang, MPI cannot be used, so the ranks tell what they wait for in one shared file, a line
 * each. The first to come reads them, and speaks for all. Nothing here is collective. */
#ifndef STOA_PERF_ROLL_CALL_H
#define STOA_PERF_ROLL_CALL_H

#include <stdbool.h>

/** Where a rank is stuck. */
typedef struct {
  int rank;
  char phase[24];
  int exchanges;          /* that it has begun */
  int pending, peer, tag; /* as given to perf_await(); `pending` is 0 if it waits for no one */
} Stall;

/** Borrows `path`. */
typedef struct {
  const char *path;
  int ranks;
} RollCall;

typedef enum { ANSWER_FAILED, ANSWER_FIRST, ANSWER_LATER } Answer;

typedef struct {
  Stall cause;    /* one that waits for no one; or else the furthest behind of those that wait */
  int own_stalls; /* ranks that wait for no one */
  int silent;     /* ranks that did not answer */
  int missed;     /* one of those, and if possible one that is awaited */
} Findings;

Answer roll_call_answer(RollCall call, Stall own);
/** For the first to answer. Waits at most `patience` seconds for the others, and then gives those
 *  that are silent a line too. */
Findings roll_call_read(RollCall call, Stall own, double patience);

#endif
