#include "app/inspect.h"

#include "mesh/sphere.h"
#include "report/log.h"
#include "report/tables.h"

/* 1.2 GB of keys, and as much again while the mesh is refined. */
enum { MOST_BLOCKS = 150000000 };

void inspect_deck(const Config *config) {
  char *text = deck_dump(config->deck, true);
  fputs(text, stdout);
  free(text);
}

static const Mesh *largest_mesh(const Replay *replay, const Mesh *first) {
  const Mesh *largest = first;
  for (int i = 0; i < replay->count; i++)
    if (replay->meshes[i].count > largest->count) largest = &replay->meshes[i];
  return largest;
}

Status inspect_mesh(Config *config, int ranks, Error *error) {
  const Sphere *sphere = &config->criteria.sphere;
  const bool fresh = !config->restart.name;
  Mesh mesh = {0};
  Status status = config_first_mesh(config, MOST_BLOCKS, &mesh, error);
  if (status == STATUS_OK && fresh && sphere->radii) {
    const double radius = sphere_radius(sphere, config->timeline.now.cycle);
    status = mesh_refine_sphere(&mesh, sphere->center, radius, MOST_BLOCKS, error);
  }
  if (status == STATUS_OK) {
    const Replay *replay = &config->criteria.replay;
    const Mesh *shown = fresh ? largest_mesh(replay, &mesh) : &mesh;
    const BlockShape shape =
        block_shape(&config->domain, config->physics.nvar, config->integrator->registers);
    Range figures[CENSUS_FIGURES];
    census_take(shown, &shape, &config->comm, ranks, figures);
    log_mesh_structure(shown);
    tables_print_census(figures, ranks);
    if (fresh && replay->count > 0)
      printf("\nThis is the largest of the %d meshes to replay.\n", replay->count);
    if (fresh && config->criteria.flow.count > 0)
      puts("\nThis is the mesh before any refinement that depends on the flow.");
  }
  mesh_free(&mesh);
  return status;
}
