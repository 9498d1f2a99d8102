#include "perf/watchdog.h"

#include <errno.h>
#include <math.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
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

static void *expire(void *seconds) {
  static const char message[] = "stoa: error: timeout: stuck while ending the run\n";
  for (unsigned left = (unsigned)(uintptr_t)seconds; left > 0;) left = sleep(left);
  const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
  (void)written;
  _Exit(STATUS_FAILED);
}

/* A thread, since SIGALRM is a request to stop, which a scheduler may send at any time. */
void watchdog_deadline(double seconds) {
  pthread_t thread = {0};
  void *argument = (void *)(uintptr_t)ceil(seconds); // NOLINT(performance-no-int-to-ptr)
  if (pthread_create(&thread, NULL, expire, argument) == 0) pthread_detach(thread);
}

static void describe_wait(const Perf *perf, char *text, size_t size) {
  const int count = perf->awaited_count, peer = perf->awaited_peer, tag = perf->awaited_tag;
  if (count == 0)
    text[0] = '\0';
  else if (peer == AWAIT_ANY)
    snprintf(text, size, ", waiting for the other ranks in a collective call");
  else if (tag == AWAIT_ANY)
    snprintf(text, size, ", waiting for peer rank %d or another in a collective call", peer);
  else
    snprintf(text, size, ", waiting for peer rank %d (tag %d; %d message%s pending)", peer, tag,
             count, count == 1 ? "" : "s");
}

/* The rank that knows most speaks first: one that awaits a known message, then one that is stuck
 * on its own, and last those that are only held up behind them. */
static int extra_dozes(const Perf *perf) {
  if (perf->awaited_count == 0) return 3;
  return perf->awaited_tag == AWAIT_ANY ? 6 : 0;
}

static void time_out(Watchdog *watchdog) {
  Perf *perf = watchdog->perf;
  watchdog_deadline(LAST_WORDS_SECONDS); /* the file system may be what has stalled */
  char awaited[128];
  describe_wait(perf, awaited, sizeof awaited);
  char message[320];
  snprintf(message, sizeof message,
           "timeout: rank %d made no progress for %g s (stoa/comm/timeout) in phase %s%s",
           watchdog->rank, watchdog->timeout, phase_name(perf->phase), awaited);
  fprintf(stderr, "stoa: error: %s\n", message);
  pthread_mutex_lock(&perf->records); /* for good, in case the main thread wakes */
  if (watchdog->last_words) watchdog->last_words(message, watchdog->context);
  _Exit(STATUS_FAILED);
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
    if (stalled >= watchdog->timeout + extra_dozes(perf) * interval) time_out(watchdog);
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

void watchdog_stop(Watchdog *watchdog) {
  if (!watchdog) return;
  sem_post(&watchdog->stop);
  pthread_join(watchdog->thread, NULL);
  sem_destroy(&watchdog->stop);
  free(watchdog);
}
