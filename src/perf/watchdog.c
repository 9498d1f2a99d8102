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
  int rank;
  double timeout;
  WatchdogLastWords *last_words;
  void *context;
  pthread_t thread;
  sem_t stop;
  RollCall roll_call;
  atomic_bool has_roll_call;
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

static void describe_stall(const Stall *stall, double timeout, Error *error) {
  error_set(error, STATUS_FAILED,
            "timeout: rank %d made no progress for %g s (stoa/comm/timeout) in phase %s",
            stall->rank, timeout, stall->phase);
  if (stall->pending == 0) return;
  if (stall->peer == AWAIT_ANY)
    error_append(error, ", waiting for the other ranks in a collective call");
  else if (stall->tag == AWAIT_ANY)
    error_append(error, ", waiting for peer rank %d or another in a collective call", stall->peer);
  else
    error_append(error, ", waiting for peer rank %d (tag %d; %d message%s pending)", stall->peer,
                 stall->tag, stall->pending, stall->pending == 1 ? "" : "s");
}

static void describe_findings(const Findings *findings, const Watchdog *watchdog, Error *error) {
  describe_stall(&findings->cause, watchdog->timeout, error);
  if (findings->own_stalls == 1)
    error_append(error, "; it is not waiting for another rank");
  else if (findings->own_stalls > 1)
    error_append(error, "; it is one of %d ranks that are not waiting for another",
                 findings->own_stalls);
  else if (findings->silent == 0)
    error_append(error, "; every rank is waiting for another");
  else
    error_append(error, "; rank %d did not answer, so it is stopped or still busy (%d silent)",
                 findings->missed, findings->silent);
  error_append(error, "; %s lists all ranks", watchdog->roll_call.path);
}

/* Returns, with all that is known in `verdict`, only on a rank that is to speak. Until the deadline
 * the others keep quiet and alive, since a launcher ends the job when one of them exits. */
static void confer(const Watchdog *watchdog, Stall own, Error *verdict) {
  /* Ranks stall up to a step apart. */
  const double patience = fmin(watchdog->timeout, 60);
  set_deadline(patience + 2 * LAST_WORDS_SECONDS, verdict->message);
  const Answer answer = roll_call_answer(watchdog->roll_call, own);
  if (answer == ANSWER_LATER)
    for (;;) pause();
  if (answer == ANSWER_FAILED) return;
  const Findings findings = roll_call_read(watchdog->roll_call, own, patience);
  *verdict = (Error){0};
  describe_findings(&findings, watchdog, verdict);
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
  describe_stall(&own, watchdog->timeout, &verdict);
  pthread_mutex_lock(&perf->records); /* for good, in case the main thread wakes */
  if (watchdog->has_roll_call) confer(watchdog, own, &verdict);
  watchdog_deadline(LAST_WORDS_SECONDS); /* the file system may be what has stalled */
  fprintf(stderr, "stoa: error: %s\n", verdict.message);
  if (watchdog->last_words) watchdog->last_words(verdict.message, watchdog->context);
  _Exit(STATUS_FAILED);
}

/* Without a roll call, the rank that knows most speaks first: one that is stuck on its own, then
 * one that awaits a known message, and last those that are only held up behind them. */
static int extra_dozes(const Watchdog *watchdog) {
  if (watchdog->has_roll_call || watchdog->perf->awaited_count == 0) return 0;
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
  watchdog->roll_call = (RollCall){path, ranks};
  watchdog->has_roll_call = true;
}

void watchdog_stop(Watchdog *watchdog) {
  if (!watchdog) return;
  sem_post(&watchdog->stop);
  pthread_join(watchdog->thread, NULL);
  sem_destroy(&watchdog->stop);
  free(watchdog);
}
