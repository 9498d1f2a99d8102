/* The extra work of a load pattern. A block that costs n runs each stage n times, all but once into
 * a spare register that nothing reads. So the work is the package's own arithmetic, and the ratio
 * holds on any back end without calibration. Nothing here is collective. */
#ifndef STOA_AMR_REPEATS_H
#define STOA_AMR_REPEATS_H

#include "field/field.h"
#include "mesh/load.h"
#include "mesh/placement.h"

typedef struct {
  BlockSet blocks;
  int times;
} Repeat;

/** Start it zeroed. It keeps its memory from one plan to the next. */
typedef struct {
  ARRAY(Repeat) sets; /* each lies within the one before; those not in use have no `times` */
  double cost;        /* of this rank's blocks */
  int64_t runs;       /* of one block's stage, the real ones included: `cost`, rounded */
} RepeatPlan;

/** How many registers a block needs beyond the integrator's. The spare one is the last. */
static inline int repeats_registers(const Load *load) { return load->pattern != PATTERN_NONE; }

/** For the field's blocks. The device must have synced since the last plan. */
Status repeats_plan(RepeatPlan *plan, const Load *load, const Mesh *mesh,
                    const Placement *placement, const Field *field, Error *error);
void repeats_free(RepeatPlan *plan, Device *device);

#endif
