/* The stage for CPUs. A tile of a block marches along z, a strip of a plane at a time, and each
 * step of the scheme is a short vector loop over the strip: convert, reconstruct, solve, update.
 * The core goes through them, and then each carried variable does.
 *
 * Loops run whole vectors past the end of a row, into cells that may be stale and scratch that
 * nothing reads; only the final store is cut to length. */
#ifndef STOA_PHYSICS_CPU_MARCH_H
#define STOA_PHYSICS_CPU_MARCH_H

#include "physics/cpu/ahead.h"
#include "physics/cpu/convert.h"
#include "physics/cpu/fluxes.h"
#include "physics/cpu/update.h"

/* Moves the last row of the strip before to the front. */
KERNEL_FN void roll(const Tile *tile, double *row, int count) {
  const int width = tile->width;
  const double *last = row + (ptrdiff_t)tile->most.strip_rows * width;
  for (int i = 0; i < width; i += LANES)
    for (int v = 0; v < count; v++)
      lane_store(row + i + strips(v), lane_load(last + i + strips(v)));
}

/* The fluxes between planes k - 1 and k; then, if `axes` start at x, the update of the former. Each
 * step takes all the axes, so that a loop does not wait for the stores of the one before. */
KERNEL_FN void advance_strip(Tile *tile, int v, Axes axes) {
  tile->pace = pace_over(&tile->ahead, turns_of(tile, v), tile->args->pass.layout.var_stride);
  const bool rolls = axes.first == 0 && rows_done(tile);
  if (rolls) roll(tile, fluxes_of(tile, v, 1), v ? 1 : CORE_VARS);
  if (tile->most.radius > 1) {
    if (rolls) roll(tile, upper_of(tile, v, 1) + tile->width, v ? 1 : CORE_VARS);
    for (int d = axes.first; d < axes.end; d++) reconstruct_along(tile, v, d);
  }
  if (tile->k < 0) return;
  if (v)
    carry(tile, v, axes);
  else
    solve(tile, axes);
  if (axes.first == 0) update(tile, v);
  save_faces(tile, v, axes);
  pace_finish(tile->pace, v, v ? 1 : CORE_VARS);
}

NOINLINE static void advance_variables(Tile *tile, Axes axes) {
  if (axes.first == 0 && tile->args->stage.faults.stages_done > 0) check_strip(tile);
  advance_strip(tile, 0, axes);
  for (int v = CORE_VARS; v < tile->args->pass.layout.nvar; v++) advance_strip(tile, v, axes);
}

static void march(Tile *tile) {
  const StageArgs *args = tile->args;
  const int ndim = args->pass.layout.ndim, lead = tile->most.radius - 1;
  const int strip_count = ceil_div(tile->size[1], tile->most.strip_rows);
  if (ndim < 3) {
    enter_plane(tile, 1);
    convert(tile, -1, 0, tile->size[1]);
    for (int strip = 0; strip < strip_count; strip++) {
      enter_strip(tile, strip);
      advance_variables(tile, (Axes){0, ndim});
    }
    return;
  }
  for (int k = -1 - 2 * lead; k <= tile->size[2]; k++) {
    enter_plane(tile, k);
    for (int strip = 0; strip < strip_count; strip++) {
      enter_strip(tile, strip);
      convert(tile, lead, tile->j, tile->j + tile->rows);
      list_ahead(tile);
      if (k >= -1) advance_variables(tile, (Axes){k >= 1 ? 0 : 2, 3});
    }
  }
}

KERNEL(run_stage, StageArgs) {
  const Pass *pass = &args->pass;
  const Stage *stage = &args->stage;
  const int *cells = pass->layout.cells;
  Tile tile; /* too large to clear */
  tile.args = args;
  tile.most = tiling_for(&pass->layout, stage->scheme);
  tile.block = pass_block(pass, team.group);
  tile.beside = &stage->beside[tile.block.slot];
  const BlockRef next = pass_block(pass, int_min(team.group + 1, pass->batch.count - 1));
  tile.next_beside = &stage->beside[next.slot];
  tile.next_data = next.data;
  fetch_lines((const double *)tile.next_beside, ceil_div(sizeof(Beside), LINE * sizeof(double)) + 1,
              LINE);
  tile.ahead.count = tile.at[2] = tile.oldest = 0;
  tile.saved = stage->saved[tile.block.slot].faces;
  lay_out_scratch(&tile, team.shared);
  for (tile.at[1] = 0; tile.at[1] < cells[1]; tile.at[1] += tile.most.rows)
    for (int column = 0, count = ceil_div(cells[0], tile.most.columns); column < count; column++) {
      enter_tile(&tile, column, count);
      march(&tile);
    }
}

static void launch_stage(Pass pass, const void *constants, const Stage *stage) {
  StageArgs args = {pass, *(const Constants *)constants, *stage};
  const size_t scratch = scratch_doubles(tiling_for(&pass.layout, stage->scheme), pass.layout.nvar);
  pass_run(&args.pass, run_stage, launch_shape(1, 1, scratch));
}

#endif
