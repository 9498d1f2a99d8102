/* A package's survey kernel: see SurveyTask. */
#ifndef STOA_PHYSICS_SURVEY_PASS_H
#define STOA_PHYSICS_SURVEY_PASS_H

#include "physics/cell_passes.h"

typedef struct {
  Pass pass;
  Constants constants;
  SurveyTask task;
} SurveyArgs;

/* Stores the task's quantities for the cells at offset `at` of a block. They have the layout of a
 * variable, so the lanes past the end of a sector do no harm. */
KERNEL_FN void store_quantities(const SurveyArgs *args, double *block, ptrdiff_t at, Cell cell) {
  const Quantities wanted = args->task.quantities;
  const ptrdiff_t stride = args->pass.layout.var_stride;
  for (int n = 0; n < wanted.count; n++) {
    const int variable = choice_anew(wanted.first + n);
    Lane value = lane_load(block + args->pass.offset + at + variable * stride);
    if (wanted.primitive) value *= cell.scale;
    UNROLL
    for (int v = 0; v < CORE_VARS; v++)
      if (v == variable) value = wanted.primitive ? cell.primitive.q[v] : cell.conserved.q[v];
    lane_store(block + args->task.scratch + at + n * stride, value);
  }
}

KERNEL_FN Cell cell_at(const SurveyArgs *args, const double *block, ptrdiff_t at, bool floors) {
  const double *u = opaque(block + args->pass.offset + at);
  const Layout *layout = &args->pass.layout;
  return package_cell(&args->constants, core_load(u, layout->var_stride), floors);
}

/* Set where the core is invalid, or a carried variable is not finite. */
KERNEL_FN LaneMask is_faulty(const double *u, const Layout *layout, Core w) {
  LaneMask bad = package_is_invalid(w);
  for (ptrdiff_t v = CORE_VARS; v < layout->nvar; v++)
    bad |= lane_not(lane_abs(lane_load(u + v * layout->var_stride)) <= DBL_MAX);
  return bad;
}

/* Returns the time that the fastest wave takes to cross a cell. */
KERNEL_FN double survey_interior(Team team, const SurveyArgs *args, BlockRef block, bool floors) {
  const Layout *layout = &args->pass.layout;
  const Run run = team_run(team, layout);
  Lane fastest[3] = {lane_splat(0), lane_splat(0), lane_splat(0)}, speeds[3];
  FOR_RUN (team, at, run) {
    const LaneMask inside = lane_first(run.end - at);
    const Cell cell = cell_at(args, block.data, at, floors);
    const LaneMask bad =
        is_faulty(block.data + args->pass.offset + at, layout, cell.primitive) & inside;
    if (lane_any(bad)) fault_record(args->task.faults, bad, block.local, at);
    package_speeds(&args->constants, cell, speeds);
    UNROLL
    for (int d = 0; d < 3; d++) fastest[d] = lane_max(lane_keep(inside, speeds[d]), fastest[d]);
    store_quantities(args, block.data, at, cell);
  }
  double shortest = DBL_MAX;
  UNROLL
  for (int d = 0; d < 3; d++) {
    const double time = args->pass.root_width[d] / lane_largest(fastest[d]);
    if (d < layout->ndim && time < shortest) shortest = time;
  }
  return -team_max(team, -shortest) / level_scale(block.level);
}

/* The ghosts that no neighbour holds. A block's teams take the sectors in turn. */
KERNEL_FN void survey_ghosts(Team team, const SurveyArgs *args, BlockRef block, bool floors) {
  const Layout *layout = &args->pass.layout;
  const int slabs = block_slabs(layout);
  KEEP_LOOP
  for (int s = team.group % slabs; s < SECTORS; s += slabs) {
    const Region region = layout_sector(layout, s);
    const ptrdiff_t first = sector_offset(&args->task.beside[block.slot].sectors[s], region.at[0],
                                          region.at[1], region.at[2]);
    if (first < layout_interior_cells(layout) || first >= layout->var_stride) continue;
    /* Whole vectors, which end within the variable. */
    const Run run = {(int)first / LANES * LANES, (int)first + region_cells(region)};
    FOR_RUN (team, at, run)
      store_quantities(args, block.data, at, cell_at(args, block.data, at, floors));
  }
}

KERNEL_FN void survey_block(Team team, const SurveyArgs *args, bool floors) {
  const BlockRef block = team_block(team, &args->pass);
  const double crossing_time = survey_interior(team, args, block, floors);
  if (team_leader(team))
    args->task.findings[slab_index(team, &args->pass.layout, block)].crossing_time = crossing_time;
  if (args->task.quantities.count > 0) /* reading the arguments again spares a GPU's registers */
    survey_ghosts(team, (const SurveyArgs *)kernel_args_anew(args), block, floors);
}

PACKAGE_KERNEL(survey, SurveyArgs) {
  if (LANES == 1) /* a branch costs a GPU less than a second copy */
    survey_block(team, args, args->constants.has_floors);
  else if (args->constants.has_floors)
    survey_block(team, args, true);
  else
    survey_block(team, args, false);
}

static void launch_survey(Pass pass, const void *constants, const SurveyTask *task) {
  SurveyArgs args = {pass, *(const Constants *)constants, *task};
  pass_run(&args.pass, PACKAGE_NAME(survey), survey_shape(&pass));
}

#endif
