#include "physics/euler/riemann.h"

typedef Eos Constants;

KERNEL_FN void package_speeds(const Eos *eos, Cell cell, Lane speeds[3]) {
  (void)eos;
  UNROLL
  for (int d = 0; d < 3; d++) speeds[d] = lane_abs(cell.primitive.q[VECTOR_X + d]) + cell.terms[1];
}

enum { SUMS = 6 };

KERNEL_FN void package_sums(const Layout *layout, const double *cell, Lane terms[SUMS]) {
  const Gas u = core_load(cell, layout->var_stride);
  UNROLL
  for (int v = DENSITY; v <= VECTOR_Z; v++) terms[v] = u.q[v];
  terms[4] = 0.5 * vector_squared(u) / u.q[DENSITY];
  terms[5] = u.q[ENERGY];
}

#define PACKAGE_SOLVERS(X) X(RIEMANN_HLLE) X(RIEMANN_HLLC) X(RIEMANN_LLF) X(RIEMANN_NONE)
#define SCHEMES_OF(X, name, solver)                                                                \
  X(stage_##name##_dc, solver, RECONSTRUCT_DC) X(stage_##name##_plm, solver, RECONSTRUCT_PLM)
#define PACKAGE_SCHEMES(X)                                                                         \
  SCHEMES_OF(X, hlle, RIEMANN_HLLE)                                                                \
  SCHEMES_OF(X, hllc, RIEMANN_HLLC)                                                                \
  SCHEMES_OF(X, llf, RIEMANN_LLF) X(stage_none, RIEMANN_NONE, RECONSTRUCT_DC)
#define PACKAGE_KERNELS euler_kernels

#include "physics/specialise.h"
