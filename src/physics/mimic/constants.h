/* What the host code of mimic and its kernels share. */
#ifndef STOA_PHYSICS_MIMIC_CONSTANTS_H
#define STOA_PHYSICS_MIMIC_CONSTANTS_H

#include "physics/kernels.h"

typedef struct {
  bool has_floors; /* never */
  int work;
  int finest_level;
  double rate; /* a face's flux over the drop across it; mimic_stage() sets it */
} MimicConstants;

PackageKernels mimic_kernels(void);
/** To take the place of their `stage`, which it calls. */
void mimic_stage(Pass pass, const void *constants, const Stage *stage);

#endif
