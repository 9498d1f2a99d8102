#include "amr/vote_kernels.h"

#include "physics/slab.h"

typedef struct {
  Pass pass;
  FlowCriterion criterion;
  bool first;
  BlockFindings *findings;
} VoteArgs;

/* `step` is 0 along a direction that the mesh does not have. */
KERNEL_FN Lane measure_at(Measure measure, const double *q, const int step[3], int var_stride) {
  const double tiny = 1e-20;
  const Lane center = lane_load(q);
  if (measure == MEASURE_VALUE) return center;
  if (measure == MEASURE_SHEAR) {
    const Lane a = lane_load(q + step[1]) - lane_load(q - step[1]);
    const Lane b = lane_load(q + var_stride + 1) - lane_load(q + var_stride - 1);
    return 0.25 * (a * a + b * b);
  }
  Lane total = lane_splat(0);
  UNROLL
  for (int d = 0; d < 3; d++) {
    const Lane below = lane_load(q - step[d]), above = lane_load(q + step[d]);
    const Lane mean = 0.5 * (above + below), change = above - below;
    if (measure == MEASURE_GRADIENT)
      total += change * change;
    else if (measure == MEASURE_FIRST_DIFFERENCE)
      total = lane_max(total, lane_abs(change));
    else
      total = lane_max(
          total, lane_over(lane_abs(mean - center), lane_abs(mean) + lane_abs(center) + tiny));
  }
  if (measure == MEASURE_GRADIENT) return lane_over(0.25 * total, center * center);
  return measure == MEASURE_FIRST_DIFFERENCE ? lane_over(0.5 * total, lane_abs(center) + tiny)
                                             : total;
}

/* `measure` is a constant where this is inlined. */
KERNEL_FN double largest_measure(Team team, const Layout *layout, const double *q,
                                 Measure measure) {
  const int widened = measure == MEASURE_VALUE ? 0 : (measure == MEASURE_SHEAR ? 2 : layout->ndim);
  const int step[3] = {1, (layout->ndim > 1) * layout->stride[1],
                       (layout->ndim > 2) * layout->stride[2]};
  Region slab = team_slab(team, layout, widened);
  slab.size[0] += measure == MEASURE_VALUE;
  Lane largest = lane_splat(0);
  FOR_SLAB (team, x, j, k, slab) {
    const double *cell = q + layout_offset(layout, slab.at[0] + x * LANES, j, k);
    const Lane value = measure_at(measure, cell, step, layout->var_stride);
    largest = lane_max(lane_keep(lane_first(slab.size[0] - x * LANES), value), largest);
  }
  return lane_largest(largest);
}

#define MEASURE_CASE(measure)                                                                      \
  case measure: largest = largest_measure(team, layout, q, measure); break

DENSE_KERNEL(vote, VoteArgs) {
  const Layout *layout = &args->pass.layout;
  const FlowCriterion *criterion = &args->criterion;
  const BlockRef block = team_block(team, &args->pass);
  const double *q = block.data + args->pass.offset;
  double largest = 0;
  switch (criterion->measure) {
    MEASURE_CASE(MEASURE_GRADIENT);
    MEASURE_CASE(MEASURE_FIRST_DIFFERENCE);
    MEASURE_CASE(MEASURE_SECOND_DIFFERENCE);
    MEASURE_CASE(MEASURE_SHEAR);
    MEASURE_CASE(MEASURE_VALUE);
  }
  largest = team_max(team, largest);
  int own = largest < criterion->derefine_below ? -1 : 0;
  if (largest > criterion->refine_above) own = block.level < criterion->max_level;
  BlockFindings *findings = &args->findings[slab_index(team, layout, block)];
  if (team_leader(team) && (args->first || own > findings->vote)) findings->vote = own;
}

void vote_blocks(Pass pass, FlowCriterion criterion, bool first, BlockFindings *findings) {
  VoteArgs args = {pass, criterion, first, findings};
  pass_run(&args.pass, vote, survey_shape(&pass));
}
