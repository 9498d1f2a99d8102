#include "amr/survey.h"

#include "base/agree.h"
#include "hydro/fault.h"

#include <stdio.h>

_Static_assert(sizeof(BlockFindings) <= HISTORY_SUMS * sizeof(double), "grid->results holds them");

/* The caller frees the findings. Only those of the listed blocks are set. */
static BlockFindings *run_survey(Grid *grid, const WorkList *blocks, const FlowCriteria *criteria) {
  const HydroConfig *hydro = grid->setup.hydro;
  SurveyTask task = {.eos = hydro->eos,
                     .stages_done = hydro->integrator->stage_count,
                     .fault = grid->fault.data,
                     .findings = grid->results.data};
  if (criteria) task.criteria = *criteria;
  for (int d = 0; d < 3; d++) task.root_width[d] = domain_cell_width(grid->setup.domain, 0, d);
  const CellPass pass = hydro_pass(&grid->field, blocks);
  survey_cells(&pass, &task);

  BlockFindings *findings = NEW(BlockFindings, grid->field.count);
  device_download(pass.device, findings, task.findings,
                  (size_t)grid->field.count * sizeof *findings);
  device_download(pass.device, &grid->first_fault, task.fault, sizeof grid->first_fault);
  device_sync(pass.device);
  for (size_t i = 0; i < blocks->count; i++) {
    const int b = ((const BlockRef *)blocks->host)[i].local;
    grid->notes[b].crossing_time = findings[b].crossing_time;
  }
  return findings;
}

void survey_time_step(Grid *grid, const WorkList *blocks) {
  grid->flags.count = 0;
  free(run_survey(grid, blocks, NULL));
}

/* Advances the block's counter, and returns what it asks for. */
static Vote count_vote(Grid *grid, int b, Vote vote) {
  const Domain *domain = grid->setup.domain;
  const int level = grid->field.blocks[b].level;
  int *calm_cycles = &grid->notes[b].calm_cycles;
  if (vote != VOTE_DEREFINE || level == 0) {
    *calm_cycles = 0;
    return vote == VOTE_REFINE && level < domain->max_level ? VOTE_REFINE : VOTE_KEEP;
  }
  if (*calm_cycles < INT32_MAX) ++*calm_cycles;
  const bool ready = *calm_cycles >= domain->derefine_count && !grid->topology.blocks[b].finer;
  return ready ? VOTE_DEREFINE : VOTE_KEEP;
}

/* A flag that cannot lead to a merge stays at home, so that it does not make every cycle gather.
 * Siblings on other ranks are given the benefit of the doubt. */
static bool family_may_merge(const Grid *grid, const BlockFindings *findings, int b) {
  const int eldest = b - grid->topology.blocks[b].child;
  for (int sibling = eldest; sibling < eldest + (1 << grid->setup.domain->ndim); sibling++)
    if (sibling >= 0 && sibling < grid->field.count && findings[sibling].vote != VOTE_DEREFINE)
      return false;
  return true;
}

void survey_and_tag(Grid *grid, int64_t cycle) {
  const Criteria *criteria = grid->setup.criteria;
  BlockFindings *findings = run_survey(grid, &grid->field.list, &criteria->flow);
  for (int b = 0; b < grid->field.count; b++) {
    const Vote scripted = criteria_scripted_vote(criteria, &grid->mesh, grid->first + b, cycle);
    findings[b].vote = count_vote(grid, b, GREATER(findings[b].vote, (int)scripted));
  }
  grid->flags.count = 0;
  for (int b = 0; b < grid->field.count; b++) {
    const int vote = findings[b].vote;
    if (vote == VOTE_REFINE || (vote == VOTE_DEREFINE && family_may_merge(grid, findings, b)))
      ARRAY_PUSH(&grid->flags, (MeshFlag){grid->first + b, vote});
  }
  free(findings);
}

/* Returns what is wrong with a cell. The caller frees `*values`, which shows it. */
static const char *diagnose(const Eos *eos, const double *u, int nvar, char **values) {
  Gas gas;
  for (int v = 0; v < GAS_VARS; v++) gas.q[v] = lane_splat(u[v]);
  const Gas w = eos_cell(eos, gas, eos->has_floors).primitive;
  if (!lane_any(is_unphysical(w.q[DENSITY], w.q[PRESSURE])))
    for (int v = GAS_VARS; v < nvar; v++) {
      if (isfinite(u[v])) continue;
      *values = alloc_format("scalar %d = %g; try a shorter time step", v - GAS_VARS, u[v]);
      return "NaN or infinite scalar";
    }
  const double pressure = lane_get(w.q[PRESSURE], 0);
  *values =
      alloc_format("density %g and pressure %g; try a lower cfl, or hydro/dfloor and hydro/pfloor",
                   u[DENSITY], pressure);
  if (u[DENSITY] <= 0) return "negative or zero density";
  return isfinite(u[DENSITY] + pressure) ? "negative or zero pressure" : "NaN or infinite value";
}

static void describe_fault(Grid *grid, int64_t cycle, Error *error) {
  const Field *field = &grid->field;
  const Layout *layout = &field->shape.fine;
  const Integrator *integrator = grid->setup.hydro->integrator;
  const int b = fault_block(grid->first_fault), n = fault_cell(grid->first_fault);
  const int stages_done = fault_stages_done(grid->first_fault);
  const int i = n % layout->cells[0], j = n / layout->cells[0] % layout->cells[1],
            k = n / layout->cells[0] / layout->cells[1];
  const double *cell =
      field->blocks[b].data + layout_offset(layout, i, j, k) +
      field_register_offset(field, hydro_register_after(integrator, field, stages_done));
  double *u = NEW(double, layout->nvar);
  for (ptrdiff_t v = 0; v < layout->nvar; v++)
    device_download(field->device, &u[v], cell + v * layout->var_stride, sizeof(double));
  device_sync(field->device);

  char *values = NULL;
  const char *cause = diagnose(&grid->setup.hydro->eos, u, layout->nvar, &values);
  char stage[32] = "";
  if (stages_done < integrator->stage_count)
    snprintf(stage, sizeof stage, " after stage %d", stages_done);
  const Location location = mesh_location(&grid->mesh, grid->first + b);
  const BlockGeometry geometry = domain_block_geometry(grid->setup.domain, location);
  error_set(
      error, STATUS_FAILED,
      "%s in cycle %lld%s: block %d (level %d, rank %d), cell (%d, %d, %d) at (%g, %g, %g) has %s",
      cause, (long long)cycle, stage, grid->first + b, location.level, grid->setup.comm->rank, i, j,
      k, geometry_center(&geometry, 0, i), geometry_center(&geometry, 1, j),
      geometry_center(&geometry, 2, k), values);
  free(values);
  free(u);
}

static double local_time_step(const Grid *grid) {
  double crossing_time = DBL_MAX;
  for (int b = 0; b < grid->field.count; b++)
    crossing_time = LESSER(crossing_time, grid->notes[b].crossing_time);
  return fmin(grid->setup.hydro->cfl * crossing_time, grid->setup.hydro->max_dt);
}

Status survey_agree(Grid *grid, int64_t cycle, Verdict *verdict, Error *error) {
  enum { DT, FAULT_STAGE, FLAGGED, STOP, OUTPUT_NOW, FAILED, FIELDS };
  const MPI_Comm mpi = grid->setup.comm->mpi;
  const int fault_stage = fault_stages_done(grid->first_fault);
  double least[FIELDS] = {[DT] = local_time_step(grid),
                          [FAULT_STAGE] = fault_stage,
                          [FLAGGED] = -(grid->flags.count > 0),
                          [STOP] = -verdict->stop,
                          [OUTPUT_NOW] = -verdict->output_now,
                          [FAILED] =
                              -(error->status != STATUS_OK || grid->first_fault != NO_FAULT)};
  perf_await_others(grid->setup.comm->perf);
  MPI_Allreduce(MPI_IN_PLACE, least, FIELDS, MPI_DOUBLE, MPI_MIN, mpi);
  perf_progress(grid->setup.comm->perf);
  *verdict = (Verdict){least[DT], least[FLAGGED] < 0, (int)-least[STOP], least[OUTPUT_NOW] < 0};
  if (least[FAILED] == 0) return STATUS_OK;
  /* A later stage's fault may only be the earlier one, spread to a neighbour. */
  if (grid->first_fault != NO_FAULT && fault_stage == least[FAULT_STAGE])
    describe_fault(grid, cycle, error);
  return error_agree(error, mpi);
}
