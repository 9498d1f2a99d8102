/* The Euler equations of an ideal gas with passive scalars, as AthenaPK solves them. */
#ifndef STOA_PHYSICS_EULER_EULER_H
#define STOA_PHYSICS_EULER_EULER_H

#include "physics/package.h"

#include <float.h>

/** Its choices of `refinement/type`. */
#define EULER_CRITERIA "pressure_gradient xyvelocity_gradient maxdensity"

extern const Package euler_package;
extern const Key euler_keys[], problem_keys[];

/** Says what a deck for another application of Parthenon is, where a read would only miss a key. */
void euler_refuse_other_codes(Deck *deck);

/* Members of the row. */
char *euler_component_name(FieldKind field, int component);
void euler_derive(const Physics *physics, ptrdiff_t cells, double *values);
const char *euler_diagnose(const Physics *physics, const double *u, char **values);

#endif
