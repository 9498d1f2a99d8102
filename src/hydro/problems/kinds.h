/* What each problem supplies. A new one needs a file, a row in problem.c, and its keys. */
#ifndef STOA_HYDRO_PROBLEMS_KINDS_H
#define STOA_HYDRO_PROBLEMS_KINDS_H

#include "hydro/eos.h"
#include "hydro/problems/problem.h"

/** Density, three momenta and total energy at one point, on the host. */
typedef struct {
  double q[GAS_VARS];
} Conserved;

struct Problem {
  Domain domain;
  double gamma;
  bool dye;
  /* A problem's reader sets the first two, and the others if it needs to. */
  Conserved (*gas_at)(const Problem *problem, const double x[3]);
  void *parameters; /* owned */
  double time_scale;
  bool reports_errors;
};

void advection_read(Deck *deck, Problem *problem);
void blast_read(Deck *deck, Problem *problem);
void kh_read(Deck *deck, Problem *problem);
void linear_wave_read(Deck *deck, Problem *problem);
void sod_read(Deck *deck, Problem *problem);

static inline double squared_length(const double v[3]) {
  return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

static inline Conserved gas_from_primitives(double gamma, double density, const double velocity[3],
                                            double pressure) {
  return (Conserved){{density, density * velocity[0], density * velocity[1], density * velocity[2],
                      pressure / (gamma - 1) + 0.5 * density * squared_length(velocity)}};
}

#endif
