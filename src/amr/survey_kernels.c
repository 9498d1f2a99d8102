#include "amr/survey_kernels.h"

#include "hydro/fault.h"

/* A tile should be several planes deep in whatever shared memory there is. */
enum { CELLS_PER_THREAD = 8, TILE_WIDEST = TEAM_SHARED_DOUBLES >= 8192 ? 34 : 18 };

typedef struct {
  const BlockRef *blocks;
  Layout layout;
  ptrdiff_t register_offset;
  SurveyTask task;
} SurveyArgs;

/* One block's survey. `floors` is a constant where this is inlined. */
typedef struct {
  const SurveyArgs *args;
  const double *data;
  bool floors;
} Reader;

/* Cells at[d] <= i < at[d] + size[d]. */
typedef struct {
  int at[3], size[3];
} Region;

KERNEL_FN Cell read_cell(Reader reader, int i, int j, int k) {
  const Layout *layout = &reader.args->layout;
  return eos_cell(&reader.args->task.eos,
                  gas_load(reader.data + layout_offset(layout, i, j, k), layout->var_stride),
                  reader.floors);
}

/* Set where the gas is unphysical, or a scalar is not finite. */
KERNEL_FN LaneMask is_faulty(Reader reader, Gas w, int i, int j, int k) {
  const Layout *layout = &reader.args->layout;
  const double *cell = reader.data + layout_offset(layout, i, j, k);
  LaneMask bad = is_unphysical(w.q[DENSITY], w.q[PRESSURE]);
  for (ptrdiff_t v = GAS_VARS; v < layout->nvar; v++)
    bad |= lane_not(lane_abs(lane_load(cell + v * layout->var_stride)) <= DBL_MAX);
  return bad & lane_first(layout->cells[0] - i);
}

KERNEL_FN double crossing_time(Team team, Reader reader, BlockRef block) {
  const Layout *layout = &reader.args->layout;
  const SurveyTask *task = &reader.args->task;
  const int *cells = layout->cells;
  Lane fastest[3] = {lane_splat(0), lane_splat(0), lane_splat(0)};
  LaneMask bad = lane_first(0);
  TEAM_FOR_BOX (team, x, j, k, ceil_div(cells[0], LANES), cells[1], cells[2]) {
    const LaneMask inside = lane_first(cells[0] - x * LANES);
    const Cell cell = read_cell(reader, x * LANES, j, k);
    const Gas w = cell.primitive;
    const Lane sound = eos_sound_speed(&task->eos, w.q[PRESSURE], cell.inverse_density);
    bad |= is_faulty(reader, w, x * LANES, j, k);
    UNROLL
    for (int d = 0; d < 3; d++)
      fastest[d] = lane_max(lane_keep(inside, lane_abs(w.q[VECTOR_X + d]) + sound), fastest[d]);
  }
  if (lane_any(bad)) {
    TEAM_FOR_BOX (team, x, j, k, ceil_div(cells[0], LANES), cells[1], cells[2]) {
      bad = is_faulty(reader, read_cell(reader, x * LANES, j, k).primitive, x * LANES, j, k);
      fault_record(task->fault, bad, task->stages_done, block.local, layout, x * LANES, j, k);
    }
  }
  double shortest = DBL_MAX;
  UNROLL
  for (int d = 0; d < 3; d++) {
    const double time = task->root_width[d] / team_max(team, lane_largest(fastest[d]));
    if (d < layout->ndim && time < shortest) shortest = time;
  }
  return shortest / level_scale(block.level);
}

/* The interior and one layer around it, in the first `ndim` directions. */
KERNEL_FN Region widened_interior(const Layout *layout, int ndim) {
  Region region;
  UNROLL
  for (int d = 0; d < 3; d++) {
    region.at[d] = d < ndim ? -1 : 0;
    region.size[d] = layout->cells[d] - 2 * region.at[d];
  }
  return region;
}

/* The measures that read cells one by one. */
KERNEL_FN double largest_direct(Team team, Reader reader, Measure measure) {
  Region region = widened_interior(&reader.args->layout, measure == MEASURE_SHEAR ? 2 : 0);
  region.size[0] += measure == MEASURE_DENSITY;
  Lane largest = lane_splat(0);
  TEAM_FOR_BOX (team, x, y, k, ceil_div(region.size[0], LANES), region.size[1], region.size[2]) {
    const int i = region.at[0] + x * LANES, j = region.at[1] + y;
    Lane value;
    if (measure == MEASURE_DENSITY) {
      value = read_cell(reader, i, j, k).primitive.q[DENSITY];
    } else {
      const Lane a = read_cell(reader, i, j + 1, k).primitive.q[VECTOR_X] -
                     read_cell(reader, i, j - 1, k).primitive.q[VECTOR_X];
      const Lane b = read_cell(reader, i + 1, j, k).primitive.q[VECTOR_Y] -
                     read_cell(reader, i - 1, j, k).primitive.q[VECTOR_Y];
      value = 0.25 * (a * a + b * b);
    }
    largest = lane_max(lane_keep(lane_first(region.size[0] - x * LANES), value), largest);
  }
  return lane_largest(largest);
}

KERNEL_FN Lane read_quantity(Reader reader, int variable, bool primitive, int i, int j, int k) {
  const Layout *layout = &reader.args->layout;
  const Cell cell = read_cell(reader, i, j, k);
  if (variable >= GAS_VARS) {
    const Lane density = lane_load(reader.data + layout_offset(layout, i, j, k) +
                                   (ptrdiff_t)variable * layout->var_stride);
    return primitive ? density * cell.inverse_density : density;
  }
  Lane value = lane_splat(0);
  UNROLL
  for (int v = 0; v < GAS_VARS; v++)
    if (v == variable) value = primitive ? cell.primitive.q[v] : cell.conserved.q[v];
  return value;
}

/* Inactive directions have a stride of 0, and so no differences. */
KERNEL_FN Lane stencil_measure(Measure measure, const double *q, int y_stride, int z_stride) {
  const double tiny = 1e-20;
  const Lane center = lane_load(q);
  Lane total = lane_splat(0);
  UNROLL
  for (int d = 0; d < 3; d++) {
    const int stride = d == 0 ? 1 : (d == 1 ? y_stride : z_stride);
    const Lane below = lane_load(q - stride), above = lane_load(q + stride);
    const Lane mean = 0.5 * (above + below), change = above - below;
    if (measure == MEASURE_GRADIENT)
      total += change * change;
    else if (measure == MEASURE_FIRST_DIFFERENCE)
      total = lane_max(total, lane_abs(change));
    else
      total = lane_max(total, lane_abs(mean - center) / (lane_abs(mean) + lane_abs(center) + tiny));
  }
  if (measure == MEASURE_GRADIENT) return 0.25 * total / (center * center);
  return measure == MEASURE_FIRST_DIFFERENCE ? 0.5 * total / (lane_abs(center) + tiny) : total;
}

/* Finds the quantity once for each cell of a tile and its rim, in shared memory. */
KERNEL_FN Lane largest_in_tile(Team team, Reader reader, Measure measure, int variable,
                               bool primitive, Region tile) {
  const int rim_y = reader.args->layout.ndim > 1, rim_z = reader.args->layout.ndim > 2;
  const int vectors = ceil_div(tile.size[0] + 2, LANES), pitch = vectors * LANES;
  const int rows = tile.size[1] + 2 * rim_y, plane = pitch * rows;
  TEAM_FOR_BOX (team, x, j, k, vectors, rows, tile.size[2] + 2 * rim_z) {
    const int n = x * LANES + j * pitch + k * plane;
    lane_store(team.shared + n,
               read_quantity(reader, variable, primitive, tile.at[0] - 1 + x * LANES,
                             tile.at[1] - rim_y + j, tile.at[2] - rim_z + k));
  }
  team_barrier(team);
  Lane largest = lane_splat(0);
  TEAM_FOR_BOX (team, x, j, k, ceil_div(tile.size[0], LANES), tile.size[1], tile.size[2]) {
    const int n = 1 + x * LANES + (j + rim_y) * pitch + (k + rim_z) * plane;
    const Lane value = stencil_measure(measure, team.shared + n, rim_y * pitch, rim_z * plane);
    largest = lane_max(lane_keep(lane_first(tile.size[0] - x * LANES), value), largest);
  }
  team_barrier(team);
  return largest;
}

KERNEL_FN double largest_by_stencil(Team team, Reader reader, Measure measure, int variable,
                                    bool primitive) {
  const Layout *layout = &reader.args->layout;
  const Region all = widened_interior(layout, layout->ndim);
  const int columns = int_min(all.size[0], TILE_WIDEST), rows = int_min(all.size[1], TILE_WIDEST);
  const int plane = ceil_div(columns + 2, LANES) * LANES * (rows + 2);
  const int layers = (TEAM_SHARED_DOUBLES - 2 * LANES) / plane - 2;
  Lane largest = lane_splat(0);
  for (int k = 0; k < all.size[2]; k += layers)
    for (int j = 0; j < all.size[1]; j += rows)
      for (int i = 0; i < all.size[0]; i += columns) {
        const Region tile = {{all.at[0] + i, all.at[1] + j, all.at[2] + k},
                             {int_min(columns, all.size[0] - i), int_min(rows, all.size[1] - j),
                              int_min(layers, all.size[2] - k)}};
        largest =
            lane_max(largest_in_tile(team, reader, measure, variable, primitive, tile), largest);
      }
  return lane_largest(largest);
}

KERNEL_FN double largest_measure(Team team, Reader reader, const FlowCriterion *criterion) {
  switch (criterion->measure) {
  case MEASURE_GRADIENT: return largest_by_stencil(team, reader, MEASURE_GRADIENT, PRESSURE, true);
  case MEASURE_SHEAR: return largest_direct(team, reader, MEASURE_SHEAR);
  case MEASURE_DENSITY: return largest_direct(team, reader, MEASURE_DENSITY);
  default:
    return largest_by_stencil(team, reader, criterion->measure, criterion->variable,
                              criterion->primitive);
  }
}

KERNEL_FN void survey_block(Team team, const SurveyArgs *args, bool floors) {
  const BlockRef block = args->blocks[team.group];
  const Reader reader = {args, block.data + args->register_offset, floors};
  BlockFindings findings = {0, -1};
  for (int c = 0; c < args->task.criteria.count; c++) {
    const FlowCriterion *criterion = &args->task.criteria.items[c];
    const double largest = team_max(team, largest_measure(team, reader, criterion));
    int vote = largest < criterion->derefine_below ? -1 : 0;
    if (largest > criterion->refine_above) vote = block.level < criterion->max_level;
    if (vote > findings.vote) findings.vote = vote;
  }
  findings.crossing_time = crossing_time(team, reader, block);
  if (team_leader(team)) args->task.findings[block.local] = findings;
}

KERNEL(survey, SurveyArgs) {
  if (args->task.eos.has_floors)
    survey_block(team, args, true);
  else
    survey_block(team, args, false);
}

void survey_cells(const CellPass *pass, const SurveyTask *task) {
  const size_t shared = task->criteria.count > 0 ? TEAM_SHARED_DOUBLES : 0;
  const int threads = team_threads(ceil_div(layout_interior_cells(pass->layout), CELLS_PER_THREAD));
  for (WorkPack pack = {NULL, 0, 0}; worklist_next(pass->blocks, pass->pack_size, &pack);) {
    const SurveyArgs args = {(const BlockRef *)pack.items, *pass->layout, pass->register_offset,
                             *task};
    survey(pass->device, launch_shape(pack.count, threads, shared), &args);
  }
}
