#include "output/restart.h"

#include "amr/survey.h"
#include "mesh/domain_keys.h"
#include "output/frozen.h"
#include "output/hdf5/files.h"
#include "output/schedule.h"

#include <float.h>
#include <string.h>

#define TIME_BLOCK "parthenon/time"

static bool is_athenapk(const Restart *restart) {
  return restart->snapshot.header.stoa_version == 0;
}

static void parse_stored(const Restart *restart, Deck *deck) {
  const Snapshot *snapshot = &restart->snapshot;
  char *place = alloc_format("the deck in %s", restart->name);
  deck_parse(deck, place, snapshot->deck, strlen(snapshot->deck));
  free(place);
  for (size_t i = 0; i < snapshot->last_outputs.count; i++)
    schedule_import(deck, &snapshot->last_outputs.items[i]);
}

/* AthenaPK's files have no Bookmark, so it is inferred from the step, tlim and the file's name. */
static Bookmark infer_bookmark(const Restart *restart) {
  const Moment *moment = &restart->snapshot.header.moment;
  const bool clipped = moment->dt == restart->stored_time_limit - moment->time;
  return (Bookmark){.unclipped_dt = clipped ? DBL_MAX : moment->dt,
                    .outputs_pending = strstr(restart->name, ".final.rhdf") != NULL};
}

Status restart_open(Restart *restart, const char *name, Deck *deck, KeyTables tables, World world,
                    Error *error) {
  *restart = (Restart){.name = name, .path = realpath(name, NULL)};
  if (!restart->path) restart->path = alloc_format("%s", name); /* reading it will say why */
  TRY(load_snapshot(&restart->snapshot, name, FOR_RESTART, world, error));
  if (restart->snapshot.header.real_bytes < (int64_t)sizeof(double) && world.rank == 0)
    fprintf(stderr,
            "stoa: warning: %s is in single precision, so this run will differ from the one that "
            "wrote it\n",
            name);
  snapshot_drop_unknown_keys(restart->snapshot.deck, tables);
  parse_stored(restart, deck);
  deck_mark_stored(deck);
  /* Its errors are not looked at, so that an override can still mend a fault in the run's deck. */
  restart->stored = deck_create(tables);
  parse_stored(restart, restart->stored);
  restart->stored_time_limit = deck_real(restart->stored, TIME_BLOCK, "tlim");
  if (is_athenapk(restart)) restart->snapshot.header.bookmark = infer_bookmark(restart);
  return STATUS_OK;
}

bool restart_changes(const Restart *restart, const DeckEntry *entry) {
  return entry->is_new && entry->known &&
         strcmp(entry->value, deck_text(restart->stored, entry->block, entry->name)) != 0;
}

/* Keys that act only before the first step, and what a restart takes from its file instead. The
 * first row that matches counts: blocks match by their start, and NULL matches any key. */
static const struct {
  const char *block, *name, *replacement;
} first_step_keys[] = {{"problem/linear_wave", "test", NULL},
                       {"problem/linear_wave", "compute_error", NULL},
                       {"problem/", NULL, "cells"},
                       {"stoa/problem", NULL, "cells"},
                       {"job", NULL, "cells"},
                       {"stoa/mimic", "like", "variables"},
                       {REGION_BLOCK, NULL, "mesh"},
                       {TIME_BLOCK, "start_time", "time"},
                       {TIME_BLOCK, "ncycle", "cycle"},
                       {TIME_BLOCK, "dt", "next step"},
                       {TIME_BLOCK, "dt_init", "next step"},
                       {TIME_BLOCK, "dt_init_force", "next step"}};

typedef struct {
  const Restart *restart;
  Deck *deck;
} Resumption;

static void check_first_step_key(const DeckEntry *entry, void *context) {
  const Resumption *run = context;
  for (size_t i = 0; i < COUNT_OF(first_step_keys); i++) {
    const char *block = first_step_keys[i].block, *name = first_step_keys[i].name;
    if (strncmp(entry->block, block, strlen(block)) != 0) continue;
    if (name && strcmp(entry->name, name) != 0) continue;
    if (first_step_keys[i].replacement && restart_changes(run->restart, entry))
      deck_reject(run->deck, entry->block, entry->name,
                  "cannot change on restart, which takes its %s from %s",
                  first_step_keys[i].replacement, run->restart->name);
    return;
  }
}

static void check_mesh(const Restart *restart, Deck *deck, const Domain *domain) {
  const Snapshot *snapshot = &restart->snapshot;
  const GeometryKey mismatch = geometry_difference(&snapshot->domain, domain);
  const DeckEntry tiles = deck_entry(deck, TILES_BLOCK, "tiles");
  if (mismatch.name && restart_changes(restart, &tiles))
    deck_reject(deck, TILES_BLOCK, "tiles", "cannot change on restart: %s has %s", restart->name,
                deck_text(restart->stored, TILES_BLOCK, "tiles"));
  if (mismatch.name)
    deck_reject(deck, mismatch.block, mismatch.name, "cannot change on restart: %s has %s",
                restart->name, mismatch.value.text);
  if (snapshot->finest_level > domain->max_level)
    deck_reject(deck, MESH_BLOCK,
                domain->refinement == REFINEMENT_ADAPTIVE ? "numlevel" : "refinement",
                "allows %d level(s), but the mesh in %s has %d", domain->max_level + 1,
                restart->name, snapshot->finest_level + 1);
  const char *region = deck_block(deck, REGION_BLOCK, 0);
  if (region && domain->refinement != REFINEMENT_NONE &&
      deck_choice(restart->stored, MESH_BLOCK, "refinement") == REFINEMENT_NONE)
    deck_reject(deck, region, NULL,
                "cannot be turned on by a restart, which takes its mesh from %s", restart->name);
}

void restart_check(const Restart *restart, Deck *deck, const Domain *domain, const Physics *physics,
                   const MeshSeries *series) {
  const SnapshotHeader *header = &restart->snapshot.header;
  if (packages[header->package] != physics->package)
    deck_reject(deck, "stoa/physics", "package",
                "cannot change on restart: %s has no /%s, as it is of %s", restart->name,
                physics->package->field_names[FIELD_STATE], packages[header->package]->name);
  if (header->state_shape[1] != physics->nvar)
    deck_reject(deck, physics->package->block, physics->package->count_key,
                "cannot change on restart: this makes %d variables, but %s has %lld", physics->nvar,
                restart->name, (long long)header->state_shape[1]);
  deck_visit(deck, check_first_step_key, &(Resumption){restart, deck});
  check_mesh(restart, deck, domain);
  const DeckEntry offset = deck_entry(deck, TIME_BLOCK, "perf_cycle_offset");
  const int64_t start = deck_int(deck, TIME_BLOCK, "perf_cycle_offset");
  if (restart_changes(restart, &offset) && start > 0 && start < header->moment.cycle)
    deck_reject(deck, TIME_BLOCK, "perf_cycle_offset", "has passed: %s is of cycle %lld",
                restart->name, (long long)header->moment.cycle);
  if (physics->frozen_ghosts && header->has_frozen_ghosts && header->nghost != domain->nghost)
    deck_reject(
        deck, MESH_BLOCK, "nghost",
        "cannot change on restart: %s has %lld, and its frozen ghosts are part of the state",
        restart->name, (long long)header->nghost);
  const int64_t target = header->bookmark.replay_target;
  if (series->count > 0 && target >= series->count)
    deck_reject(deck, "refinement", "files", "matches %d file(s), but %s had reached number %lld",
                series->count, restart->name, (long long)target + 1);
}

Timeline restart_timeline(const Restart *restart, Deck *deck, double time_scale) {
  /* AthenaPK stores tlim scaled, and Stoa as it was given. */
  const double limit = restart->stored_time_limit;
  const bool scaled =
      is_athenapk(restart) && time_scale != 1 && deck_real(deck, TIME_BLOCK, "tlim") == limit;
  if (scaled) deck_set(deck, TIME_BLOCK, "tlim", "%.17g", limit / time_scale);
  Timeline timeline = timeline_read(deck, time_scale);
  if (scaled) timeline.time_limit = limit;

  const SnapshotHeader *header = &restart->snapshot.header;
  timeline.now = header->moment;
  timeline.unclipped_dt = header->bookmark.unclipped_dt;
  timeline.least.crossed = header->bookmark.short_steps;
  timeline.most.crossed = header->bookmark.long_steps;
  return timeline;
}

static Status load_state(const Restart *restart, Grid *grid, Timeline *timeline, Error *error) {
  const SnapshotHeader *header = &restart->snapshot.header;
  const Comm *comm = grid->setup.comm;
  perf_pin(comm->perf, SETUP_RESTART_READ);
  const State state = grid_state(grid);
  hdf5_read_cells(restart->path, header, &state, error);
  TRY(world_agree(comm_world(comm), error));
  grid->created = header->created;
  grid->destroyed = header->destroyed;

  perf_pin(comm->perf, SETUP_MESH);
  const bool has_frozen = frozen_can_restore(header, &state);
  grid_fill_ghosts(grid, has_frozen ? HALO_ALL : HALO_RENEW, SETUP_MESH);
  if (has_frozen) halo_share_frozen(&grid->halo);
  Verdict verdict = {0};
  survey_time_step(grid, &grid->field.all);
  TRY(survey_agree(grid, header->moment.cycle, &verdict, error));
  if (!header->bookmark.rebuild_pending) timeline_resume(timeline, verdict.dt);
  return STATUS_OK;
}

Status restart_load(const Restart *restart, Grid *grid, Timeline *timeline, Error *error) {
  Error cause = {0};
  if (load_state(restart, grid, timeline, &cause) == STATUS_OK) return STATUS_OK;
  return error_set(error, STATUS_BAD_INPUT, "cannot restart from %s: %s", restart->name,
                   cause.message);
}

void restart_free(Restart *restart) {
  snapshot_free(&restart->snapshot);
  deck_destroy(restart->stored);
  free(restart->path);
}
