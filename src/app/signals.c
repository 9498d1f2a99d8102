#include "app/signals.h"

#include "base/alloc.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>

/* Atomic, as the handler may run on any of the MPI library's threads. */
static atomic_int received;

static void record_signal(int number) { received = number; }

static void catch_signal(int number) {
  struct sigaction action = {.sa_handler = record_signal, .sa_flags = SA_RESTART};
  sigemptyset(&action.sa_mask);
  sigaction(number, &action, NULL);
}

/* Leaves alone what nohup ignores, and what a profiler or a library handles. */
static void catch_if_fatal(int number) {
  struct sigaction before;
  if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL) catch_signal(number);
}

void signals_survive_writes(void) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

void signals_catch(void) {
  static const int requests[] = {SIGTERM, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
  static const int others[] = {SIGHUP, SIGVTALRM, SIGPROF, SIGIO, SIGPWR};
  for (size_t i = 0; i < COUNT_OF(requests); i++) catch_signal(requests[i]);
  for (size_t i = 0; i < COUNT_OF(others); i++) catch_if_fatal(others[i]);
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++) catch_if_fatal(number);
}

int signals_received(void) { return received; }

const char *signal_name(int number) {
  switch (number) {
  case 0: return NULL;
  case SIGALRM: return "wall-time limit";
  case SIGUSR1: return "User signal 1";
  case SIGINT: return "Interrupt signal";
  case SIGTERM: return "Terminate signal";
  default: return strsignal(number);
  }
}
