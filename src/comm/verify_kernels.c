#include "comm/verify_kernels.h"

#include "device/launch.h"

enum { VERIFY_THREADS = 256 };

#define POISON UINT64_MAX /* a NaN */

/* One to one for a given place, so that a change to any single word changes the sum. */
KERNEL_FN uint64_t mix_word(uint64_t word, int place) {
  const uint64_t mixed = (word ^ word >> 32) * (2 * (uint64_t)place + 1) * 0x9e3779b97f4a7c15ULL;
  return mixed ^ mixed >> 29;
}

/* Doubles add halves exactly, so the order of the threads does not matter. */
KERNEL_FN uint64_t team_sum_words(Team team, uint64_t own) {
  const uint64_t low = (uint64_t)team_sum(team, (double)(own & 0xffffffffU));
  return low + ((uint64_t)team_sum(team, (double)(own >> 32)) << 32);
}

KERNEL(visit_spans, VerifyArgs) {
  const VerifySpan span = args->spans[team.group];
  uint64_t *stored = span.words + span.count;
  if (args->step == VERIFY_POISON) {
    TEAM_FOR (team, i, span.count + 1) span.words[i] = POISON;
    return;
  }
  uint64_t own = 0;
  TEAM_FOR (team, i, span.count) own += mix_word(span.words[i], i);
  const uint64_t sum = team_sum_words(team, own) + args->salt;
  if (!team_leader(team)) return;
  if (args->step == VERIFY_SEAL)
    *stored = sum;
  else if (*stored == sum)
    args->verdicts[team.group] = SPAN_SOUND;
  else
    args->verdicts[team.group] = *stored == POISON ? SPAN_POISONED : SPAN_DAMAGED;
}

void verify_spans(Device *device, const VerifyArgs *args, int count) {
  visit_spans(device, launch_shape(count, VERIFY_THREADS, 0), args);
}
