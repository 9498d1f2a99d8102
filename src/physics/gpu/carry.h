/* The carried variables' side of march.h. They pass through shared memory one at a time, once
 * the core's fluxes around a plane are known. */
#ifndef STOA_PHYSICS_GPU_CARRY_H
#define STOA_PHYSICS_GPU_CARRY_H

#include "physics/gpu/tile.h"

/* A slot holds a cell's value, then its values at its lower and upper faces in x and in y. */
enum { CARRIED_WIDTH = 5 };

/* The core's fluxes through a cell's faces. */
typedef struct {
  Flux below[3], above[3];
} CellFluxes;

/* What a thread keeps of each variable from plane to plane: its value at the upper face, and its
 * flux through the lower. Too large for registers, it lies in the thread's own cached memory. */
typedef struct {
  double top[CARRIED_BATCH], below[CARRIED_BATCH];
} CarriedColumn;

KERNEL_FN int carried_count(const Tile *tile) {
  const int left = tile->args->pass.layout.nvar - CORE_VARS - tile->batch * CARRIED_BATCH;
  return int_min(left, CARRIED_BATCH);
}

KERNEL_FN ptrdiff_t carried_variable(const Tile *tile, int n) {
  return CORE_VARS + tile->batch * CARRIED_BATCH + n;
}

KERNEL_FN double carried_scale(const Tile *tile, const double *cell) {
  return convert(tile, load_input(tile, cell)).scale;
}

KERNEL_FN double load_carried(const Tile *tile, const double *cell, int n) {
  return cell[carried_variable(tile, n) * tile->args->pass.layout.var_stride];
}

KERNEL_FN void scales_along_z(const Tile *tile, Seat seat, int k, double scales[STENCIL]) {
  UNROLL
  for (int s = 0; s < STENCIL; s++)
    scales[s] =
        carried_scale(tile, input_address(tile, seat.i, seat.j, k + stencil_offset(tile, s)));
}

KERNEL_FN Faces faces_along_z(const Tile *tile, Seat seat, int k, const double scales[STENCIL],
                              int n) {
  double q[STENCIL];
  UNROLL
  for (int s = 0; s < STENCIL; s++)
    q[s] = scales[s] *
           load_carried(tile, input_address(tile, seat.i, seat.j, k + stencil_offset(tile, s)), n);
  return reconstruct(tile->scheme.reconstruction, q, cell_width(tile, 2), false);
}

/* Moves variable `n` from plane k to plane k + 1, given the scales around that. */
KERNEL_FN void climb_carried(const Tile *tile, Seat seat, int k, const double scales[STENCIL],
                             Flux core, CarriedColumn *column, int n) {
  const Faces faces = faces_along_z(tile, seat, k + 1, scales, n);
  column->below[n] = package_carry(core, column->top[n], faces.lower);
  column->top[n] = faces.upper;
}

/* Readies a column for the tile's first plane, given the core's flux into that. */
KERNEL_FN void start_carried(const Tile *tile, Seat seat, Flux core, CarriedColumn *column) {
  double scales[STENCIL];
  KEEP_LOOP
  for (int k = tile->at[2] - 2; k < tile->at[2]; k++) {
    scales_along_z(tile, seat, k + 1, scales);
    KEEP_LOOP
    for (int n = 0; n < carried_count(tile); n++) {
      if (k == tile->at[2] - 2) column->top[n] = 0;
      climb_carried(tile, seat, k, scales, core, column, n);
    }
  }
}

KERNEL_FN double *carried_slot(const Tile *tile, Place place) {
  const int first = slot(tile, place) * CARRIED_WIDTH;
  return tile->shared + first;
}

KERNEL_FN void share_carried(const Tile *tile, Place place, int k, int n) {
  const double *cell = place_address(tile, place, k);
  *carried_slot(tile, place) = load_carried(tile, cell, n) * carried_scale(tile, cell);
}

KERNEL_FN void share_carried_faces(const Tile *tile, Place place) {
  double q[STENCIL];
  UNROLL
  for (int s = 0; s < STENCIL; s++)
    q[s] = *carried_slot(tile, moved(place, place.p + stencil_offset(tile, s)));
  const Faces faces = reconstruct(tile->scheme.reconstruction, q, cell_width(tile, place.d), false);
  carried_slot(tile, place)[1 + 2 * place.d] = faces.lower;
  carried_slot(tile, place)[2 + 2 * place.d] = faces.upper;
}

/* Through the face below a place. */
KERNEL_FN double carried_flux(const Tile *tile, Place place, Flux core) {
  return package_carry(core, carried_slot(tile, moved(place, place.p - 1))[2 + 2 * place.d],
                       carried_slot(tile, place)[1 + 2 * place.d]);
}

/* `fluxes` has those along z. */
KERNEL_FN void update_carried(const Tile *tile, Seat seat, int k, const CellFluxes *core,
                              double fluxes[3][2], double base, int n) {
  const Layout *layout = &tile->args->pass.layout;
  const ptrdiff_t v = carried_variable(tile, n);
  double change = 0;
  UNROLL
  for (int d = 0; d < 3; d++) {
    if (d >= layout->ndim) continue;
    if (d < 2) {
      const Place own = own_place(seat, d);
      fluxes[d][0] = carried_flux(tile, own, core->below[d]);
      fluxes[d][1] = carried_flux(tile, moved(own, own.p + 1), core->above[d]);
    }
    change += tile->args->stage.dt_over_dx[d] * (fluxes[d][0] - fluxes[d][1]);
    UNROLL
    for (int side = 0; side < 2; side++)
      if (saves_flux(tile, d, side, seat.i, seat.j, k))
        saved_flux(tile, d, side, seat.i, seat.j, k)[v * layout_face_cells(layout, d)] =
            fluxes[d][side];
  }
  double *value = cell_address(tile, seat.i, seat.j, k) + v * layout->var_stride;
  value[tile->args->stage.out] = updated(tile, value, base, change);
}

/* For all of the team, when the core is done with shared memory. */
KERNEL_FN void carry_plane(const Tile *tile, Team team, Seat seat, int k, const CellFluxes *core,
                           CarriedColumn *column) {
  const Layout *layout = &tile->args->pass.layout;
  const bool climbs = seat.has_column && layout->ndim > 2;
  double scales[STENCIL] = {0};
  if (climbs) scales_along_z(tile, seat, k + 1, scales);
  KEEP_LOOP
  for (int n = 0; n < carried_count(tile); n++) {
    double fluxes[3][2] = {{0}}, base = 0;
    if (seat.has_column) {
      const double *cell = cell_address(tile, seat.i, seat.j, k);
      base = cell[tile->args->stage.base + carried_variable(tile, n) * layout->var_stride];
      share_carried(tile, own_place(seat, 0), k, n);
    }
    if (seat.rim.line >= 0) share_carried(tile, seat.rim, k, n);
    FOR_REST_OF_RIM (tile, team, place) share_carried(tile, place, k, n);
    if (climbs) {
      fluxes[2][0] = column->below[n];
      climb_carried(tile, seat, k, scales, core->above[2], column, n);
      fluxes[2][1] = column->below[n];
    }
    team_barrier(team); /* the values are there, and the last variable's faces are used up */
    if (seat.has_column) share_carried_faces(tile, own_place(seat, 0));
    if (seat.has_column && layout->ndim > 1) share_carried_faces(tile, own_place(seat, 1));
    if (ends_line(tile, seat)) share_carried_faces(tile, seat.rim);
    team_barrier(team); /* the faces are there, and the values are used up */
    if (seat.has_column) update_carried(tile, seat, k, core, fluxes, base, n);
  }
  team_barrier(team);
}

#endif
