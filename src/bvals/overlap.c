#include "bvals/overlap.h"

enum { CHANCES_TO_PROGRESS = 16 }; /* for MPI, in a pass over all of a rank's blocks */

/* Marks the inner blocks whose fluxes correct a border block, and returns how many they are. */
static int mark_needed(const Topology *topology, bool *needed) {
  int count = 0;
  for (size_t i = 0; i < topology->border.count; i++) {
    const int b = topology->border.items[i];
    for (int n = 0; n < topology->blocks[b].neighbor_count; n++) {
      const Neighbor *neighbor = &topology_neighbors(topology, b)[n];
      const int fine = placement_local(&topology->placement, neighbor->gid);
      if (neighbor->level_step <= 0 || direction_order(neighbor->offset) > 1 || fine < 0) continue;
      count += !needed[fine] && !topology->blocks[fine].border;
      needed[fine] = true;
    }
  }
  return count;
}

/* Whether a level jump lies on a face between this rank and another. */
static bool fluxes_travel(const Topology *topology) {
  for (size_t i = 0; i < topology->border.count; i++) {
    const int b = topology->border.items[i];
    for (int n = 0; n < topology->blocks[b].neighbor_count; n++) {
      const Neighbor *neighbor = &topology_neighbors(topology, b)[n];
      if (neighbor->level_step != 0 && direction_order(neighbor->offset) == 1 &&
          placement_local(&topology->placement, neighbor->gid) < 0)
        return true;
    }
  }
  return false;
}

Status overlap_plan(Overlap *overlap, const Topology *topology, const Field *field,
                    bool with_fluxes, Error *error) {
  bool *needed = NEW(bool, field->count);
  /* Ghosts have the copies within the rank to hide behind too, so fluxes get the larger share. */
  const int inner = field->count - (int)topology->border.count;
  const int share = fluxes_travel(topology) ? inner - inner / 3 : 0;
  int spare = with_fluxes ? share - mark_needed(topology, needed) : 0;
  BlockSet *sets[] = {&overlap->zones[ZONE_BORDER], &overlap->zones[ZONE_INNER], &overlap->early,
                      &overlap->late};
  for (size_t i = 0; i < COUNT_OF(sets); i++) worklist_clear(sets[i]);
  for (int b = 0; b < field->count; b++) {
    const bool border = topology->blocks[b].border;
    blockset_add(&overlap->zones[border ? ZONE_BORDER : ZONE_INNER], &field->blocks[b]);
    if (!border)
      blockset_add(needed[b] || spare-- > 0 ? &overlap->early : &overlap->late, &field->blocks[b]);
  }
  free(needed);
  for (size_t i = 0; i < COUNT_OF(sets); i++) TRY(worklist_upload(sets[i], field->device, error));
  return STATUS_OK;
}

static void let_messages_progress(void *context) {
  const InFlight *in_flight = context;
  exchange_progress(in_flight->exchange);
  perf_enter(in_flight->perf, STEP_HYDRO);
}

Launcher overlap_launcher(const Field *field, InFlight *in_flight) {
  const int part = GREATER(field->count / CHANCES_TO_PROGRESS, 4 * device_threads(field->device));
  return (Launcher){field->device, LESSER(field->launcher.pack_size, part), let_messages_progress,
                    in_flight};
}

void overlap_free(Overlap *overlap, Device *device) {
  for (int zone = 0; zone < ZONES; zone++) worklist_free(&overlap->zones[zone], device);
  worklist_free(&overlap->early, device);
  worklist_free(&overlap->late, device);
}
