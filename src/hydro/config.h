/* The deck's choice of physics and scheme. Nothing here is collective. */
#ifndef STOA_HYDRO_CONFIG_H
#define STOA_HYDRO_CONFIG_H

#include "hydro/reconstruct.h"
#include "hydro/riemann.h"
#include "mesh/domain.h"

enum { MAX_STAGES = 3 };

/** out = start + in_weight (in - start) + dt_fraction dt L(in), where `in` is the last stage's
 *  output. Registers count from the one that holds the cycle's start. */
typedef struct {
  double in_weight, dt_fraction;
  int out;
  bool first_order;
} StageRule;

typedef struct {
  int stage_count, registers;
  StageRule stages[MAX_STAGES];
} Integrator;

typedef struct {
  Eos eos;
  RiemannSolver solver;
  Reconstruction reconstruction;
  const Integrator *integrator; /* static */
  int nscalars;
  double cfl;    /* infinite if the waves do not limit the step */
  double max_dt; /* DBL_MAX if off */
} HydroConfig;

extern const Key hydro_keys[];

/** Errors stay in the deck. */
HydroConfig hydro_config_read(Deck *deck, const Domain *domain);

static inline int hydro_nvar(const HydroConfig *config) { return GAS_VARS + config->nscalars; }

#endif
