/* Where a kernel first met an invalid cell, packed so that the earliest is the smallest. Valid in
 * kernel files. */
#ifndef STOA_PHYSICS_FAULT_H
#define STOA_PHYSICS_FAULT_H

#include <stdint.h>

#define NO_FAULT UINT64_MAX

enum { FAULT_PLACE_BITS = 30, ALL_STAGES = 3 };

typedef struct {
  uint64_t *first; /* device memory */
  int stages_done, register_index;
} FaultLog;

typedef struct {
  int stages_done, register_index, block, cell;
} Fault;

static inline Fault fault_unpack(uint64_t word) {
  const uint64_t place = (1U << FAULT_PLACE_BITS) - 1;
  const Fault fault = {(int)(word >> 62), (int)(word >> 60 & 3),
                       (int)(word >> FAULT_PLACE_BITS & place), (int)(word & place)};
  return fault;
}

#endif
