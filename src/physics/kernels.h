/* What the framework asks of a package's kernels. Each call queues work on a Pass, and is not
 * collective. Valid in kernel files. */
#ifndef STOA_PHYSICS_KERNELS_H
#define STOA_PHYSICS_KERNELS_H

#include "bvals/beside.h"
#include "bvals/flux_kernels.h"
#include "physics/fault.h"

enum { MOST_SUMS = 8, MOST_FLOW_CRITERIA = 16 };

/** By radius. */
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
  return 1 + (reconstruction > RECONSTRUCT_DC) + (reconstruction >= RECONSTRUCT_PPM);
}

typedef struct {
  int solver; /* the package's own number */
  Reconstruction reconstruction;
} Scheme;

/** What is measured in each cell; a block votes by the largest value. The first three look at the
 *  interior and one layer around it. */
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

/** Where ghosts are read from the neighbours, a survey has two passes. The first finds the time
 * step, and notes each criterion's quantity in the interior. The second votes, from the notes of
 * the block and its neighbours. A stage can do the first for a block while that is in cache. */
typedef enum { SURVEY_WHOLE, SURVEY_NOTE, SURVEY_VOTE } SurveyPart;

/** One look at each block for its time step, its health and its vote on refinement. */
typedef struct {
  SurveyPart part;
  ptrdiff_t notes;      /* their offset from a block's pointer */
  bool begun;           /* a stage has noted all blocks but the `corrected` */
  const Beside *beside; /* as a stage's */
  FlowCriteria criteria;
  FaultLog faults;
  BlockFindings *findings; /* device memory, by local block and then slab */
} SurveyTask;

/** In each block's interior, out = base + in_weight (in - base) + dt L(in), where `in` is the
 *  pass's register. `out` may be `base`, but not `in`. Only the face ghosts of `in` are read, or
 *  the cells that `beside` has for them. */
typedef struct {
  Scheme scheme;
  ptrdiff_t base, out; /* register offsets */
  double in_weight;
  double dt_over_dx[3];     /* on the root level */
  const SavedFaces *saved;  /* device memory, by slot */
  const Beside *beside;     /* host memory, by slot; NULL if all ghosts are filled */
  FaultLog faults;          /* the first stage does not check `in` */
  const SurveyTask *survey; /* host memory; NULL, or a SURVEY_NOTE of `out` to begin */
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
