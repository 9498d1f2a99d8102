/* A thread that ends the process when its rank stops making progress. It makes no MPI call, and
 * nothing here is collective. */
#ifndef STOA_PERF_WATCHDOG_H
#define STOA_PERF_WATCHDOG_H

#include "perf/perf.h"

typedef struct Watchdog Watchdog;

/** Runs on the watchdog's thread, after the message is printed and before exit status 1. */
typedef void WatchdogLastWords(const char *message, void *context);

/** Borrows `perf` and `context`. The caller owns the result, which is NULL if `timeout` is 0 or no
 *  thread could be started. `last_words` may be NULL. */
Watchdog *watchdog_start(Perf *perf, int rank, double timeout, WatchdogLastWords *last_words,
                         void *context);
/** From now on the ranks that time out meet in `path`, and one of them speaks for all. Borrows
 *  `path`, which must be the same on all `ranks`, and must not exist. Accepts a NULL watchdog. */
void watchdog_share_file(Watchdog *watchdog, const char *path, int ranks);
/** Accepts NULL. */
void watchdog_stop(Watchdog *watchdog);

enum { LAST_WORDS_SECONDS = 5 };

/** Ends the process with status 1 if it is still there after so long, whatever it is stuck in. */
void watchdog_deadline(double seconds);

#endif
