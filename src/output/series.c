#include "output/series.h"

#include "base/pattern.h"
#include "mesh/domain_keys.h"
#include "output/hdf5/files.h"
#include "output/load.h"

#include <glob.h>
#include <string.h>

#define BLOCK "refinement"
/* A pattern such as `run.out0.*` also finds these, the last being files that were set aside. */
#define COMPANIONS "(\\.xdmf|\\.part|hdf\\.[0-9]*)$"

typedef struct {
  char *path;
  double time;
} SeriesFile;

typedef ARRAY(SeriesFile) SeriesFiles;

static int compare_times(const void *a, const void *b) {
  const SeriesFile *first = a, *second = b;
  const double gap = first->time - second->time;
  return gap != 0 ? (gap > 0) - (gap < 0) : strcmp(first->path, second->path);
}

/* In order of time. One that cannot be read is left for load_snapshot() to report. */
static SeriesFiles series_files(const glob_t *found) {
  SeriesFiles files = {0};
  for (size_t i = 0; i < found->gl_pathc; i++) {
    char *path = found->gl_pathv[i];
    if (!pattern_occurs(COMPANIONS, path, 0))
      ARRAY_PUSH(&files, (SeriesFile){path, hdf5_read_identity(path).moment.time});
  }
  if (files.count > 1) qsort(files.items, files.count, sizeof *files.items, compare_times);
  return files;
}

/* Replaces a deck's value. An override is meant for this run, so a different one is refused. */
static void impose(Deck *deck, const char *block, const char *name, const char *value) {
  const DeckEntry entry = deck_entry(deck, block, name);
  if (entry.overridden && strcmp(entry.value, value) != 0)
    deck_reject(deck, block, name, "a replay's files decide this, and make it %s", value);
  deck_set(deck, block, name, "%s", value);
}

static bool is_no_region(const DeckEntry *entry, void *unused) {
  (void)unused;
  return strncmp(entry->block, REGION_BLOCK, strlen(REGION_BLOCK)) != 0;
}

static void refuse_region(const DeckEntry *entry, void *deck) {
  if (entry->overridden && entry->known && !is_no_region(entry, NULL))
    deck_reject(deck, entry->block, entry->name, "a replay takes its whole mesh from its files");
}

static void impose_domain(Deck *deck, const Domain *file, int finest_level) {
  const GeometryKeys keys = geometry_keys(file);
  for (const GeometryKey *key = keys.items; key->name; key++)
    impose(deck, key->block, key->name, key->value.text);
  deck_default(deck, MESH_BLOCK, "nghost", "%d", file->nghost > 2 ? 4 : 2);
  if (deck_has(deck, TILES_BLOCK, "tiles")) impose(deck, TILES_BLOCK, "tiles", "1, 1, 1");
  impose(deck, MESH_BLOCK, "refinement", "adaptive");
  impose(deck, MESH_BLOCK, "numlevel", real_text(finest_level + 1).text);
  impose(deck, MESH_BLOCK, "derefine_count", "0");
  deck_visit(deck, refuse_region, deck);
  deck_filter(deck, is_no_region, NULL);
}

/* What the files so far have in common, and the last one's mesh. */
typedef struct {
  Domain domain;
  int finest_level, most_blocks;
  Mesh last;
} SoFar;

static void append_mesh(SoFar *so_far, const Snapshot *snapshot, const Domain *domain,
                        MeshSeries *series) {
  Mesh mesh = mesh_copy(&snapshot->mesh);
  mesh.domain = domain;
  if (series->count == 0) {
    so_far->domain = snapshot->domain;
    series->first = mesh_copy(&mesh);
  } else {
    series->patches[series->count - 1] = mesh_difference(&so_far->last, &mesh);
  }
  if (mesh.count > so_far->most_blocks) series->largest = series->count;
  so_far->most_blocks = GREATER(so_far->most_blocks, mesh.count);
  so_far->finest_level = GREATER(so_far->finest_level, snapshot->finest_level);
  mesh_free(&so_far->last);
  so_far->last = mesh;
  series->count++;
}

/* `files` is NULL but on rank 0. */
static void load_next(SoFar *so_far, const SeriesFile *files, const Domain *domain, World world,
                      MeshSeries *series, Error *error) {
  const char *path = files ? files[series->count].path : NULL;
  Snapshot snapshot;
  if (load_snapshot(&snapshot, path, FOR_REPLAY, world, error) == STATUS_OK && path &&
      series->count > 0) {
    const GeometryKey mismatch = geometry_difference(&snapshot.domain, &so_far->domain);
    if (mismatch.name)
      error_set(error, STATUS_BAD_INPUT, "cannot replay %s: it has %s/%s = %s, unlike %s", path,
                mismatch.block, mismatch.name, mismatch.value.text, files[0].path);
  }
  if (world_agree(world, error) == STATUS_OK) append_mesh(so_far, &snapshot, domain, series);
  snapshot_free(&snapshot);
}

Status series_load(Deck *deck, const Domain *domain, World world, MeshSeries *series,
                   Error *error) {
  *series = (MeshSeries){0};
  glob_t found = {0};
  const char *pattern = deck_text(deck, BLOCK, "files");
  if (world.rank == 0) glob(pattern, GLOB_TILDE, NULL, &found);
  const SeriesFiles files = series_files(&found);
  int count = (int)files.count;
  if (world.rank == 0 && count == 0) deck_reject(deck, BLOCK, "files", "matches no output file");
  deck_status(deck, error);
  world_agree(world, error);
  COLLECTIVE(world.perf, MPI_Bcast(&count, 1, MPI_INT, 0, world.mpi));
  SoFar so_far = {0};
  series->patches = NEW(MeshPatch, count);
  while (error->status == STATUS_OK && series->count < count)
    load_next(&so_far, files.items, domain, world, series, error);
  mesh_free(&so_far.last);
  if (error->status == STATUS_OK) {
    series->cycles_per_mesh = deck_int(deck, BLOCK, "cycles_per_mesh");
    series->repeats = deck_bool(deck, BLOCK, "repeat");
    impose_domain(deck, &so_far.domain, so_far.finest_level);
    series->files = NEW(char *, count);
    for (size_t i = 0; i < files.count; i++) series->files[i] = realpath(files.items[i].path, NULL);
  }
  free(files.items);
  globfree(&found);
  return error->status;
}
