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
  const int has_y = q.layout->ndim > 1, has_z = q.layout->ndim > 2;
  const Lane center = tagged_at(q, 0, i, j, k);
  if (measure == MEASURE_VALUE) return center;
  if (measure == MEASURE_SHEAR) {
    const Lane a = tagged_at(q, 0, i, j + has_y, k) - tagged_at(q, 0, i, j - has_y, k);
    const Lane b = tagged_at(q, 1, i + 1, j, k) - tagged_at(q, 1, i - 1, j, k);
    return 0.25 * (a * a + b * b);
  }
  Lane total = lane_splat(0);
  UNROLL
  for (int d = 0; d < 3; d++) {
    const int x = d == 0, y = (d == 1) * has_y, z = (d == 2) * has_z;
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
KERNEL_FN double largest_measure(Team team, Tagged stored, int count, Measure measure) {
  const Layout *layout = stored.layout;
  const int widened = measure == MEASURE_VALUE ? 0 : (measure == MEASURE_SHEAR ? 2 : layout->ndim);
  Region slab = team_slab(team, layout, widened);
  slab.size[0] += measure == MEASURE_VALUE;
  Lane largest = lane_splat(0);
  for (int plane = 0; plane < slab.size[2]; plane += TAGGED_SPAN)
    for (int row = 0; row < slab.size[1]; row += TAGGED_SPAN) {
      const Region part = {{slab.at[0], slab.at[1] + row, slab.at[2] + plane},
                           {slab.size[0], int_min(slab.size[1] - row, TAGGED_SPAN),
                            int_min(slab.size[2] - plane, TAGGED_SPAN)}};
      const Tagged q = tagged_open(team, stored, count, part);
      FOR_SLAB (team, x, j, k, part) {
        const Lane value = measure_at(measure, q, part.at[0] + x * LANES, j, k);
        largest = lane_max(lane_keep(lane_first(part.size[0] - x * LANES), value), largest);
      }
    }
  return lane_largest(largest);
}

#define MEASURE_CASE(measure)                                                                      \
  case measure: largest = largest_measure(team, stored, count, measure); break

DENSE_KERNEL(vote, VoteArgs) {
  const Layout *layout = &args->pass.layout;
  const FlowCriterion *criterion = &args->criterion;
  const BlockRef block = team_block(team, &args->pass);
  const Tagged stored = {layout, &args->beside[block.slot], block.data + args->pass.offset, {0}};
  const int count = criterion_quantities(criterion).count;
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
