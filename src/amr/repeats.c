#include "amr/repeats.h"

#include <limits.h>
#include <math.h>

/* Lists the blocks that need more than `done` runs. `times` is the least that any has left. */
static void list_unfinished(Repeat *repeat, const Field *field, const int *runs, int done) {
  int least = INT_MAX;
  worklist_clear(&repeat->blocks);
  for (int b = 0; b < field->count; b++) {
    if (runs[b] <= done) continue;
    blockset_add(&repeat->blocks, &field->blocks[b]);
    least = LESSER(least, runs[b]);
  }
  repeat->times = least - done;
}

Status repeats_plan(RepeatPlan *plan, const Load *load, const Mesh *mesh,
                    const Placement *placement, const Field *field, Error *error) {
  /* Each block's fraction of a run passes to the next, so that the rank's total is right. */
  int *runs = NEW(int, field->count), most = 1;
  plan->cost = (double)(plan->runs = 0);
  for (int b = 0; b < field->count; b++) {
    plan->cost += load_cost(load, mesh, placement_gid(placement, b));
    runs[b] = (int)(llround(plan->cost) - plan->runs);
    plan->runs += runs[b];
    most = GREATER(most, runs[b]);
  }
  for (size_t i = 0; i < plan->sets.count; i++) plan->sets.items[i].times = 0;
  Status status = STATUS_OK;
  for (int done = 1, set = 0; done < most && status == STATUS_OK; set++) {
    if ((size_t)set == plan->sets.count) ARRAY_PUSH(&plan->sets, (Repeat){0});
    Repeat *repeat = &plan->sets.items[set];
    list_unfinished(repeat, field, runs, done);
    done += repeat->times;
    status = worklist_upload(&repeat->blocks, field->device, error);
  }
  free(runs);
  return status;
}

void repeats_free(RepeatPlan *plan, Device *device) {
  for (size_t i = 0; i < plan->sets.count; i++) worklist_free(&plan->sets.items[i].blocks, device);
  free(plan->sets.items);
}
