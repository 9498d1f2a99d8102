#include "perf/phase.h"

#define NAME(id, name) name,

const char *phase_name(Phase phase) {
  static const char *const names[] = {PHASES(NAME)};
  return names[phase];
}

const char *counter_name(Counter counter) {
  static const char *const names[] = {COUNTERS(NAME)};
  return names[counter];
}
