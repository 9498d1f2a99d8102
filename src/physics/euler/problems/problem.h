/* Initial conditions, evaluated on the host. Nothing here is collective. */
#ifndef STOA_PHYSICS_EULER_PROBLEMS_PROBLEM_H
#define STOA_PHYSICS_EULER_PROBLEMS_PROBLEM_H

#include "physics/euler/euler.h"
#include "physics/euler/gas.h"

/** Density, three momenta and total energy at one point, on the host. */
typedef struct {
  double q[GAS_VARS];
} Conserved;

typedef struct Problem Problem;

struct Problem {
  Domain domain;
  double gamma;
  bool dye;
  /* A problem's reader sets the first two, and the others if it needs to. */
  Conserved (*gas_at)(const Problem *problem, const Point *point);
  void *parameters; /* owned */
  double time_scale;
  ErrorFile error_file;
};

/** Errors stay in the deck. The caller owns the result. */
Problem *problem_create(Deck *deck, const Domain *domain, double gamma);
void problem_destroy(void *problem);
void problem_first_state(const Physics *physics, const Point *point, double *cell,
                         ptrdiff_t stride);

void advection_read(Deck *deck, Problem *problem);
void blast_read(Deck *deck, Problem *problem);
void kh_read(Deck *deck, Problem *problem);
void linear_wave_read(Deck *deck, Problem *problem);
void lw_implode_read(Deck *deck, Problem *problem);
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
