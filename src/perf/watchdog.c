#include "perf/watchdog.h"

#include "perf/roll_call.h"

#include <errno.h>
#include <math.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct Watchdog {
  Perf *perf;
  int rank, ranks;
  double timeout;
  WatchdogLastWords *last_words;
  void *context;
  pthread_t thread;
  sem_t stop;
  const char *_Atomic roll_call; /* its path, or NULL */
};

/* Returns false once the watchdog is told to stop. */
static bool doze(Watchdog *watchdog, double seconds) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  const long nanoseconds = now.tv_nsec + (long)(1e9 * seconds);
  const struct timespec until = {now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
  while (sem_timedwait(&watchdog->stop, &until) != 0)
    if (errno != EINTR) return true;
  return false;
}

typedef struct {
  unsigned seconds;
  char message[400];
} Deadline;

/* Not through stdio, whose lock a stuck thread may hold. */
static void *expire(void *argument) {
  const Deadline *deadline = argument;
  for (unsigned left = deadline->seconds; left > 0;) left = sleep(left);
  const ssize_t written = write(STDERR_FILENO, deadline->message, strlen(deadline->message));
  (void)written;
  _Exit(STATUS_FAILED);
}

/* A thread, since SIGALRM is a request to stop, which a scheduler may send at any time. */
static void set_deadline(double seconds, const char *message) {
  Deadline *deadline = NEW(Deadline, 1);
  deadline->seconds = (unsigned)ceil(seconds);
  snprintf(deadline->message, sizeof deadline->message, "stoa: error: %s\n", message);
  pthread_t thread = {0};
  if (pthread_create(&thread, NULL, expire, deadline) == 0)
    pthread_detach(thread);
  else
    free(deadline);
}

void watchdog_deadline(double seconds) {
  set_deadline(seconds, "timeout: stuck while ending the run");
}

static void time_out(const Watchdog *watchdog) {
  Perf *perf = watchdog->perf;
  Stall own = {.rank = watchdog->rank,
               .exchanges = perf->exchanges,
               .pending = perf->awaited_count,
               .peer = perf->awaited_count ? perf->awaited_peer : AWAIT_ANY,
               .tag = perf->awaited_count ? perf->awaited_tag : AWAIT_ANY};
  snprintf(own.phase, sizeof own.phase, "%s", phase_name(perf->phase));
  Error verdict = {0};
  stall_describe(&own, watchdog->timeout, &verdict);
  pthread_mutex_lock(&perf->records); /* for good, in case the main thread wakes */
  if (watchdog->roll_call) {
    const double patience = fmin(watchdog->timeout, 60); /* ranks stall up to a step apart */
    set_deadline(patience + 2 * LAST_WORDS_SECONDS, verdict.message);
    roll_call(watchdog->roll_call, watchdog->ranks, own, watchdog->timeout, patience, &verdict);
  }
  watchdog_deadline(LAST_WORDS_SECONDS); /* the file system may be what has stalled */
  fprintf(stderr, "stoa: error: %s\n", verdict.message);
  if (watchdog->last_words) watchdog->last_words(verdict.message, watchdog->context);
  _Exit(STATUS_FAILED);
}

/* Without a roll call, the rank that knows most speaks first: one that is stuck on its own, then
 * one that awaits a known message, and last those that are only held up behind them. */
static int extra_dozes(const Watchdog *watchdog) {
  if (watchdog->roll_call || watchdog->perf->awaited_count == 0) return 0;
  return watchdog->perf->awaited_tag == AWAIT_ANY ? 6 : 3;
}

static void *watch(void *argument) {
  Watchdog *watchdog = argument;
  const Perf *perf = watchdog->perf;
  /* Stalled time is counted in dozes, so that a suspended job is not taken for a hung one. */
  const double interval = fmin(watchdog->timeout / 10, 1);
  unsigned seen = perf->progress;
  double stalled = 0;
  while (doze(watchdog, interval)) {
    const unsigned progress = perf->progress;
    stalled = progress == seen ? stalled + interval : 0;
    seen = progress;
    if (stalled >= watchdog->timeout + extra_dozes(watchdog) * interval) time_out(watchdog);
  }
  return NULL;
}

Watchdog *watchdog_start(Perf *perf, int rank, double timeout, WatchdogLastWords *last_words,
                         void *context) {
  if (timeout <= 0 || perf->no_threads) return NULL;
  Watchdog *watchdog = NEW(Watchdog, 1);
  *watchdog = (Watchdog){
      .perf = perf, .rank = rank, .timeout = timeout, .last_words = last_words, .context = context};
  sem_init(&watchdog->stop, 0, 0);
  if (pthread_create(&watchdog->thread, NULL, watch, watchdog) == 0) return watchdog;
  fprintf(stderr, "stoa: warning: rank %d could not start its watchdog: no timeout\n", rank);
  free(watchdog);
  return NULL;
}

void watchdog_share_file(Watchdog *watchdog, const char *path, int ranks) {
  if (!watchdog || ranks == 1) return;
  watchdog->ranks = ranks;
  watchdog->roll_call = path;
}

void watchdog_stop(Watchdog *watchdog) {
  if (!watchdog) return;
  sem_post(&watchdog->stop);
  pthread_join(watchdog->thread, NULL);
  sem_destroy(&watchdog->stop);
  free(watchdog);
}
