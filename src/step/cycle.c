#include "step/cycle.h"

#include "amr/survey.h"

/* The extra work of a load pattern. */
static void queue_repeats(const Grid *grid, Stage stage) {
  const Physics *physics = grid->setup.physics;
  const Field *field = &grid->field;
  stage.out = field_register_offset(field, field->shape.registers - 1);
  for (size_t i = 0; i < grid->repeats.sets.count; i++) {
    const Repeat *repeat = &grid->repeats.sets.items[i];
    for (int time = 0; time < repeat->times; time++) {
      physics->kernels.stage(field_pass(field, &repeat->blocks), physics->constants, &stage);
      perf_progress(grid->setup.comm->perf);
    }
  }
}

/* Leaves its output as the current register. */
static void queue_stage(Grid *grid, const StageRule *rule, int stages_done, int base, double dt) {
  const Physics *physics = grid->setup.physics;
  Field *field = &grid->field;
  const int registers = field->shape.registers - repeats_registers(&grid->setup.balance.load);
  const int out = (base + rule->out) % registers;
  Stage stage = {.scheme = physics->scheme,
                 .base = field_register_offset(field, base),
                 .out = field_register_offset(field, out),
                 .in_weight = rule->in_weight,
                 .saved = grid->flux.saved.copy.data,
                 .faults = {grid->fault.data, LESSER(stages_done, ALL_STAGES - 1), field->current}};
  if (rule->first_order) stage.scheme.reconstruction = RECONSTRUCT_DC;
  for (int d = 0; d < 3; d++) stage.dt_over_dx[d] = dt / field->shape.root_width[d];
  queue_repeats(grid, stage);
  physics->kernels.stage(field_pass(field, &field->all), physics->constants, &stage);
  field->current = out;
}

void step_cycle(Grid *grid, const Integrator *integrator, double dt, int64_t cycle) {
  Perf *perf = grid->setup.comm->perf;
  Field *field = &grid->field;
  const bool adaptive = grid->setup.domain->refinement == REFINEMENT_ADAPTIVE;
  const int base = field->current;
  for (int stage = 0; stage < integrator->stage_count; stage++) {
    const StageRule *rule = &integrator->stages[stage];
    perf_enter(perf, STEP_HYDRO);
    queue_stage(grid, rule, stage, base, rule->dt_fraction * dt);
    flux_correct(&grid->flux, field->current, rule->dt_fraction * dt);
    if (grid->setup.physics->has_floors) {
      perf_enter(perf, STEP_HYDRO);
      grid_apply_floors(grid, &field->all);
    }
    const bool last = stage == integrator->stage_count - 1;
    const bool corners = last && criteria_read_corners(grid->setup.criteria);
    halo_fill(&grid->halo, field->current, corners ? HALO_ALL : HALO_FACES, &halo_step_phases);
  }
  perf_enter(perf, adaptive ? STEP_TAG : STEP_DT);
  if (adaptive)
    survey_and_tag(grid, cycle);
  else
    survey_time_step(grid, &field->all);
}
