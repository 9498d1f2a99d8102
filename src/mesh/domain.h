/* What stays fixed about the mesh during a run, and the geometry that follows from it.
 * Like all of mesh/, this knows neither MPI nor devices, and nothing in it is collective. */
#ifndef STOA_MESH_DOMAIN_H
#define STOA_MESH_DOMAIN_H

#include "deck/deck.h"

#include <stdbool.h>
#include <stdint.h>

enum {
  MESH_MAX_BLOCKS = 1 << 30,
  MESH_MAX_LEVELS = 31, /* the root included; mesh_key_depth() sets the limit for a given mesh */
  MESH_MAX_REGIONS = 1024,
  MESH_MAX_BLOCK_CELLS = 1 << 28 /* ghosts included, so that offsets in a block fit an int */
};

typedef enum { BOUNDARY_PERIODIC, BOUNDARY_OUTFLOW, BOUNDARY_REFLECTING } Boundary;
typedef enum { REFINEMENT_NONE, REFINEMENT_STATIC, REFINEMENT_ADAPTIVE } Refinement;

/** Directions from `ndim` on are inactive: one cell, one block, no ghosts. */
typedef struct {
  int ndim;
  int root_blocks[3];
  int block_cells[3];
  int nghost;
  double min[3], max[3];
  Boundary boundary[3][2]; /* [direction][lower, upper] */
  Refinement refinement;
  int max_level;  /* the finest physical level that a block may have */
  int root_level; /* G: the root grid sits in a cube 2^G blocks wide */
  int tree_level; /* R: Parthenon's trees are 2^R root blocks wide, which shapes their round-off */
  int tile_blocks[3]; /* root blocks in one tile; 0 where the domain does not repeat */
  double tile_max[3];
  int derefine_count;
  int pack_size; /* blocks per launch; INT_MAX for all */
} Domain;

/** A block's place. Level 0 is the root grid; 0 <= index[d] < root_blocks[d] << level. */
typedef struct {
  int level;
  int index[3];
} Location;

/** Face i of a block is at origin + i * width, with i = 0 at the first ghost. */
typedef struct {
  double min[3], max[3]; /* of the interior */
  double origin[3], width[3];
  int cells[3], ghosts[3];
} BlockGeometry;

extern const Key domain_keys[];

/** Reads and checks the mesh's blocks, static regions included. Errors stay in the deck. */
Domain domain_read(Deck *deck);
/** Works out `root_level` and `tree_level`, for a domain that was filled in by other means. */
void domain_set_levels(Domain *domain);
const char *boundary_name(Boundary boundary);
/** False, with `boundary` untouched, for a kind that Stoa lacks. */
bool boundary_from_name(const char *name, Boundary *boundary);
/** A real number, because a deck can ask for more than any integer holds. */
double domain_root_count(const Domain *domain);

/** Edge `i` of `parts` equal parts of [low, high], with Parthenon's round-off. */
double domain_edge(double low, double high, int i, int parts);
/** Coordinates with Parthenon's round-off. */
void domain_block_extent(const Domain *domain, Location location, int d, double *min, double *max);
BlockGeometry domain_block_geometry(const Domain *domain, Location location);
/** The same for all blocks of a level, so that fluxes between them cancel. */
double domain_cell_width(const Domain *domain, int level, int direction);

/** The centre of interior cell `i`, counted from 0. */
static inline double geometry_center(const BlockGeometry *geometry, int direction, int i) {
  return geometry->origin[direction] +
         (i + geometry->ghosts[direction] + 0.5) * geometry->width[direction];
}

#endif
