#include "perf/roll_call.h"

#include "base/clock.h"
#include "perf/perf.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES = 128, LOOK_EVERY_MS = 200 };

#define LINE(phase) "rank %d in " phase " after exchange %d: %d pending, peer %d, tag %d"

void stall_describe(const Stall *stall, double timeout, Error *error) {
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

static bool put_line(int file, int rank, const char *text) {
  char line[LINE_BYTES + 1];
  snprintf(line, sizeof line, "%-*.*s\n", LINE_BYTES - 1, LINE_BYTES - 1, text);
  return pwrite(file, line, LINE_BYTES, (off_t)rank * LINE_BYTES) == LINE_BYTES;
}

/* Returns whether the line was written. A rank that wrote, but not as the first, never returns. */
static bool answer(const char *path, Stall own) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
  const bool first = file >= 0;
  if (!first) file = open(path, O_WRONLY);
  if (file < 0) return false;
  char text[LINE_BYTES];
  snprintf(text, sizeof text, LINE("%s"), own.rank, own.phase, own.exchanges, own.pending, own.peer,
           own.tag);
  const bool written = put_line(file, own.rank, text);
  if (close(file) != 0 || !written) return false;
  if (first) return true;
  for (;;) pause();
}

/* A rank that has not answered keeps an empty phase. Returns how many have. The file is opened anew
 * each time, as NFS shows others' writes only then. */
static int read_answers(const char *path, int ranks, Stall *stalls) {
  FILE *file = fopen(path, "r");
  int answered = 0;
  for (int rank = 0; rank < ranks; rank++) {
    char line[LINE_BYTES + 1] = "";
    Stall stall = {0};
    if (file && fread(line, LINE_BYTES, 1, file) == 1 &&
        sscanf(line, LINE("%23s"), &stall.rank, stall.phase, // NOLINT(cert-err34-c)
               &stall.exchanges, &stall.pending, &stall.peer, &stall.tag) == 6)
      stalls[rank] = stall;
    answered += stalls[rank].phase[0] != '\0';
  }
  if (file) fclose(file);
  return answered;
}

/* Lowest for a rank that is stuck on its own, and highest for one that is only held up. */
static int remoteness(const Stall *stall) {
  if (stall->pending == 0) return 0;
  if (stall->tag != AWAIT_ANY) return 1;
  return stall->peer != AWAIT_ANY ? 2 : 3;
}

static bool is_nearer_the_cause(const Stall *a, const Stall *b) {
  if (remoteness(a) != remoteness(b)) return remoteness(a) < remoteness(b);
  return a->exchanges < b->exchanges;
}

/* Names a rank that waits for no one; or else the furthest behind of those that wait. */
static void judge(const Stall *stalls, int ranks, Stall cause, double timeout, Error *verdict) {
  int alone = 0, silent = 0;
  int missed = -1; /* a silent rank, and if possible one that is awaited */
  for (int rank = 0; rank < ranks; rank++) {
    const Stall *stall = &stalls[rank];
    if (!stall->phase[0]) {
      silent++;
      if (missed < 0) missed = rank;
      continue;
    }
    alone += stall->pending == 0;
    if (is_nearer_the_cause(stall, &cause)) cause = *stall;
    if (stall->pending > 0 && stall->peer >= 0 && stall->peer < ranks &&
        !stalls[stall->peer].phase[0])
      missed = stall->peer;
  }
  stall_describe(&cause, timeout, verdict);
  if (alone == 1)
    error_append(verdict, "; it is not waiting for another rank");
  else if (alone > 1)
    error_append(verdict, "; it is one of %d ranks that are not waiting for another", alone);
  else if (silent == 0)
    error_append(verdict, "; every rank is waiting for another");
  else
    error_append(verdict, "; rank %d did not answer, so it is stopped or still busy (%d silent)",
                 missed, silent);
}

void roll_call(const char *path, int ranks, Stall own, double timeout, double patience,
               Error *verdict) {
  if (!answer(path, own)) return;
  Stall *stalls = NEW(Stall, ranks);
  stalls[own.rank] = own;
  const double until = wall_clock() + patience;
  while (read_answers(path, ranks, stalls) < ranks && wall_clock() < until)
    poll(NULL, 0, LOOK_EVERY_MS);
  const int file = open(path, O_WRONLY);
  for (int rank = 0; rank < ranks && file >= 0; rank++) {
    char text[LINE_BYTES];
    snprintf(text, sizeof text, "rank %d did not answer", rank);
    if (!stalls[rank].phase[0]) put_line(file, rank, text);
  }
  if (file >= 0) close(file);
  *verdict = (Error){0};
  judge(stalls, ranks, own, timeout, verdict);
  error_append(verdict, "; %s lists all ranks", path);
  free(stalls);
}
