#include "step/cycle.h"

#include "amr/survey.h"

enum { CHANCES_TO_PROGRESS = 16 }; /* for MPI, in a pass over all of a rank's blocks */

static const ExchangePhases ghost_phases = {STEP_PACK,   STEP_START,      STEP_WAIT,
                                            STEP_UNPACK, STEP_LOCAL_COPY, STEP_PROLONG};

/* One stage, from register `in` to the field's current one. */
typedef struct {
  Grid *grid;
  Stage stage;
  int in;
  double dt;
} StageRun;

/* Makes the stage's output the current register. */
static StageRun begin_stage(Grid *grid, const StageRule *rule, int stages_done, int base,
                            double cycle_dt) {
  Field *field = &grid->field;
  const int in = field->current;
  const int registers = field->shape.registers - repeats_registers(&grid->setup.balance.load);
  const double dt = rule->dt_fraction * cycle_dt;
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

/* Gives MPI chances to move the messages of `in_flight`, which may be NULL. */
static void advance(const StageRun *run, const BlockSet *blocks, Exchange *in_flight) {
  const Field *field = &run->grid->field;
  const Physics *physics = run->grid->setup.physics;
  if (blocks->count == 0) return;
  Pass pass = field_pass(field, blocks);
  pass.offset = field_register_offset(field, run->in);
  const int part = GREATER(field->count / CHANCES_TO_PROGRESS, 4 * device_threads(field->device));
  if (in_flight)
    pass.launcher = (Launcher){field->device, LESSER(field->launcher.pack_size, part),
                               exchange_progress, in_flight};
  perf_enter(run->grid->setup.comm->perf, STEP_HYDRO);
  physics->kernels.stage(pass, physics->constants, &run->stage);
}

/* The extra work of a load pattern: the stage again, into a register that nothing reads. */
static void repeat_stage(StageRun run) {
  const Grid *grid = run.grid;
  run.stage.out = field_register_offset(&grid->field, grid->field.shape.registers - 1);
  for (size_t i = 0; i < grid->repeats.sets.count; i++) {
    const Repeat *repeat = &grid->repeats.sets.items[i];
    for (int time = 0; time < repeat->times; time++) advance(&run, &repeat->blocks, NULL);
  }
}

/* Flux correction, then floors. */
static void correct(const StageRun *run, Zone zone) {
  Grid *grid = run->grid;
  const BlockSet *blocks = overlap_zone(&grid->overlap, &grid->field, zone);
  if (zone == ZONE_INNER && blocks->count == 0) return;
  flux_correct(&grid->flux, zone, grid->field.current, run->dt);
  if (!grid->setup.physics->has_floors) return;
  perf_enter(grid->setup.comm->perf, STEP_HYDRO);
  grid_apply_floors(grid, blocks);
}

void step_cycle(Grid *grid, const Integrator *integrator, double dt, int64_t cycle) {
  const int base = grid->field.current;
  for (int stage = 0; stage < integrator->stage_count; stage++) {
    const bool last = stage == integrator->stage_count - 1;
    const StageRun run = begin_stage(grid, &integrator->stages[stage], stage, base, dt);
    repeat_stage(run);
    advance(&run, overlap_zone(&grid->overlap, &grid->field, ZONE_BORDER), NULL);
    flux_begin(&grid->flux);
    advance(&run, &grid->overlap.early, grid->flux.exchange);
    correct(&run, ZONE_BORDER);
    Exchange *ghosts = halo_begin(&grid->halo, last ? HALO_TAGGING : HALO_FACES, ghost_phases);
    advance(&run, &grid->overlap.late, ghosts);
    correct(&run, ZONE_INNER);
    halo_end(&grid->halo);
  }
  const bool adaptive = grid->setup.domain->refinement == REFINEMENT_ADAPTIVE;
  perf_enter(grid->setup.comm->perf, adaptive ? STEP_TAG : STEP_DT);
  if (adaptive)
    survey_and_tag(grid, cycle);
  else
    survey_time_step(grid, &grid->field.all);
}
