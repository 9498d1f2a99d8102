#include "physics/euler/riemann.h"

typedef Eos Constants;

KERNEL_FN void package_speeds(const Eos *eos, Cell cell, Lane speeds[3]) {
  (void)eos;
  UNROLL
  for (int d = 0; d < 3; d++) speeds[d] = lane_abs(cell.primitive.q[VECTOR_X + d]) + cell.terms[1];
}

enum { SUMS = 6 };

KERNEL_FN void package_sums(const Eos *eos, const Layout *layout, BlockRef block, const int at[3],
                            const double *cell, Lane terms[SUMS]) {
  (void)eos, (void)block, (void)at;
  const Gas u = core_load(cell, layout->var_stride);
  UNROLL
  for (int v = DENSITY; v <= VECTOR_Z; v++) terms[v] = u.q[v];
  terms[4] = 0.5 * vector_squared(u) / u.q[DENSITY];
  terms[5] = u.q[ENERGY];
}

#define PACKAGE_SOLVERS(X) X(RIEMANN_HLLE) X(RIEMANN_HLLC) X(RIEMANN_LLF) X(RIEMANN_NONE)
#define LOW_ORDERS(X, name, solver)                                                                \
  X(stage_##name##_dc, solver, RECONSTRUCT_DC) X(stage_##name##_plm, solver, RECONSTRUCT_PLM)
#define ALL_ORDERS(X, name, solver)                                                                \
  LOW_ORDERS(X, name, solver)                                                                      \
  X(stage_##name##_limo3, solver, RECONSTRUCT_LIMO3)                                               \
  X(stage_##name##_weno3, solver, RECONSTRUCT_WENO3)                                               \
  X(stage_##name##_ppm, solver, RECONSTRUCT_PPM)                                                   \
  X(stage_##name##_wenoz, solver, RECONSTRUCT_WENOZ)
#ifdef STOA_DEFAULT_SCHEMES_ONLY /* for a quick report from a GPU's compiler */
#define PACKAGE_SCHEMES(X) LOW_ORDERS(X, hlle, RIEMANN_HLLE)
#else
#define PACKAGE_SCHEMES(X)                                                                         \
  ALL_ORDERS(X, hlle, RIEMANN_HLLE)                                                                \
  ALL_ORDERS(X, hllc, RIEMANN_HLLC)                                                                \
  LOW_ORDERS(X, llf, RIEMANN_LLF) X(stage_none, RIEMANN_NONE, RECONSTRUCT_DC)
#endif
#define PACKAGE_NAME(name) euler_##name

#include "physics/specialise.h"
