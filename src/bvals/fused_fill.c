#include "bvals/fused_fill.h"

#include "base/clock.h"

bool fused_fill_suits(const FillSource *source) {
  return fill_pushes(source) && !source->comm->perf->tracing && !source->repeated;
}

/* Whether a block stays as its stage leaves it. */
static bool is_final(const FusedFill *fused, int slot) {
  return !fused->source->floored && !fused->whole->beside.items[slot].corrected;
}

/* A finer block prolongates from its coarse neighbour's ghosts. */
static bool is_prolongated(const FusedFill *fused, int b) {
  return fused->source->topology->blocks[b].finer;
}

void fused_fill_plan(FusedFill *fused, const FillSource *source, const Fill fills[REACHES],
                     Reach reach) {
  fused->source = source;
  fused->fill = &fills[reach];
  fused->whole = &fills[REACH_ALL];
  fused->early.count = 0;
  for (int b = 0; b < source->field->count; b++)
    if (is_prolongated(fused, b) || !is_final(fused, source->field->blocks[b].slot))
      ARRAY_PUSH(&fused->early, b);
}

void fused_fill_free(FusedFill *fused) { free(fused->early.items); }

static void run_part(const FusedTarget *target, FillPart part, int slot, bool timed) {
  const FillSource *source = target->fused->source;
  const RowTable *table = &target->fused->fill->parts[part];
  if (rows_get(table, slot).count == 0) return;
  const Phase phase = part == FILL_BORDERS || part == FILL_PROLONG ? STEP_PROLONG : STEP_LOCAL_COPY;
  const double started = timed ? wall_clock() : 0;
  box_run_here(table, slot, source->field->shape.fine.nvar, target->offset);
  if (timed) perf_credit(source->comm->perf, phase, wall_clock() - started);
}

static void push_block(const void *context, Member block, bool main_thread) {
  const FusedTarget *target = context;
  if (is_final(target->fused, block.slot)) run_part(target, FILL_PUSHES, block.slot, main_thread);
}

/* Last block first: the pass before ended there, and the next starts at the other end. */
static void fill_early(void *context, int thread, int first, int end) {
  (void)thread;
  const FusedTarget *target = context;
  const FusedFill *fused = target->fused;
  for (int i = end - 1; i >= first; i--) {
    const int b = fused->early.items[i], slot = fused->source->field->blocks[b].slot;
    if (!is_final(fused, slot)) run_part(target, FILL_PUSHES, slot, false);
    if (is_prolongated(fused, b)) run_part(target, FILL_COPIES, slot, false);
    run_part(target, FILL_RIMS, slot, false);
  }
}

static void fill_block(const void *context, Member block, bool main_thread) {
  const FusedTarget *target = context;
  for (FillPart part = is_prolongated(target->fused, block.local) ? FILL_BORDERS : FILL_COPIES;
       part <= FILL_WALLS; part++)
    run_part(target, part, block.slot, main_thread);
}

Hook fused_fill_push(FusedFill *fused, int register_index) {
  fused->after = (FusedTarget){fused, field_register_offset(fused->source->field, register_index)};
  return (Hook){push_block, &fused->after};
}

Hook fused_fill_start(FusedFill *fused, int register_index) {
  const Field *field = fused->source->field;
  fused->before = (FusedTarget){fused, field_register_offset(field, register_index)};
  device_share_out(field->device, (int)fused->early.count, fill_early, &fused->before);
  return (Hook){fill_block, &fused->before};
}
