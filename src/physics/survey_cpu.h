/* The survey for CPUs that read ghosts from the neighbours: see SurveyPart, and specialise.h. */
#ifndef STOA_PHYSICS_SURVEY_CPU_H
#define STOA_PHYSICS_SURVEY_CPU_H

#include "field/stream.h"
#include "physics/survey_pass.h"

#include <string.h>

/* Where criterion `c` has its note of a cell. Notes have no ghosts, and no gaps. */
KERNEL_FN ptrdiff_t note_offset(const SurveyArgs *args, int c, int i, int j, int k) {
  const int *cells = args->pass.layout.cells;
  return args->task.notes + i + cells[0] * (j + cells[1] * (k + (ptrdiff_t)cells[2] * c));
}

/* What has been seen of a block so far. Start it zeroed. */
typedef struct {
  Lane fastest[3];
  LaneMask bad;
} Gauge;

/* Some rows of one plane. */
typedef struct {
  int at[3], columns, rows;
  ptrdiff_t ahead; /* 0, or how far on the cells are that a later call will want */
} Patch;

/* `last`: the one criterion there is looks at the last primitive of the core, as is usual. */
KERNEL_FN void note_rows(const SurveyArgs *args, double *block, Patch patch, Gauge *gauge,
                         bool floors, bool last) {
  const Constants constants = args->constants;
  const Layout layout = args->pass.layout;
  const Reader reader = {args, block + args->pass.offset, floors};
  const int j = patch.at[1], k = patch.at[2], count = args->task.criteria.count;
  Gauge seen = *gauge;
  for (int i = patch.at[0], end = i + patch.columns; i < end; i += LANES) {
    const LaneMask inside = lane_first(end - i);
    const double *u = address_of(reader, 0, i, j, k);
    double *note = block + note_offset(args, 0, i, j, k);
    for (int row = 0; row < patch.rows; row++, u += layout.stride[1], note += layout.cells[0]) {
      if (patch.ahead) fetch_lines(u + patch.ahead + LANES - 1, CORE_VARS, layout.var_stride);
      if (patch.ahead && i == 0) fetch_lines(u + patch.ahead, CORE_VARS, layout.var_stride);
      const Cell cell = package_cell(&constants, core_load(opaque(u), layout.var_stride), floors);
      Lane speeds[3];
      package_speeds(&constants, cell, speeds);
      UNROLL
      for (int d = 0; d < 3; d++)
        seen.fastest[d] = lane_max(lane_keep(inside, speeds[d]), seen.fastest[d]);
      seen.bad |= inside & is_faulty_at(u, &layout, cell.primitive);
      if (last) lane_store_first(note, cell.primitive.q[CORE_VARS - 1], end - i);
      for (int c = 0; c < count && !last; c++) {
        const FlowCriterion *criterion = &args->task.criteria.items[c];
        lane_store_first(
            note + (ptrdiff_t)c * layout_interior_cells(&layout),
            read_quantity(reader, criterion->variable, criterion->primitive, i, j + row, k),
            end - i);
      }
    }
  }
  *gauge = seen;
}

KERNEL_FN bool is_usual(const FlowCriterion *criterion) {
  return criterion->variable == CORE_VARS - 1 && criterion->primitive;
}

NOINLINE static void note_patch(const SurveyArgs *args, double *block, const Patch *patch,
                                Gauge *gauge) {
  const FlowCriteria *criteria = &args->task.criteria;
  if (args->constants.has_floors)
    note_rows(args, block, *patch, gauge, true, false);
  else if (criteria->count == 1 && is_usual(criteria->items))
    note_rows(args, block, *patch, gauge, false, true);
  else
    note_rows(args, block, *patch, gauge, false, false);
}

/* Once all of the block has been noted. */
NOINLINE static void read_gauge(Team team, const SurveyArgs *args, BlockRef block,
                                const Gauge *gauge) {
  const Reader reader = {args, block.data + args->pass.offset, args->constants.has_floors};
  if (lane_any(gauge->bad)) record_faults(team, reader, block);
  const BlockFindings findings = {shortest_crossing(team, &args->pass, block, gauge->fastest), -1};
  args->task.findings[block.local] = findings;
}

KERNEL(note_blocks, SurveyArgs) {
  const Pass *pass = &args->pass;
  const int *cells = pass->layout.cells;
  TEAM_HOOK(team, pass->prelude, *pass_member(pass, team.group));
  const BlockRef block = pass_block(pass, team.group);
  if (args->task.begun && !args->task.beside[block.slot].corrected) return;
  Gauge gauge = {0};
  Patch patch = {.columns = cells[0], .rows = cells[1]};
  for (; patch.at[2] < cells[2]; patch.at[2]++) {
    patch.ahead = patch.at[2] + 2 < cells[2] ? 2 * pass->layout.stride[2] : 0;
    note_patch(args, block.data, &patch, &gauge);
  }
  read_gauge(team, args, block, &gauge);
}

/* Planes of one criterion's quantity, with two layers of ghosts. */
typedef struct {
  int pitch, rim_y, rim_z;
  int doubles; /* with room for the vectors that run past the end */
} Sheet;

KERNEL_FN Sheet sheet_for(const Layout *layout) {
  Sheet sheet = {layout->cells[0] + 4, 2 * (layout->ndim > 1), 2 * (layout->ndim > 2), 0};
  sheet.doubles = (ceil_div(sheet.pitch * (layout->cells[1] + 2 * sheet.rim_y), LINE) + 2) * LINE;
  return sheet;
}

/* Where the quantity comes from, in each direction: notes, or else the ghosts. */
typedef struct {
  const double *notes[27]; /* stand-ins, as Beside has; or NULL */
  Reader reader;
  const FlowCriterion *criterion;
} Sources;

/* Cells i <= n < i + LANES of some rows of a plane, in one direction from the block. */
typedef struct {
  int at[3], rows;
  bool pair; /* only two of each row are wanted */
} Column;

KERNEL_FN void put_lanes(double *to, const double *from, bool pair) {
  if (pair && LANES > 2)
    memcpy(to, from, 2 * sizeof *to);
  else
    lane_store(to, lane_load(from));
}

/* `usual`: see note_rows(). */
KERNEL_FN void work_out_column(const Sources *sources, Column column, double *to, ptrdiff_t pitch,
                               bool usual) {
  const Reader reader = sources->reader;
  const Constants constants = reader.args->constants;
  const ptrdiff_t stride = reader.args->pass.layout.stride[1],
                  var_stride = reader.args->pass.layout.var_stride;
  const ptrdiff_t ahead = 2 * (ptrdiff_t)reader.args->pass.layout.stride[2];
  const int *at = column.at;
  const double *u = address_of(reader, 0, at[0], at[1], at[2]);
  for (int row = 0; row < column.rows; row++, u += stride, to += pitch) {
    fetch_lines(opaque(u + ahead), CORE_VARS, var_stride);
    const Lane value =
        usual ? package_cell(&constants, core_load(opaque(u), var_stride), false)
                    .primitive.q[CORE_VARS - 1]
              : read_quantity(reader, sources->criterion->variable, sources->criterion->primitive,
                              at[0], at[1] + row, at[2]);
    put_lanes(to, (const double *)&value, column.pair);
  }
}

KERNEL_FN void gather_column(const Sources *sources, int direction, int later, Column column,
                             double *to, ptrdiff_t pitch) {
  const int *cells = sources->reader.args->pass.layout.cells;
  const ptrdiff_t stride = cells[0],
                  at = column.at[0] + stride * (column.at[1] + cells[1] * column.at[2]);
  const double *notes = sources->notes[direction];
  to += column.at[0] + column.at[1] * pitch;
  if (!notes && is_usual(sources->criterion) && !sources->reader.floors) {
    work_out_column(sources, column, to, pitch, true);
  } else if (!notes) {
    work_out_column(sources, column, to, pitch, false);
  } else {
    const double *ahead =
        sources->notes[later] ? sources->notes[later] + 2 * stride * cells[1] : notes;
    for (ptrdiff_t row = 0, n = at; row < column.rows; row++, n += stride, to += pitch) {
      fetch_lines(ahead + n, 1, 0);
      put_lanes(to, notes + n, column.pair);
    }
  }
}

/* A row's last vector may spill into its ghosts and the next row, so it comes first. */
NOINLINE static void gather_sheet(const Sources *sources, Sheet sheet, double *to, int k) {
  const int *cells = sources->reader.args->pass.layout.cells;
  const int cuts[4] = {-sheet.rim_y, 0, cells[1], cells[1] + sheet.rim_y};
  const int now = 9 * ((k >= 0) + (k >= cells[2])), later = 9 * (1 + (k + 2 >= cells[2]));
  to += 2 + sheet.rim_y * sheet.pitch;
  for (int y = 0; y < 3; y++)
    for (int i = (cells[0] - 1) & -LANES; i >= 0; i -= LANES)
      gather_column(sources, now + 3 * y + 1, later + 3 * y + 1,
                    (Column){{i, cuts[y], k}, cuts[y + 1] - cuts[y], false}, to, sheet.pitch);
  for (int y = 0; y < 3; y++)
    for (int x = 0; x < 3; x += 2)
      for (int i = 0; i < 2; i += LANES)
        gather_column(sources, now + 3 * y + x, later + 3 * y + x,
                      (Column){{i + (x ? cells[0] : -2), cuts[y], k}, cuts[y + 1] - cuts[y], true},
                      to, sheet.pitch);
}

/* The rows make one line. `wanted` is positive where that has a cell to measure. */
KERNEL_FN Lane largest_in_sheet(Measure measure, const Layout *layout, Sheet sheet,
                                const double *const planes[3], const double *wanted) {
  const int y_stride = sheet.rim_y ? sheet.pitch : 0;
  Lane largest = lane_splat(0);
  for (int n = y_stride & -LANES; n < (layout->cells[1] + sheet.rim_y) * sheet.pitch + y_stride;
       n += LANES) {
    const Lane value =
        stencil_measure(measure, planes[1] + n, y_stride, planes[0] + n, planes[2] + n);
    largest = lane_max(lane_keep(lane_load(wanted + n) > 0.0, value), largest);
  }
  return largest;
}

/* Stops at the first plane that settles the vote. */
NOINLINE static int vote_by_notes(Team team, const SurveyArgs *args, BlockRef block, int c) {
  const Layout *layout = &args->pass.layout;
  const Sheet sheet = sheet_for(layout);
  const FlowCriterion *criterion = &args->task.criteria.items[c];
  const Beside *beside = &args->task.beside[block.slot];
  Sources sources = {.reader = {args, block.data + args->pass.offset, args->constants.has_floors},
                     .criterion = criterion};
  const int *cells = layout->cells;
  for (int z = -1, n = 0; z < 2; z++)
    for (int y = -1; y < 2; y++)
      for (int x = -1; x < 2; x++, n++) {
        const int i = x * cells[0], j = y * cells[1], k = z * cells[2];
        if (beside->beyond[n] != block.data || n == 13)
          sources.notes[n] =
              beside->beyond[n] + layout_offset(layout, i, j, k) + note_offset(args, c, -i, -j, -k);
      }

  const double *wanted = team.shared;
  double *ring[3];
  for (ptrdiff_t n = 0; n < 3; n++) ring[n] = team.shared + (n + 1) * sheet.doubles;
  const int reach = sheet.rim_z / 2;
  const bool may_refine = block.level < criterion->max_level;
  double largest = 0;
  for (int k = -sheet.rim_z; k < cells[2] + sheet.rim_z; k++) {
    double *newest = ring[0];
    ring[0] = ring[1], ring[1] = ring[2], ring[2] = newest;
    gather_sheet(&sources, sheet, newest, k);
    if (k < 0) continue;
    const double *const planes[3] = {ring[2 - 2 * reach], ring[2 - reach], newest};
    const double found =
        lane_largest(criterion->measure == MEASURE_GRADIENT
                         ? largest_in_sheet(MEASURE_GRADIENT, layout, sheet, planes, wanted)
                         : largest_in_sheet(criterion->measure, layout, sheet, planes, wanted));
    if (found > largest) largest = found;
    if (largest > criterion->refine_above || (!may_refine && largest >= criterion->derefine_below))
      break;
  }
  return vote_for(criterion, largest, block.level);
}

KERNEL(vote_blocks, SurveyArgs) {
  const Pass *pass = &args->pass;
  const int *cells = pass->layout.cells;
  const Sheet sheet = sheet_for(&pass->layout);
  const int first_row = sheet.rim_y / 2, end_row = cells[1] + sheet.rim_y + first_row;
  for (int n = 0; n < sheet.doubles && team.group == team.first; n++) {
    const int i = n % sheet.pitch, j = n / sheet.pitch;
    team.shared[n] = i > 0 && i < sheet.pitch - 1 && j >= first_row && j < end_row;
  }
  TEAM_HOOK(team, pass->prelude, *pass_member(pass, team.group));
  const BlockRef block = pass_block(pass, team.group);
  int *vote = &args->task.findings[block.local].vote;
  for (int c = 0; c < args->task.criteria.count; c++) {
    const int own = vote_by_notes(team, args, block, c);
    if (own > *vote) *vote = own;
  }
}

static void launch_survey_part(Pass pass, const void *constants, const SurveyTask *task) {
  SurveyArgs args = {pass, *(const Constants *)constants, *task};
  const size_t scratch = 4 * (size_t)sheet_for(&pass.layout).doubles;
  if (task->part == SURVEY_WHOLE)
    launch_survey(pass, constants, task);
  else if (task->part == SURVEY_NOTE)
    pass_run(&args.pass, note_blocks, launch_shape(1, 1, 0));
  else
    pass_run(&args.pass, vote_blocks, launch_shape(1, 1, scratch));
}

#endif
