#include "amr/vote_kernels.h"

#include "amr/tagged.h"
#include "physics/slab.h"

typedef struct {
  Pass pass;
  const Beside *beside;
  FlowCriterion criterion;
  bool first;
  BlockFindings *findings;
} VoteArgs;

KERNEL_FN Lane measure_at(Measure measure, Tagged q, int i, int j, int k) {
  const double tiny = 1e-20;
  const int step[3] = {1, q.layout->ndim > 1, q.layout->ndim > 2};
  const Lane center = tagged_at(q, 0, i, j, k);
  if (measure == MEASURE_VALUE) return center;
  if (measure == MEASURE_SHEAR) {
    const Lane a = tagged_at(q, 0, i, j + step[1], k) - tagged_at(q, 0, i, j - step[1], k);
    const Lane b = tagged_at(q, 1, i + 1, j, k) - tagged_at(q, 1, i - 1, j, k);
    return 0.25 * (a * a + b * b);
  }
  Lane total = lane_splat(0);
  UNROLL
  for (int d = 0; d < 3; d++) {
    const int x = d == 0, y = (d == 1) * step[1], z = (d == 2) * step[2];
    const Lane below = tagged_at(q, 0, i - x, j - y, k - z),
               above = tagged_at(q, 0, i + x, j + y, k + z);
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
KERNEL_FN double largest_measure(Team team, Tagged q, Measure measure) {
  const Layout *layout = q.layout;
  const int widened = measure == MEASURE_VALUE ? 0 : (measure == MEASURE_SHEAR ? 2 : layout->ndim);
  Region slab = team_slab(team, layout, widened);
  slab.size[0] += measure == MEASURE_VALUE;
  Lane largest = lane_splat(0);
  FOR_SLAB (team, x, j, k, slab) {
    const Lane value = measure_at(measure, q, slab.at[0] + x * LANES, j, k);
    largest = lane_max(lane_keep(lane_first(slab.size[0] - x * LANES), value), largest);
  }
  return lane_largest(largest);
}

#define MEASURE_CASE(measure)                                                                      \
  case measure: largest = largest_measure(team, q, measure); break

DENSE_KERNEL(vote, VoteArgs) {
  const Layout *layout = &args->pass.layout;
  const FlowCriterion *criterion = &args->criterion;
  const BlockRef block = team_block(team, &args->pass);
  const Tagged stored = {layout, &args->beside[block.slot], block.data + args->pass.offset};
  const Tagged q = tagged_open(team, stored, criterion_quantities(criterion).count);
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

void vote_blocks(Pass pass, const Beside *beside, FlowCriterion criterion, bool first,
                 BlockFindings *findings) {
  VoteArgs args = {pass, beside, criterion, first, findings};
  LaunchShape shape = survey_shape(&pass);
  shape.shared_doubles =
      tagged_shared_doubles(&pass.layout, criterion_quantities(&criterion).count);
  pass_run(&args.pass, vote, shape);
}
