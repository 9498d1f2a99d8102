/* The survey of a block: see specialise.h. */
#ifndef STOA_PHYSICS_SURVEY_PASS_H
#define STOA_PHYSICS_SURVEY_PASS_H

/* A tile should be several planes deep in whatever shared memory there is. */
enum { TILE_WIDEST = TEAM_SHARED_DOUBLES >= 8192 ? 34 : 18 };

typedef struct {
  Pass pass;
  Constants constants;
  SurveyTask task;
} SurveyArgs;

/* One block's survey. For vectors, `floors` is a constant where this is inlined. */
typedef struct {
  const SurveyArgs *args;
  const double *data;
  bool floors;
} Reader;

KERNEL_FN const double *address_of(Reader reader, int v, int i, int j, int k) {
  const Layout *layout = &reader.args->pass.layout;
  return reader.data + layout_offset(layout, i, j, k) + (ptrdiff_t)v * layout->var_stride;
}

KERNEL_FN Cell read_cell(Reader reader, int i, int j, int k) {
  const Core u = core_load(address_of(reader, 0, i, j, k), reader.args->pass.layout.var_stride);
  return package_cell(&reader.args->constants, u, reader.floors);
}

KERNEL_FN Lane read_quantity(Reader reader, int variable, bool primitive, int i, int j, int k) {
  const Cell cell = read_cell(reader, i, j, k);
  if (variable >= CORE_VARS) {
    const Lane carried = lane_load(address_of(reader, variable, i, j, k));
    return primitive ? carried * cell.scale : carried;
  }
  Lane value = lane_splat(0);
  variable = choice_anew(variable);
  UNROLL
  for (int v = 0; v < CORE_VARS; v++)
    if (v == variable) value = primitive ? cell.primitive.q[v] : cell.conserved.q[v];
  return value;
}

/* Set where the core is invalid, or a carried variable is not finite. */
KERNEL_FN LaneMask is_faulty_at(const double *u, const Layout *layout, Core w) {
  LaneMask bad = package_is_invalid(w);
  for (ptrdiff_t v = CORE_VARS; v < layout->nvar; v++)
    bad |= lane_not(lane_abs(lane_load(u + v * layout->var_stride)) <= DBL_MAX);
  return bad;
}

KERNEL_FN LaneMask is_faulty(Reader reader, Core w, int i, int j, int k) {
  const Layout *layout = &reader.args->pass.layout;
  return is_faulty_at(address_of(reader, 0, i, j, k), layout, w) & lane_first(layout->cells[0] - i);
}

KERNEL_FN void record_faults(Team team, Reader reader, BlockRef block) {
  const Layout *layout = &reader.args->pass.layout;
  const Region slab = team_slab(team, layout, 0);
  FOR_SLAB (team, x, j, k, slab) {
    const LaneMask bad =
        is_faulty(reader, read_cell(reader, x * LANES, j, k).primitive, x * LANES, j, k);
    fault_record(reader.args->task.faults, bad, block.local, layout, x * LANES, j, k);
  }
}

KERNEL_FN double shortest_crossing(Team team, const Pass *pass, BlockRef block,
                                   const Lane fastest[3]) {
  double shortest = DBL_MAX;
  UNROLL
  for (int d = 0; d < 3; d++) {
    const double time = pass->root_width[d] / lane_largest(fastest[d]);
    if (d < pass->layout.ndim && time < shortest) shortest = time;
  }
  return -team_max(team, -shortest) / level_scale(block.level);
}

KERNEL_FN double crossing_time(Team team, Reader reader, BlockRef block) {
  const SurveyArgs *args = reader.args;
  const Layout *layout = &args->pass.layout;
  const Region slab = team_slab(team, layout, 0);
  Lane fastest[3] = {lane_splat(0), lane_splat(0), lane_splat(0)}, speeds[3];
  LaneMask bad = lane_first(0);
  FOR_SLAB (team, x, j, k, slab) {
    const LaneMask inside = lane_first(layout->cells[0] - x * LANES);
    const Cell cell = read_cell(reader, x * LANES, j, k);
    for (int v = 0; v < CORE_VARS; v++) lane_prefetch(address_of(reader, v, x * LANES, j, k + 1));
    bad |= is_faulty(reader, cell.primitive, x * LANES, j, k);
    package_speeds(&args->constants, cell, speeds);
    UNROLL
    for (int d = 0; d < 3; d++) fastest[d] = lane_max(lane_keep(inside, speeds[d]), fastest[d]);
  }
  if (lane_any(bad)) record_faults(team, reader, block);
  return shortest_crossing(team, &args->pass, block, fastest);
}

/* The measures that read cells one by one. */
KERNEL_FN double largest_direct(Team team, Reader reader, Measure measure, int v) {
  Region region = team_slab(team, &reader.args->pass.layout, measure == MEASURE_SHEAR ? 2 : 0);
  region.size[0] += measure == MEASURE_VALUE;
  Lane largest = lane_splat(0);
  TEAM_FOR_BOX (team, x, y, z, ceil_div(region.size[0], LANES), region.size[1], region.size[2]) {
    const int i = region.at[0] + x * LANES, j = region.at[1] + y, k = region.at[2] + z;
    Lane value;
    if (measure == MEASURE_VALUE) {
      value = read_quantity(reader, v, true, i, j, k);
    } else {
      const Lane a =
          read_quantity(reader, v, true, i, j + 1, k) - read_quantity(reader, v, true, i, j - 1, k);
      const Lane b = read_quantity(reader, v + 1, true, i + 1, j, k) -
                     read_quantity(reader, v + 1, true, i - 1, j, k);
      value = 0.25 * (a * a + b * b);
    }
    largest = lane_max(lane_keep(lane_first(region.size[0] - x * LANES), value), largest);
  }
  return lane_largest(largest);
}

/* `behind` and `ahead` are the cells along z. In inactive directions all are `q`. */
KERNEL_FN Lane stencil_measure(Measure measure, const double *q, int y_stride, const double *behind,
                               const double *ahead) {
  const double tiny = 1e-20;
  const Lane center = lane_load(q);
  Lane total = lane_splat(0);
  UNROLL
  for (int d = 0; d < 3; d++) {
    const int stride = d == 0 ? 1 : y_stride;
    const Lane below = lane_load(d < 2 ? q - stride : behind),
               above = lane_load(d < 2 ? q + stride : ahead);
    const Lane mean = 0.5 * (above + below), change = above - below;
    if (measure == MEASURE_GRADIENT)
      total += change * change;
    else if (measure == MEASURE_FIRST_DIFFERENCE)
      total = lane_max(total, lane_abs(change));
    else
      total = lane_max(
          total, lane_over(lane_abs(mean - center), lane_abs(mean) + lane_abs(center) + tiny));
  }
  if (measure == MEASURE_GRADIENT) return lane_over(0.25 * total, center * center);
  return measure == MEASURE_FIRST_DIFFERENCE ? lane_over(0.5 * total, lane_abs(center) + tiny)
                                             : total;
}

/* Finds the quantity once for each cell of a tile and its rim, in shared memory. */
KERNEL_FN Lane largest_in_tile(Team team, Reader reader, Measure measure, int variable,
                               bool primitive, Region tile) {
  reader.args = (const SurveyArgs *)kernel_args_anew(reader.args);
  const int rim_y = reader.args->pass.layout.ndim > 1, rim_z = reader.args->pass.layout.ndim > 2;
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
    const int n = 1 + x * LANES + (j + rim_y) * pitch + (k + rim_z) * plane, step = rim_z * plane;
    const double *q = team.shared + n;
    const Lane value = stencil_measure(measure, q, rim_y * pitch, q - step, q + step);
    largest = lane_max(lane_keep(lane_first(tile.size[0] - x * LANES), value), largest);
  }
  team_barrier(team);
  return largest;
}

/* The largest tile, and the shared memory for it and its rim. */
typedef struct {
  int columns, rows, layers, doubles;
} SurveyTile;

KERNEL_FN SurveyTile survey_tile(const Layout *layout) {
  SurveyTile tile;
  tile.columns = int_min(layout->cells[0] + 2, TILE_WIDEST);
  tile.rows = int_min(layout->cells[1] + 2 * (layout->ndim > 1), TILE_WIDEST);
  const int plane = ceil_div(tile.columns + 2, LANES) * LANES * (tile.rows + 2), slack = 2 * LANES;
  tile.layers = int_min((TEAM_SHARED_DOUBLES - slack) / plane - 2, layout->cells[2] + 2);
  tile.doubles = plane * (tile.layers + 2) + slack;
  return tile;
}

KERNEL_FN double largest_by_stencil(Team team, Reader reader, Measure measure, int variable,
                                    bool primitive) {
  const Layout *layout = &reader.args->pass.layout;
  const Region all = team_slab(team, layout, layout->ndim);
  const SurveyTile most = survey_tile(layout);
  const int columns = most.columns, rows = most.rows, layers = most.layers;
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
  const Measure measure = criterion->measure;
  const int v = criterion->variable;
  if (measure >= MEASURE_SHEAR) return largest_direct(team, reader, measure, v);
  /* The common case gets loops of its own. */
  if (measure == MEASURE_GRADIENT && v == CORE_VARS - 1)
    return largest_by_stencil(team, reader, MEASURE_GRADIENT, CORE_VARS - 1, true);
  return largest_by_stencil(team, reader, measure, v, criterion->primitive);
}

/* Each step starts afresh from the arguments: a GPU has too few registers for what they share. */
KERNEL_FN Reader start_reading(Team team, const SurveyArgs *args, bool floors) {
  args = (const SurveyArgs *)kernel_args_anew(args);
  const Reader reader = {args, team_block(team, &args->pass).data + args->pass.offset, floors};
  return reader;
}

KERNEL_FN int vote_for(const FlowCriterion *criterion, double largest, int level) {
  if (largest > criterion->refine_above) return level < criterion->max_level;
  return largest < criterion->derefine_below ? -1 : 0;
}

KERNEL_FN int criterion_vote(Team team, const SurveyArgs *args, bool floors, int c) {
  const Reader reader = start_reading(team, args, floors);
  const double largest =
      team_max(team, largest_measure(team, reader, &reader.args->task.criteria.items[c]));
  args = (const SurveyArgs *)kernel_args_anew(args);
  return vote_for(&args->task.criteria.items[c], largest, team_block(team, &args->pass).level);
}

KERNEL_FN void survey_block(Team team, const SurveyArgs *args, bool floors) {
  BlockFindings findings = {0, -1};
  for (int c = 0; c < args->task.criteria.count; c++) {
    const int vote = criterion_vote(team, args, floors, c);
    if (vote > findings.vote) findings.vote = vote;
  }
  const Reader reader = start_reading(team, args, floors);
  const Pass *pass = &reader.args->pass;
  const BlockRef block = team_block(team, pass);
  findings.crossing_time = crossing_time(team, reader, block);
  if (team_leader(team))
    reader.args->task.findings[slab_index(team, &pass->layout, block)] = findings;
}

PACKAGE_KERNEL(survey, SurveyArgs) {
  TEAM_HOOK(team, args->pass.prelude, *pass_member(&args->pass, team.group));
  if (LANES == 1) /* a branch costs a GPU less than a second copy */
    survey_block(team, args, args->constants.has_floors);
  else if (args->constants.has_floors)
    survey_block(team, args, true);
  else
    survey_block(team, args, false);
}

static void launch_survey(Pass pass, const void *constants, const SurveyTask *task) {
  SurveyArgs args = {pass, *(const Constants *)constants, *task};
  LaunchShape shape = team_per_slab(&pass);
  if (task->criteria.count > 0) { /* more threads, to make the most of the shared memory */
    shape.shared_doubles = (size_t)survey_tile(&pass.layout).doubles;
    shape.threads = team_threads(layout_all_cells(&pass.layout) / 4);
  }
  shape.threads = int_min(shape.threads, device_shapes(pass.launcher.device)->survey_team);
  pass_run(&args.pass, PACKAGE_NAME(survey), shape);
}

#endif
