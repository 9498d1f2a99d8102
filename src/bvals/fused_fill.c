#include "bvals/fused_fill.h"

#include "base/clock.h"

enum { MOST_BYTES = 512 << 10 }; /* of a register: a few blocks should fit in a core's cache */

static size_t register_bytes(const Field *field) {
  return (size_t)field->shape.register_stride * sizeof(double);
}

bool fused_fill_suits(const FillSource *source) {
  const Comm *comm = source->comm;
  const bool wanted = comm->config.local_fill == LOCAL_FILL_FUSED && !comm->perf->tracing;
  return wanted && box_run_here && !source->frozen && !source->repeated &&
         register_bytes(source->field) <= MOST_BYTES;
}

/* A finer block prolongates from its coarse neighbour's ghosts. */
static bool is_early(const FusedFill *fused, int b) {
  return fused->source->topology->blocks[b].finer & fused->directions;
}

void fused_fill_plan(FusedFill *fused, const FillSource *source, const Fill *fill, Reach reach) {
  fused->source = source;
  fused->fill = fill;
  for (int direction = 0; direction < 27; direction++) {
    int8_t offset[3];
    direction_offset(direction, offset);
    if (reach == REACH_ALL || direction_order(offset) == 1) fused->directions |= 1U << direction;
  }
  fused->early.count = 0;
  for (int b = 0; b < source->field->count; b++)
    if (is_early(fused, b)) ARRAY_PUSH(&fused->early, b);
}

void fused_fill_free(FusedFill *fused) { free(fused->early.items); }

/* Two places on, if blocks are small, so that the one between is there to be copied from. */
static int lead(const Field *field) { return register_bytes(field) <= MOST_BYTES / 4 ? 2 : 1; }

static Stream whole_block(const FusedFill *fused, int b) {
  const Field *field = fused->source->field;
  const double *first =
      field->blocks[b].data + fused->offset - layout_ghosts_before(&field->shape.fine);
  return (Stream){first, first + field->shape.register_stride};
}

static void run_part(const FusedFill *fused, FillPart part, int b, Stream ahead) {
  const Field *field = fused->source->field;
  box_run_here(&fused->fill->parts[part], field->blocks[b].slot, field->shape.fine.nvar,
               fused->offset, ahead);
}

/* Last block first: the pass before ended there, and the next starts at the other end. */
static void copy_early(void *context, int thread, int first, int end) {
  (void)thread;
  const FusedFill *fused = context;
  const int *blocks = fused->early.items;
  for (int i = end - 1; i >= first; i--)
    run_part(fused, FILL_COPIES, blocks[i],
             i > first ? whole_block(fused, blocks[i - 1]) : (Stream){0});
}

static void fill_block(const void *context, Member block, bool main_thread) {
  const FusedFill *fused = context;
  const Field *field = fused->source->field;
  const int later = block.local + lead(field);
  Stream ahead = fused->fetches && later < field->count ? whole_block(fused, later) : (Stream){0};
  for (FillPart part = is_early(fused, block.local) ? FILL_BORDERS : FILL_COPIES;
       part <= FILL_WALLS; part++) {
    if (rows_get(&fused->fill->parts[part], block.slot).count == 0) continue;
    const Phase phase =
        part == FILL_BORDERS || part == FILL_PROLONG ? STEP_PROLONG : STEP_LOCAL_COPY;
    const double started = main_thread ? wall_clock() : 0;
    run_part(fused, part, block.local, ahead);
    if (main_thread) perf_credit(fused->source->comm->perf, phase, wall_clock() - started);
    ahead = (Stream){0};
  }
}

Prelude fused_fill_start(FusedFill *fused, int register_index, bool before_stage) {
  const Field *field = fused->source->field;
  fused->offset = field_register_offset(field, register_index);
  fused->fetches = !before_stage;
  device_share_out(field->device, (int)fused->early.count, copy_early, fused);
  return (Prelude){fill_block, fused, lead(field)};
}
