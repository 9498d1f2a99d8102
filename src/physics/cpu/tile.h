/* The scratch of the CPU's stage, and the place that it has reached in a block: see march.h.
 *
 * A store that misses the first-level cache costs as much as eight operations, and twice that if it
 * straddles two lines. So a plane is worked in strips of rows, whose states and fluxes lie in small
 * arrays of whole vectors that the next strip uses again. */
#ifndef STOA_PHYSICS_CPU_TILE_H
#define STOA_PHYSICS_CPU_TILE_H

#include "physics/cpu/pace.h"
#include "physics/pointwise.h"
#include "physics/reconstruct.h"

/* The strides between variables are constants, so that one pointer addresses them all. */
enum {
  PLANE = 1320,                   /* doubles per variable of a plane of primitives */
  MARGIN = 16,                    /* of those, the part kept for alignment and overruns */
  STRIP = LANES == 8 ? 200 : 584, /* doubles per variable of a strip's array; found by trial */
  WIDEST = 64,                    /* tile */
  TERMS = -2 * PLANE              /* a plane of primitives keeps its cells' terms ahead of it */
};

/* The same for every tile of a launch. */
typedef struct {
  int radius, ring_planes;
  int columns, rows, strip_rows; /* at most */
  int rim;                       /* of a row of primitives, on either side */
  int origin;                    /* of a plane's first interior cell */
  bool shares_terms;
} Tiling;

/* A strip's arrays for one direction. */
typedef struct {
  double *lower, *upper; /* the states at the faces of each cell */
  double *fluxes;        /* each on the lower face of its cell */
} Sweep;

typedef struct {
  const StageArgs *args;
  Tiling most;
  BlockRef block;
  const double *next_data;
  const Beside *beside, *next_beside; /* the block's, and the next one's */
  double *const *saved;
  int at[3], size[3];
  int pitch; /* of the primitives, and of a strip's arrays along x */
  int width; /* a row in whole vectors: the pitch of a strip's arrays along y and z */
  /* Where each vector of a strip's array lies: among the primitives, in such an array, and in the
   * block. */
  int in_rows[STRIP / LANES], in_line[STRIP / LANES], in_block[STRIP / LANES];
  int row_left[STRIP / LANES]; /* the cells from each to the end of its row */
  double *ring, *between;      /* planes of primitives; and what strips pass to the next plane */
  double *waves;
  Sweep sweeps[3], below; /* the last is the z sweep of the plane before */

  int k;                       /* the newest plane whose face states can be found */
  double *primitives[STENCIL]; /* around it, each at its first interior cell */
  int oldest;                  /* the first one's place in the ring */
  int j, rows;                 /* the strip */
  Stream ahead;                /* to fetch during the strip, */
  Pace pace;                   /* for the variable in hand */
} Tile;

/* Vectors that are read `at` these offsets, and whose results are stored in a line. */
typedef struct {
  const int *at;
  int count;
} Span;

static ptrdiff_t planes(int count) { return (ptrdiff_t)count * PLANE; }
static ptrdiff_t strips(int count) { return (ptrdiff_t)count * STRIP; }
static int whole_vectors(int doubles) { return ceil_div(doubles, LANES) * LANES; }

/* Variable 0 stands for the core, whose flux may have more terms than it has variables. */
static int flux_index(int v) { return v ? v + FLUX_TERMS - CORE_VARS : 0; }

static Tiling tiling_for(const Layout *layout, Scheme scheme) {
  Tiling most = {.radius = stencil_radius(scheme.reconstruction)};
  const int rim = most.radius > 2 ? 4 : 2, rim_y = layout->ndim > 1 ? rim : 0;
  most.ring_planes = GREATER(2, 2 * most.radius - 1);
  most.columns = even_share(layout->cells[0], WIDEST);
  most.rim = rim;
  const int pitch = most.columns + 2 * rim;
  most.rows = even_share(layout->cells[1], (PLANE - MARGIN) / pitch - 2 * rim_y);
  /* Along y, the first strip has a row of cells on either side. */
  const int fit = int_min(STRIP / pitch, STRIP / whole_vectors(most.columns) - 2);
  most.strip_rows = even_share(most.rows, fit);
  most.origin = ceil_div(2 * rim + rim_y * pitch, LINE) * LINE;
  most.shares_terms = most.radius == 1 && package_shares_terms(scheme.solver);
  return most;
}

/* The upper states and the fluxes of every variable, for one strip. */
static ptrdiff_t sweep_doubles(int nvar) { return strips(nvar + flux_index(nvar)); }

static size_t scratch_doubles(Tiling most, int nvar) {
  const int sweeps = 2 + 2 * ceil_div(most.rows, most.strip_rows);
  return (size_t)(planes(most.ring_planes * (nvar + 2)) + strips(3 * CORE_VARS + 2) +
                  sweeps * sweep_doubles(nvar) + LINE);
}

static void place_sweep(Sweep *sweep, double *at, int nvar) {
  sweep->upper = at;
  sweep->fluxes = at + strips(nvar);
}

static void lay_out_scratch(Tile *tile, double *next) {
  const int nvar = tile->args->pass.layout.nvar;
  tile->ring = next - TERMS + tile->most.origin;
  tile->waves = next += planes(tile->most.ring_planes * (nvar + 2));
  next += strips(2);
  for (int d = 0; d < 3; d++, next += strips(CORE_VARS)) tile->sweeps[d].lower = next;
  for (int d = 0; d < 2; d++, next += sweep_doubles(nvar))
    place_sweep(&tile->sweeps[d], next, nvar);
  tile->between = next;
}

/* Tiles along x differ by one column at most, so none is narrower than the stencil. */
static void enter_tile(Tile *tile, int64_t column, int64_t count) {
  const int *cells = tile->args->pass.layout.cells;
  tile->at[0] = (int)(column * cells[0] / count);
  tile->size[0] = (int)((column + 1) * cells[0] / count) - tile->at[0];
  tile->size[1] = int_min(tile->most.rows, cells[1] - tile->at[1]);
  tile->size[2] = cells[2];
  tile->pitch = tile->size[0] + 2 * tile->most.rim;
  tile->width = whole_vectors(tile->size[0]);
  const int rows = tile->most.strip_rows,
            longest = GREATER(rows * tile->pitch, (rows + 2) * tile->width);
  for (int m = 0, row = 0, i = 0; m * LANES < longest; m++, i += LANES) {
    if (i == tile->width) i = 0, row++;
    tile->in_rows[m] = row * tile->pitch + i;
    tile->in_line[m] = m * LANES;
    tile->in_block[m] = row * tile->args->pass.layout.stride[1] + i;
    tile->row_left[m] = tile->size[0] - i;
  }
}

static void enter_plane(Tile *tile, int k) {
  const int count = tile->most.ring_planes, each = tile->args->pass.layout.nvar + 2;
  tile->k = k;
  tile->oldest = tile->oldest + 1 < count ? tile->oldest + 1 : 0;
  for (int n = 0, slot = tile->oldest; n < STENCIL; n++) {
    tile->primitives[n] = tile->ring + planes(slot * each);
    if (++slot == count) slot = 0;
  }
}

static void enter_strip(Tile *tile, int strip) {
  const int nvar = tile->args->pass.layout.nvar, odd = tile->k & 1;
  tile->j = strip * tile->most.strip_rows;
  tile->rows = int_min(tile->most.strip_rows, tile->size[1] - tile->j);
  place_sweep(&tile->sweeps[2], tile->between + (2 * strip + odd) * sweep_doubles(nvar), nvar);
  place_sweep(&tile->below, tile->between + (2 * strip + !odd) * sweep_doubles(nvar), nvar);
}

/* The strip's first cell, in plane k + `dk`. */
KERNEL_FN const double *primitives_of(const Tile *tile, int v, int dk) {
  return tile->primitives[MIDDLE + dk] + planes(v) + (ptrdiff_t)tile->j * tile->pitch;
}

/* Along y, a strip has the cells and faces that the one before left off at. */
KERNEL_FN int rows_done(const Tile *tile) { return tile->j > 0; }

/* Along x, the rows and the ghosts between them make one long row. */
KERNEL_FN int line_length(const Tile *tile) {
  return tile->size[0] + (tile->rows - 1) * tile->pitch;
}

/* Variable 0 stands for the core, here and below. Nothing along x outlasts its variable. */
KERNEL_FN double *upper_of(const Tile *tile, int v, int d) {
  return tile->sweeps[d].upper + strips(d > 0 ? v : 0);
}

KERNEL_FN double *fluxes_of(const Tile *tile, int v, int d) {
  return tile->sweeps[d].fluxes + strips(flux_index(d > 0 ? v : int_min(v, CORE_VARS)));
}

#endif
