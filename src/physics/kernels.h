/* What the framework asks of a package's kernels. Each call queues work on a Pass, and is not
 * collective. Valid in kernel files. */
#ifndef STOA_PHYSICS_KERNELS_H
#define STOA_PHYSICS_KERNELS_H

#include "bvals/flux_kernels.h"
#include "field/beside.h"
#include "physics/fault.h"

enum { MOST_SUMS = 8, MOST_FLOW_CRITERIA = 16 };

typedef enum {
  RECONSTRUCT_DC,
  RECONSTRUCT_PLM,
  RECONSTRUCT_LIMO3,
  RECONSTRUCT_WENO3,
  RECONSTRUCT_CENTRAL,
  RECONSTRUCT_PPM,
  RECONSTRUCT_WENOZ,
  RECONSTRUCT_WENO5
} Reconstruction;

/** How many cells beyond a face its two states are made from. */
KERNEL_FN int stencil_radius(Reconstruction reconstruction) {
  const bool five_cells = reconstruction == RECONSTRUCT_PPM ||
                          reconstruction == RECONSTRUCT_WENOZ ||
                          reconstruction == RECONSTRUCT_WENO5;
  return five_cells ? 3 : 1 + (reconstruction != RECONSTRUCT_DC);
}

typedef struct {
  int solver; /* the package's own number */
  Reconstruction reconstruction;
} Scheme;

/** What is measured in each cell; a block votes by the largest value. Unless noted, it looks at
 *  the interior and one layer around it. */
typedef enum {
  MEASURE_GRADIENT, /* |grad q|^2 / q^2 */
  MEASURE_FIRST_DIFFERENCE,
  MEASURE_SECOND_DIFFERENCE,
  MEASURE_SHEAR, /* (dq/dy)^2 + (dr/dx)^2, for r the variable after q; one layer in x and y */
  MEASURE_VALUE  /* q, with one layer on the upper x side, as in AthenaPK */
} Measure;

typedef struct {
  Measure measure;
  int variable;
  bool primitive;
  int max_level; /* from here on, a vote to refine is a vote to keep */
  double refine_above, derefine_below;
} FlowCriterion;

typedef struct {
  int count;
  FlowCriterion items[MOST_FLOW_CRITERIA];
  bool abstains; /* a criterion that cannot be evaluated always votes to keep */
} FlowCriteria;

/** The survey and the sums cut a block into this many slabs, each with results of its own. It
 *  depends on the block's shape alone, so their bits do not depend on what else a rank holds. */
KERNEL_FN int block_slabs(const Layout *layout) {
  const int teams = teams_for(layout_interior_cells(layout));
  return teams == 1 ? 1 : int_min(teams, layout->ndim > 2 ? layout->cells[2] : layout->cells[1]);
}

typedef struct {
  double crossing_time; /* of the fastest wave across a cell */
  int vote;             /* a Vote */
} BlockFindings;

/** A run of variables, as stored or as primitives. */
typedef struct {
  int first, count;
  bool primitive;
} Quantities;

KERNEL_FN Quantities criterion_quantities(const FlowCriterion *criterion) {
  const Quantities read = {criterion->variable, criterion->measure == MEASURE_SHEAR ? 2 : 1,
                           criterion->primitive};
  return read;
}

/** The survey: one pass over each block, which finds its crossing time and checks its cells. For a
 *  criterion, it also works out `quantities` in the interior and in the ghosts that the block holds
 *  itself, and stores them as variables at `scratch`. */
typedef struct {
  Quantities quantities;
  ptrdiff_t scratch;
  const Beside *beside; /* device memory, by slot */
  FaultLog faults;
  BlockFindings *findings; /* device memory, by local block and then slab */
} SurveyTask;

/** In each block's interior, out = base + in_weight (in - base) + dt L(in), where `in` is the
 *  pass's register. `out` may be `base`, but not `in`. Of the ghosts of `in`, only the faces are
 * read. */
typedef struct {
  Scheme scheme;
  ptrdiff_t base, out; /* register offsets */
  double in_weight;
  double dt_over_dx[3];    /* on the root level */
  const SavedFaces *saved; /* device memory, by slot */
  const Beside *beside;    /* likewise */
  FaultLog faults;         /* the first stage does not check `in` */
} Stage;

/** `constants` are the package's. */
typedef struct {
  void (*stage)(Pass pass, const void *constants, const Stage *stage);
  void (*floors)(Pass pass, const void *constants);
  void (*survey)(Pass pass, const void *constants, const SurveyTask *task);
  /** Leaves MOST_SUMS doubles for each slab in device memory, not yet weighted by volume. */
  void (*sums)(Pass pass, const void *constants, double *sums);
} PackageKernels;

#endif
