#include "step/cycle.h"

#include "amr/survey.h"

/* One stage, from register `in` to the field's current one. */
typedef struct {
  Grid *grid;
  Stage stage;
  int in;
  double dt;
  Hook ghosts; /* completes those of `in` */
  Hook pushes; /* begins those of the output */
} StageRun;

/* Makes the stage's output the current register. */
static StageRun begin_stage(Grid *grid, const StageRule *rule, int stages_done, int base,
                            double dt) {
  Field *field = &grid->field;
  const int in = field->current;
  const int registers = field->shape.registers - repeats_registers(&grid->setup.balance.load);
  field->current = (base + rule->out) % registers;
  Stage stage = {.scheme = grid->setup.physics->scheme,
                 .base = field_register_offset(field, base),
                 .out = field_register_offset(field, field->current),
                 .in_weight = rule->in_weight,
                 .beside = halo_beside(&grid->halo),
                 .saved = grid->flux.saved.copy.data,
                 .faults = {grid->fault.data, LESSER(stages_done, ALL_STAGES - 1), in}};
  if (rule->first_order) stage.scheme.reconstruction = RECONSTRUCT_DC;
  for (int d = 0; d < 3; d++) stage.dt_over_dx[d] = dt / field->shape.root_width[d];
  return (StageRun){.grid = grid, .stage = stage, .in = in, .dt = dt};
}

/* The extra work of a load pattern: the stage again, into a register that nothing reads. */
static void repeat_stage(const StageRun *run) {
  const Grid *grid = run->grid;
  const Physics *physics = grid->setup.physics;
  const Field *field = &grid->field;
  Stage stage = run->stage;
  stage.out = field_register_offset(field, field->shape.registers - 1);
  for (size_t i = 0; i < grid->repeats.sets.count; i++) {
    const Repeat *repeat = &grid->repeats.sets.items[i];
    Pass pass = field_pass(field, &repeat->blocks);
    pass.offset = field_register_offset(field, run->in);
    for (int time = 0; time < repeat->times; time++) {
      perf_enter(grid->setup.comm->perf, STEP_HYDRO);
      physics->kernels.stage(pass, physics->constants, &stage);
    }
  }
}

static void advance(const StageRun *run, Zone zone, Exchange *exchange) {
  const Field *field = &run->grid->field;
  const Physics *physics = run->grid->setup.physics;
  Pass pass = field_pass(field, overlap_zone(&run->grid->overlap, field, zone));
  if (zone != ZONE_BORDER && pass.set->count == 0) return;
  pass.offset = field_register_offset(field, run->in);
  pass.prelude = run->ghosts;
  pass.postlude = run->pushes;
  InFlight in_flight = {exchange, run->grid->setup.comm->perf, STEP_HYDRO};
  pass.launcher = overlap_launcher(field, &in_flight);
  perf_enter(run->grid->setup.comm->perf, STEP_HYDRO);
  physics->kernels.stage(pass, physics->constants, &run->stage);
}

static void correct(const StageRun *run, Zone zone) {
  Grid *grid = run->grid;
  const BlockSet *blocks = overlap_zone(&grid->overlap, &grid->field, zone);
  if (zone != ZONE_BORDER && blocks->count == 0) return;
  flux_correct(&grid->flux, zone, grid->field.current, run->dt);
  if (!grid->setup.physics->has_floors) return;
  perf_enter(grid->setup.comm->perf, STEP_HYDRO);
  grid_apply_floors(grid, blocks);
}

void step_cycle(Grid *grid, const Integrator *integrator, double dt, int64_t cycle) {
  Field *field = &grid->field;
  const int base = field->current;
  Handover handover = {0};
  for (int stage = 0; stage < integrator->stage_count; stage++) {
    const StageRule *rule = &integrator->stages[stage];
    const bool last = stage == integrator->stage_count - 1;
    const HaloScope scope =
        last && criteria_read_corners(grid->setup.criteria) ? HALO_TAGGING : HALO_FACES;
    StageRun run = begin_stage(grid, rule, stage, base, rule->dt_fraction * dt);
    run.ghosts = handover.ghosts;
    run.pushes = halo_push_fused(&grid->halo, field->current, scope);
    repeat_stage(&run);
    SurveyTask survey;
    handover.begun = last && survey_to_begin(grid, &survey);
    if (handover.begun) run.stage.survey = &survey;
    const bool unsettled = grid->halo.unsettled;
    if (unsettled) advance(&run, ZONE_FIRST, grid->halo.exchange);
    halo_settle(&grid->halo);
    advance(&run, ZONE_BORDER, NULL);
    flux_begin(&grid->flux);
    if (!unsettled) advance(&run, ZONE_FIRST, grid->flux.exchange);
    advance(&run, ZONE_EARLY, grid->flux.exchange);
    correct(&run, ZONE_BORDER);
    halo_begin(&grid->halo, field->current, scope, &halo_step_phases);
    advance(&run, ZONE_LATE, grid->halo.exchange);
    correct(&run, ZONE_INNER);
    handover.ghosts = halo_end_fused(&grid->halo, field->current, scope);
  }
  const bool adaptive = grid->setup.domain->refinement == REFINEMENT_ADAPTIVE;
  perf_enter(grid->setup.comm->perf, adaptive ? STEP_TAG : STEP_DT);
  if (adaptive)
    survey_and_tag(grid, cycle, handover);
  else
    survey_time_step(grid, &field->all, handover);
}
