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

static bool put_line(int file, int rank, const char *text) {
  char line[LINE_BYTES + 1];
  snprintf(line, sizeof line, "%-*.*s\n", LINE_BYTES - 1, LINE_BYTES - 1, text);
  return pwrite(file, line, LINE_BYTES, (off_t)rank * LINE_BYTES) == LINE_BYTES;
}

Answer roll_call_answer(RollCall call, Stall own) {
  int file = open(call.path, O_WRONLY | O_CREAT | O_EXCL, 0666);
  const bool first = file >= 0;
  if (!first) file = open(call.path, O_WRONLY);
  if (file < 0) return ANSWER_FAILED;
  char text[LINE_BYTES];
  snprintf(text, sizeof text, LINE("%s"), own.rank, own.phase, own.exchanges, own.pending, own.peer,
           own.tag);
  const bool written = put_line(file, own.rank, text);
  if (close(file) != 0 || !written) return ANSWER_FAILED;
  return first ? ANSWER_FIRST : ANSWER_LATER;
}

/* A rank that has not answered keeps an empty phase. Returns how many have. The file is opened anew
 * each time, as NFS shows others' writes only then. */
static int read_answers(RollCall call, Stall *stalls) {
  FILE *file = fopen(call.path, "r");
  int answered = 0;
  for (int rank = 0; rank < call.ranks; rank++) {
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

static Findings judge(const Stall *stalls, int ranks, Stall own) {
  Findings findings = {.cause = own, .missed = -1};
  for (int rank = 0; rank < ranks; rank++) {
    const Stall *stall = &stalls[rank];
    if (!stall->phase[0]) {
      findings.silent++;
      if (findings.missed < 0) findings.missed = rank;
      continue;
    }
    findings.own_stalls += stall->pending == 0;
    if (is_nearer_the_cause(stall, &findings.cause)) findings.cause = *stall;
    if (stall->pending > 0 && stall->peer >= 0 && stall->peer < ranks &&
        !stalls[stall->peer].phase[0])
      findings.missed = stall->peer;
  }
  return findings;
}

Findings roll_call_read(RollCall call, Stall own, double patience) {
  Stall *stalls = NEW(Stall, call.ranks);
  stalls[own.rank] = own;
  const double until = wall_clock() + patience;
  while (read_answers(call, stalls) < call.ranks && wall_clock() < until)
    poll(NULL, 0, LOOK_EVERY_MS);
  const int file = open(call.path, O_WRONLY);
  for (int rank = 0; rank < call.ranks && file >= 0; rank++) {
    char text[LINE_BYTES];
    snprintf(text, sizeof text, "rank %d did not answer", rank);
    if (!stalls[rank].phase[0]) put_line(file, rank, text);
  }
  if (file >= 0) close(file);
  const Findings findings = judge(stalls, call.ranks, own);
  free(stalls);
  return findings;
}
