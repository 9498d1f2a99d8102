/* Where a run stands between two steps. */
#ifndef STOA_STEP_MOMENT_H
#define STOA_STEP_MOMENT_H

#include <stdint.h>

typedef struct {
  double time;
  double dt; /* of the next step */
  int64_t cycle;
} Moment;

#endif
