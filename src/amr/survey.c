#include "amr/survey.h"

#include "amr/vote_kernels.h"

#include <float.h>
#include <math.h>

_Static_assert(sizeof(BlockFindings) <= MOST_SUMS * sizeof(double), "grid->results holds them");

static BlockFindings merge_slabs(const BlockFindings *slabs, size_t count) {
  BlockFindings block = slabs[0];
  for (size_t s = 1; s < count; s++) {
    block.crossing_time = LESSER(block.crossing_time, slabs[s].crossing_time);
    block.vote = GREATER(block.vote, slabs[s].vote);
  }
  return block;
}

static void queue_survey(const Grid *grid, const BlockSet *blocks, Quantities quantities) {
  const Physics *physics = grid->setup.physics;
  const Field *field = &grid->field;
  const SurveyTask task = {.quantities = quantities,
                           .scratch = field->shape.scratch_offset,
                           .beside = halo_beside(&grid->halo),
                           .faults = {grid->fault.data, ALL_STAGES, field->current},
                           .findings = grid->results.data};
  physics->kernels.survey(field_pass(field, blocks), physics->constants, &task);
}

/* Only a criterion's quantities pass between neighbours, and not all the variables behind them. */
static void queue_vote(Grid *grid, FlowCriterion criterion, bool first) {
  const Field *field = &grid->field;
  const Quantities quantities = criterion_quantities(&criterion);
  queue_survey(grid, &field->all, quantities);
  Pass pass = field_pass(field, &field->all);
  pass.offset = field->shape.scratch_offset;
  criterion.max_level = LESSER(criterion.max_level, grid->setup.domain->max_level);
  vote_blocks(pass, halo_beside(&grid->halo), criterion, first, grid->results.data);
}

/* The caller frees the findings. Only those of the listed blocks are set. */
static BlockFindings *fetch_findings(Grid *grid, const BlockSet *blocks) {
  const Field *field = &grid->field;
  const size_t slabs = (size_t)block_slabs(&field->shape.fine),
               count = (size_t)field->count * slabs;
  BlockFindings *findings = NEW(BlockFindings, count);
  device_download(field->device, findings, grid->results.data, count * sizeof *findings);
  device_download(field->device, &grid->first_fault, grid->fault.data, sizeof grid->first_fault);
  device_sync(field->device);
  for (size_t i = 0; i < blocks->count; i++) {
    const int b = ((const Member *)blocks->host)[i].local;
    findings[b] =
        merge_slabs(findings + (size_t)b * slabs, slabs); /* in place: later slabs are intact */
    grid->amr[b].crossing_time = findings[b].crossing_time;
  }
  return findings;
}

void survey_time_step(Grid *grid, const BlockSet *blocks) {
  grid->flags.count = 0;
  queue_survey(grid, blocks, (Quantities){0});
  free(fetch_findings(grid, blocks));
}

/* Advances the block's derefinement count, and returns its flag. */
static Vote count_vote(Grid *grid, int b, Vote vote) {
  const Vote asked = criteria_count_vote(grid->setup.domain, grid->field.blocks[b].level, vote,
                                         &grid->amr[b].derefine_count);
  return asked == VOTE_DEREFINE && grid->topology.blocks[b].finer ? VOTE_KEEP : asked;
}

/* A derefinement flag is not shared if a sibling on this rank vetoes the merge, so that it does not
 * cost a collective call in every cycle. Siblings on other ranks are assumed to agree. */
static bool family_may_merge(const Grid *grid, const BlockFindings *findings, int b) {
  if (grid->setup.comm->config.flags == FLAGS_ALWAYS) return true;
  const int eldest = placement_gid(&grid->placement, b) - grid->topology.blocks[b].child;
  for (int gid = eldest; gid < eldest + (1 << grid->setup.domain->ndim); gid++) {
    const int sibling = placement_local(&grid->placement, gid);
    if (sibling >= 0 && findings[sibling].vote != VOTE_DEREFINE) return false;
  }
  return true;
}

void survey_and_tag(Grid *grid, int64_t cycle) {
  const Criteria *criteria = grid->setup.criteria;
  const FlowCriteria *flow = &criteria->flow;
  if (flow->count == 0) queue_survey(grid, &grid->field.all, (Quantities){0});
  for (int c = 0; c < flow->count; c++) queue_vote(grid, flow->items[c], c == 0);
  BlockFindings *findings = fetch_findings(grid, &grid->field.all);
  for (int b = 0; b < grid->field.count; b++) {
    const Vote scripted =
        criteria_scripted_vote(criteria, &grid->mesh, placement_gid(&grid->placement, b), cycle);
    const Vote of_flow = flow->count > 0 ? findings[b].vote : VOTE_DEREFINE;
    findings[b].vote = count_vote(grid, b, GREATER(of_flow, scripted));
  }
  grid->flags.count = 0;
  for (int b = 0; b < grid->field.count; b++) {
    const int vote = findings[b].vote;
    if (vote == VOTE_REFINE || (vote == VOTE_DEREFINE && family_may_merge(grid, findings, b)))
      ARRAY_PUSH(&grid->flags, (MeshFlag){placement_gid(&grid->placement, b), vote});
  }
  free(findings);
}

static void describe_fault(const Grid *grid, Fault fault, int64_t cycle, Error *error) {
  const Field *field = &grid->field;
  const Layout *layout = &field->shape.fine;
  const Physics *physics = grid->setup.physics;
  const int b = fault.block, row = fault.cell / layout->cells[0];
  const int i = fault.cell % layout->cells[0], j = row % layout->cells[1],
            k = row / layout->cells[1];
  const double *cell = field->blocks[b].data + layout_offset(layout, i, j, k) +
                       field_register_offset(field, fault.register_index);
  double *u = NEW(double, layout->nvar);
  for (ptrdiff_t v = 0; v < layout->nvar; v++)
    device_download(field->device, &u[v], cell + v * layout->var_stride, sizeof(double));
  device_sync(field->device);

  char *values = NULL;
  const char *cause = physics->package->diagnose(physics, u, &values);
  char stage[32] = "";
  if (fault.stages_done < ALL_STAGES)
    snprintf(stage, sizeof stage, " after stage %d", fault.stages_done);
  const Location location = mesh_location(&grid->mesh, placement_gid(&grid->placement, b));
  const BlockGeometry geometry = domain_block_geometry(grid->setup.domain, location);
  error_set(
      error, STATUS_FAILED,
      "%s in cycle %lld%s: block %d (level %d, rank %d), cell (%d, %d, %d) at (%g, %g, %g) has %s",
      cause, (long long)cycle, stage, placement_gid(&grid->placement, b), location.level,
      grid->setup.comm->rank, i, j, k, geometry_center(&geometry, 0, i),
      geometry_center(&geometry, 1, j), geometry_center(&geometry, 2, k), values);
  free(values);
  free(u);
}

static double local_time_step(const Grid *grid) {
  double crossing_time = DBL_MAX;
  for (int b = 0; b < grid->field.count; b++)
    crossing_time = LESSER(crossing_time, grid->amr[b].crossing_time);
  return fmin(grid->setup.physics->cfl * crossing_time, grid->setup.physics->max_dt);
}

/* Whether a flag is not among those last refused. A subset of refused flags would be refused again,
 * so it need not be shared. Both lists are in gid order. */
static bool has_new_flag(const Grid *grid) {
  const Flags *refused = &grid->refused;
  for (size_t i = 0, old = 0; i < grid->flags.count; i++) {
    const MeshFlag flag = grid->flags.items[i];
    while (old < refused->count && refused->items[old].gid < flag.gid) old++;
    if (old == refused->count || refused->items[old].gid != flag.gid || flag.vote == VOTE_REFINE)
      return true;
  }
  return false;
}

Status survey_agree(Grid *grid, int64_t cycle, Verdict *verdict, Error *error) {
  enum { DT, FAULT_STAGE, FLAGGED, STOP, OUTPUT_NOW, SECONDS, FAILED, FIELDS };
  const MPI_Comm mpi = grid->setup.comm->mpi;
  const Fault fault = fault_unpack(grid->first_fault);
  double least[FIELDS] = {[DT] = local_time_step(grid),
                          [FAULT_STAGE] = fault.stages_done,
                          [FLAGGED] = -has_new_flag(grid),
                          [STOP] = -verdict->stop,
                          [OUTPUT_NOW] = -verdict->output_now,
                          [SECONDS] = -verdict->seconds,
                          [FAILED] =
                              -(error->status != STATUS_OK || grid->first_fault != NO_FAULT)};
  COLLECTIVE(grid->setup.comm->perf,
             MPI_Allreduce(MPI_IN_PLACE, least, FIELDS, MPI_DOUBLE, MPI_MIN, mpi));
  *verdict = (Verdict){least[DT], least[FLAGGED] < 0, (int)-least[STOP], least[OUTPUT_NOW] < 0,
                       -least[SECONDS]};
  if (least[FAILED] == 0) return STATUS_OK;
  /* A later stage's fault may only be the earlier one, spread to a neighbour. */
  if (grid->first_fault != NO_FAULT && fault.stages_done == least[FAULT_STAGE])
    describe_fault(grid, fault, cycle, error);
  return world_agree(comm_world(grid->setup.comm), error);
}
