/* Initial conditions, evaluated on the host. Nothing here is collective. */
#ifndef STOA_HYDRO_PROBLEMS_PROBLEM_H
#define STOA_HYDRO_PROBLEMS_PROBLEM_H

#include "mesh/domain.h"

typedef struct Problem Problem;

/** `job/problem_id`, every problem's block, and `stoa/problem`. */
extern const Key problem_keys[];

/** Errors stay in the deck. Copies `domain`. The caller owns the result, which is never NULL. */
Problem *problem_create(Deck *deck, const Domain *domain, double gamma);
/** Accepts NULL. */
void problem_destroy(Problem *problem);

/** Writes a block's interior as `conserved[variable][k][j][i]`, without ghosts: density, three
 *  momenta, total energy, then `nscalars` scalar densities. */
void problem_fill(const Problem *problem, const BlockGeometry *block, int nscalars,
                  double *conserved);
/** What the deck's `tlim` is multiplied by: 1, a wave's period, or the time to cross the domain. */
double problem_time_scale(const Problem *problem);
/** Whether the run ends by writing its distance from the initial state. */
bool problem_reports_errors(const Problem *problem);

#endif
