#include "bvals/overlap.h"

/* Marks the inner blocks whose fluxes correct a border block. Returns how many more are to run
 * while fluxes travel. Ghosts have the copies within the rank to hide behind, so fluxes get two
 * thirds. */
static int mark_needed(const Topology *topology, bool *needed) {
  const int inner = topology->placement.count - (int)topology->border.count;
  int marked = 0;
  bool fluxes_travel = false;
  for (size_t i = 0; i < topology->border.count; i++) {
    const int b = topology->border.items[i];
    for (int n = 0; n < topology->blocks[b].neighbor_count; n++) {
      const Neighbor *neighbor = &topology_neighbors(topology, b)[n];
      if (neighbor->level_step == 0 || direction_order(neighbor->offset) > 1) continue;
      const int local = placement_local(&topology->placement, neighbor->gid);
      fluxes_travel |= local < 0;
      if (local < 0 || neighbor->level_step < 0) continue;
      marked += !needed[local] && !topology->blocks[local].border;
      needed[local] = true;
    }
  }
  return fluxes_travel ? inner - inner / 3 - marked : 0;
}

Status overlap_plan(Overlap *overlap, const Topology *topology, const Field *field,
                    bool with_fluxes, Error *error) {
  bool *needed = NEW(bool, field->count);
  int spare = with_fluxes ? mark_needed(topology, needed) : 0;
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

void overlap_free(Overlap *overlap, Device *device) {
  for (int zone = 0; zone < ZONES; zone++) worklist_free(&overlap->zones[zone], device);
  worklist_free(&overlap->early, device);
  worklist_free(&overlap->late, device);
}
