/* The stage for CPUs: see specialise.h. A tile of a block marches along z through planes of scratch
 * that stay in cache. Each step of the scheme is a short vector loop over a plane. The core goes
 * through all of them, and then each carried variable does.
 *
 * Loops run whole vectors past the end of a row, into ghosts that may be stale and scratch that
 * nothing reads; only the final store is cut to length. */
#ifndef STOA_PHYSICS_MARCH_CPU_H
#define STOA_PHYSICS_MARCH_CPU_H

#include "physics/reconstruct.h"

#define NOINLINE __attribute__((noinline))

enum {
  PLANE = 808,       /* doubles per variable; a constant, so that one pointer addresses them all */
  MARGIN = 16,       /* of those, the part kept for alignment and overruns */
  LINE = 8,          /* doubles in a cache line */
  WIDEST = 64,       /* tile, in 2D and 3D */
  TERMS = -2 * PLANE /* a plane of primitives keeps its cells' terms ahead of it */
};

/* Block memory that a later step of the march will need. */
typedef struct {
  const double *in, *out;
} Ahead;

/* Scratch pointers are to the tile's first interior cell. */
typedef struct {
  const StageArgs *args;
  BlockRef block, next_block;
  double *const *saved;
  Ahead ahead; /* in variable 0 */
  int ahead_doubles[2];
  Ahead *cursors; /* how far the variables in hand have been fetched */
  int at[3], size[3];
  int pitch, radius, ring_planes;
  bool shares_terms;
  double *primitives[STENCIL]; /* a ring of planes */
  double *lower, *upper;       /* the states at the faces of each cell */
  double *waves;
  double *fluxes[2], *carried[2];   /* across x and y, each on the lower face of its cell */
  double *z_upper[2], *z_fluxes[2]; /* of every variable, for even and odd planes */
} Tile;

/* A rectangle of scratch. */
typedef struct {
  int first, columns, rows, pitch;
} Span;

/* The states on the two sides of the faces in a span. */
typedef struct {
  const double *left, *right;
} Sides;

// NOLINTBEGIN(bugprone-macro-parentheses): `n` is a declared name
#define SPAN_FOR(n, span)                                                                          \
  for (int row = 0; row < (span).rows; row++)                                                      \
    for (int n = (span).first + row * (span).pitch, end = n + (span).columns; n < end; n += LANES)
// NOLINTEND(bugprone-macro-parentheses)

static ptrdiff_t planes(int count) { return (ptrdiff_t)count * PLANE; }

KERNEL_FN void convert_span(const Tile *tile, const double *from, double *to, Span span,
                            bool floors, bool with_terms) {
  const Constants constants = tile->args->constants;
  const Layout layout = tile->args->pass.layout;
  const ptrdiff_t var_stride = layout.var_stride, extra_pitch = layout.stride[1] - span.pitch;
  SPAN_FOR (n, span) {
    const double *u = from + n + row * extra_pitch;
    const Cell cell = package_cell(&constants, core_load(u, var_stride), floors);
    lanes_store(to + n, PLANE, cell.primitive.q, CORE_VARS);
    if (with_terms) lanes_store(to + n + TERMS, PLANE, cell.terms, 2);
    for (int v = CORE_VARS; v < layout.nvar; v++)
      lane_store(to + n + planes(v), lane_load(u + v * var_stride) * cell.scale);
  }
}

/* Converts plane k to primitives, as far out as the stencil reads. */
NOINLINE static void convert_plane(const Tile *tile, int k, double *to) {
  const Layout *layout = &tile->args->pass.layout;
  const bool interior = k >= 0 && k < tile->size[2];
  const int rim_x = interior * tile->radius, rim_y = layout->ndim > 1 ? rim_x : 0;
  const double *from = tile->block.data + tile->args->pass.offset +
                       layout_offset(layout, tile->at[0] - rim_x, tile->at[1] - rim_y, k);
  to -= rim_x + rim_y * tile->pitch;
  Span span = {0, tile->size[0] + 2 * rim_x, tile->size[1] + 2 * rim_y, tile->pitch};
  if (interior && layout->stride[1] == tile->pitch)
    span = (Span){0, span.columns + (span.rows - 1) * span.pitch, 1, span.pitch};
  if (tile->args->constants.has_floors)
    convert_span(tile, from, to, span, true, tile->shares_terms);
  else if (tile->shares_terms)
    convert_span(tile, from, to, span, false, true);
  else
    convert_span(tile, from, to, span, false, false);
}

static Span interior_span(const Tile *tile) {
  return (Span){0, tile->size[0], tile->size[1], tile->pitch};
}

KERNEL_FN LaneMask invalid_at(const double *w, int n, int end) {
  return package_is_invalid(core_load(w + n, PLANE)) & lane_first(end - n);
}

NOINLINE static void check_plane(const Tile *tile, const double *w, int k) {
  const Span span = interior_span(tile);
  LaneMask bad = lane_first(0);
  SPAN_FOR (n, span) bad |= invalid_at(w, n, end);
  if (!lane_any(bad)) return;
  SPAN_FOR (n, span) {
    fault_record(tile->args->stage.faults, invalid_at(w, n, end), tile->block.local,
                 &tile->args->pass.layout, tile->at[0] + n - row * span.pitch, tile->at[1] + row,
                 k);
  }
}

/* Loops that are bound by arithmetic fetch memory while they run, each for one variable. */
KERNEL_FN Ahead ahead_in(const Tile *tile, int variable) {
  const ptrdiff_t offset = (ptrdiff_t)variable * tile->args->pass.layout.var_stride;
  return (Ahead){tile->ahead.in + offset, tile->ahead.out + offset};
}

KERNEL_FN void fetch(Ahead *ahead) {
  __builtin_prefetch(ahead->in, 0, 2);
  __builtin_prefetch(ahead->out, 0, 2);
  ahead->in += LINE;
  ahead->out += LINE;
}

/* One variable's planes around the cells of a span, and where their faces go. */
typedef struct {
  const double *w[STENCIL];
  double *lower, *upper;
} Stencil;

KERNEL_FN void reconstruct_variable(const Tile *tile, Reconstruction kind, int v, Stencil stencil,
                                    Span span, int d) {
  const double width = tile->args->pass.root_width[d] / level_scale(tile->block.level);
  const bool positive = v < CORE_VARS && POSITIVE_VARS >> v & 1;
  /* The three directions share the fetching of a plane. */
  Ahead *kept = &tile->cursors[v < CORE_VARS ? v : 0], ahead = *kept;
  const Ahead first = ahead_in(tile, v);
  const double *in_end = first.in + tile->ahead_doubles[0],
               *out_end = first.out + tile->ahead_doubles[1];
  if (d == 2 || tile->args->pass.layout.ndim < 3) ahead = first;
  /* The two halves of the span go together, as one long chain of operations leaves the processor
   * idle. They may overlap. */
  const int vectors = ceil_div(span.columns, LANES);
  const int apart = span.rows > 1 ? span.rows / 2 * span.pitch : vectors / 2 * LANES;
  if (span.rows == 1) span.columns -= apart;
  span.rows -= span.rows / 2;
  SPAN_FOR (n, span) {
    Faces faces[2];
    UNROLL
    for (int half = 0; half < 2; half++) {
      if (ahead.in < in_end) __builtin_prefetch(ahead.in, 0, 2);
      if (ahead.out < out_end) __builtin_prefetch(ahead.out, 0, 2);
      ahead = (Ahead){ahead.in + LINE, ahead.out + LINE};
    }
    UNROLL
    for (int half = 0; half < 2; half++) {
      Lane q[STENCIL];
      UNROLL
      for (int i = 0; i < STENCIL; i++) q[i] = lane_load(stencil.w[i] + (n + half * apart));
      faces[half] = reconstruct(kind, q, width, positive);
    }
    UNROLL
    for (int half = 0; half < 2; half++) {
      lane_store(stencil.lower + (n + half * apart), faces[half].lower);
      lane_store(stencil.upper + (n + half * apart), faces[half].upper);
    }
  }
  *kept = ahead;
}

static void reconstruct_core_plm(Stencil stencil, Span span) {
  SPAN_FOR (n, span) {
    Core cells[STENCIL];
    UNROLL
    for (int i = 0; i < STENCIL; i++) cells[i] = core_load(stencil.w[i] + n, PLANE);
    const CoreFaces faces = reconstruct_core(RECONSTRUCT_PLM, cells, 0);
    lanes_store(stencil.lower + n, PLANE, faces.lower.q, CORE_VARS);
    lanes_store(stencil.upper + n, PLANE, faces.upper.q, CORE_VARS);
  }
}

#define BIT_OF(name, solver, reconstruction) | 1 << (reconstruction)
enum { RECONSTRUCTIONS = 0 PACKAGE_SCHEMES(BIT_OF) };

#define RECONSTRUCT_WITH(its_kind)                                                                 \
  if (RECONSTRUCTIONS >> (its_kind)&1 && kind == (its_kind))                                       \
  reconstruct_variable(tile, its_kind, v, stencil, span, d)

/* Variable 0 stands for the core, here and below. */
NOINLINE static void reconstruct_span(const Tile *tile, int first, Stencil stencil, Span span,
                                      int d) {
  const Reconstruction kind = tile->args->stage.scheme.reconstruction;
  (void)kind; /* unread in a package that has only dc */
  if (RECONSTRUCTIONS >> RECONSTRUCT_PLM & 1 && kind == RECONSTRUCT_PLM && first == 0) {
    reconstruct_core_plm(stencil, span);
    return;
  }
  for (int v = first; v < (first ? first + 1 : CORE_VARS); v++) {
    RECONSTRUCT_WITH(RECONSTRUCT_PLM);
    RECONSTRUCT_WITH(RECONSTRUCT_LIMO3);
    RECONSTRUCT_WITH(RECONSTRUCT_WENO3);
    RECONSTRUCT_WITH(RECONSTRUCT_CENTRAL);
    RECONSTRUCT_WITH(RECONSTRUCT_PPM);
    RECONSTRUCT_WITH(RECONSTRUCT_WENOZ);
    RECONSTRUCT_WITH(RECONSTRUCT_WENO5);
    for (int i = 0; i < STENCIL; i++) stencil.w[i] += PLANE;
    stencil.lower += PLANE;
    stencil.upper += PLANE;
  }
}

KERNEL_FN void solve_span(const Tile *tile, Sides sides, double *fluxes, Span span, int solver,
                          bool with_terms, int d) {
  const Constants constants = tile->args->constants;
  double *waves = tile->waves;
  Ahead ahead = ahead_in(tile, d);
  SPAN_FOR (n, span) {
    fetch(&ahead);
    const Core l = core_load(sides.left + n, PLANE), r = core_load(sides.right + n, PLANE);
    Lane terms[4];
    if (with_terms) lanes_load(terms, 2, sides.left + n + TERMS, PLANE);
    if (with_terms) lanes_load(terms + 2, 2, sides.right + n + TERMS, PLANE);
    const Fan fan =
        package_waves(&constants, solver, l, r, VECTOR_X + d, with_terms ? terms : NULL);
    lane_store(waves + n, fan.left);
    lane_store(waves + n + PLANE, fan.right);
  }
  ahead = ahead_in(tile, 3 + d);
  SPAN_FOR (n, span) {
    if (3 + d < CORE_VARS) fetch(&ahead);
    const Core l = core_load(sides.left + n, PLANE), r = core_load(sides.right + n, PLANE);
    const Fan fan = {lane_load(waves + n), lane_load(waves + n + PLANE)};
    const Flux flux = package_flux(&constants, solver, l, r, VECTOR_X + d, fan);
    lanes_store(fluxes + n, PLANE, flux.q, FLUX_TERMS);
  }
}

KERNEL_FN void solve_along(const Tile *tile, Sides sides, double *fluxes, Span span, int solver,
                           bool with_terms, int d) {
  switch (d) {
  case 0: solve_span(tile, sides, fluxes, span, solver, with_terms, 0); break;
  case 1: solve_span(tile, sides, fluxes, span, solver, with_terms, 1); break;
  default: solve_span(tile, sides, fluxes, span, solver, with_terms, 2); break;
  }
}

#define SOLVE_WITH(solver)                                                                         \
  case solver:                                                                                     \
    if (package_shares_terms(solver) && tile->shares_terms)                                        \
      solve_along(tile, sides, fluxes, span, solver, true, d);                                     \
    else                                                                                           \
      solve_along(tile, sides, fluxes, span, solver, false, d);                                    \
    break;

NOINLINE static void solve(const Tile *tile, Sides sides, double *fluxes, Span span, int d) {
  switch (tile->args->stage.scheme.solver) {
    PACKAGE_SOLVERS(SOLVE_WITH)
  default: break;
  }
}

/* Unless reconstruction has, each direction fetches ahead for a third of the variables. */
static void carry(const Tile *tile, int v, Sides sides, const double *core, double *fluxes,
                  Span span, int d) {
  Ahead ahead = ahead_in(tile, v);
  const bool fetching = tile->radius == 1 && v % 3 == d;
  SPAN_FOR (n, span) {
    if (fetching) fetch(&ahead);
    lane_store(fluxes + n, package_carry(flux_load(core + n, PLANE), lane_load(sides.left + n),
                                         lane_load(sides.right + n)));
  }
}

/* Saves the fluxes that the tile has on the block's faces normal to `d`, where they are wanted. */
static void save_face(const Tile *tile, int first, int d, int side, const double *fluxes, int k) {
  const Layout *layout = &tile->args->pass.layout;
  const int columns = layout->cells[face_first_axis(d)], cells = layout_face_cells(layout, d);
  const int along = d == 0 ? 1 : 0, step = d == 0 ? tile->pitch : 1;
  const int first_row = d == 2 ? tile->at[1] : k, rows = d == 2 ? tile->size[1] : 1;
  double *face = tile->saved[2 * d + side] + tile->at[along];
  for (int v = 0; v < (first ? 1 : CORE_VARS); v++)
    for (ptrdiff_t row = 0; row < rows; row++) {
      double *to = face + (ptrdiff_t)(first + v) * cells + (first_row + row) * columns;
      const double *from = fluxes + planes(v) + row * tile->pitch;
      for (ptrdiff_t i = 0; i < tile->size[along]; i++) to[i] = from[i * step];
    }
}

static double *ring(const Tile *tile, int v, int k) {
  return tile->primitives[(k + tile->ring_planes) % tile->ring_planes] + planes(v);
}

static double *plane_fluxes(const Tile *tile, int v, int d) {
  return v ? tile->carried[d] : tile->fluxes[d];
}

static double *z_fluxes(const Tile *tile, int v, int k) {
  return tile->z_fluxes[k & 1] + planes(v ? v + FLUX_TERMS - CORE_VARS : 0);
}

/* The fluxes across x or y in plane k. */
static void sweep_plane(const Tile *tile, int v, int d, int k) {
  const double *w = ring(tile, v, k);
  double *fluxes = plane_fluxes(tile, v, d);
  const int step = d == 0 ? 1 : tile->pitch;
  const int columns = tile->size[0], rows = tile->size[1];
  /* Along x, the rows and the ghosts between them make one long row. */
  const int flat = columns + (rows - 1) * tile->pitch;
  const Span faces = d == 0 ? (Span){0, flat + 1, 1, 0} : (Span){0, columns, rows + 1, step};
  const Span cells = d == 0 ? (Span){-1, flat + 2, 1, 0} : (Span){-step, columns, rows + 2, step};
  Sides sides = {w - step, w};
  if (tile->radius > 1) {
    const Stencil stencil = {
        {w - step - step, w - step, w, w + step, w + step + step}, tile->lower, tile->upper};
    reconstruct_span(tile, v, stencil, cells, d);
    sides = (Sides){tile->upper - step, tile->lower};
  }
  if (v)
    carry(tile, v, sides, tile->fluxes[d], fluxes, faces, d);
  else
    solve(tile, sides, fluxes, faces, d);

  if (tile->saved[d + d] && tile->at[d] == 0) save_face(tile, v, d, 0, fluxes, k);
  if (tile->saved[d + d + 1] && tile->at[d] + tile->size[d] == tile->args->pass.layout.cells[d])
    save_face(tile, v, d, 1, fluxes + (ptrdiff_t)tile->size[d] * step, k);
}

/* The face states of plane k, and the fluxes between it and the plane below. */
static void sweep_between(const Tile *tile, int v, int k) {
  const Span span = interior_span(tile);
  Sides sides = {ring(tile, v, k - 1), ring(tile, v, k)};
  if (tile->radius > 1) {
    Stencil stencil = {.lower = tile->lower, .upper = tile->z_upper[k & 1] + planes(v)};
    for (int n = 0; n < STENCIL; n++) stencil.w[n] = ring(tile, v, k + n - MIDDLE);
    reconstruct_span(tile, v, stencil, span, 2);
    sides = (Sides){tile->z_upper[(k - 1) & 1] + planes(v), tile->lower};
  }
  if (k < 0) return;
  if (v)
    carry(tile, v, sides, z_fluxes(tile, 0, k), z_fluxes(tile, v, k), span, 2);
  else
    solve(tile, sides, z_fluxes(tile, 0, k), span, 2);
  const int side = k > 0;
  if (k == side * tile->size[2] && tile->saved[4 + side])
    save_face(tile, v, 2, side, z_fluxes(tile, v, k), 0);
}

/* Updates `count` variables together, from `first` on. */
KERNEL_FN void update_span(const Tile *tile, int k, int first, int count, int ndim, bool blended) {
  const Stage *stage = &tile->args->stage;
  const Layout *layout = &tile->args->pass.layout;
  const Span span = interior_span(tile);
  const double scale = level_scale(tile->block.level), in_weight = stage->in_weight;
  const double cx = scale * stage->dt_over_dx[0], cy = scale * stage->dt_over_dx[1],
               cz = scale * stage->dt_over_dx[2];
  const ptrdiff_t extra_pitch = layout->stride[1] - span.pitch, var_stride = layout->var_stride;
  double *cells =
      tile->block.data + first * var_stride + layout_offset(layout, tile->at[0], tile->at[1], k);
  const double *fx = plane_fluxes(tile, first, 0), *fy = plane_fluxes(tile, first, 1);
  const double *below = z_fluxes(tile, first, k), *above = z_fluxes(tile, first, k + 1);
  const double *base = cells + stage->base, *in = cells + tile->args->pass.offset;
  double *out = cells + stage->out;
  SPAN_FOR (n, span) {
    Lane updated[CORE_VARS];
    UNROLL
    for (int v = 0; v < count; v++) {
      const ptrdiff_t face = n + planes(v), cell = n + row * extra_pitch + v * var_stride;
      Lane change = cx * (lane_load(fx + face) - lane_load(fx + face + 1));
      if (ndim > 1) change += cy * (lane_load(fy + face) - lane_load(fy + face + span.pitch));
      if (ndim > 2) change += cz * (lane_load(below + face) - lane_load(above + face));
      const Lane start = lane_load(base + cell);
      updated[v] = change + (blended ? stage_blend(start, lane_load(in + cell), in_weight) : start);
    }
    UNROLL
    for (int v = 0; v < count; v++)
      lane_store_first(out + n + row * extra_pitch + v * var_stride, updated[v], end - n);
  }
}

KERNEL_FN void update_group(const Tile *tile, int k, int first, int count) {
  const int ndim = tile->args->pass.layout.ndim;
  const bool blended = tile->args->stage.in_weight != 0;
  if (ndim < 3)
    update_span(tile, k, first, count, ndim, blended);
  else if (blended)
    update_span(tile, k, first, count, 3, true);
  else
    update_span(tile, k, first, count, 3, false);
}

NOINLINE static void advance_plane(const Tile *tile, int v, int k) {
  if (v == 0 && tile->args->stage.faults.stages_done > 0) check_plane(tile, ring(tile, 0, k), k);
  for (int d = 0; d < int_min(tile->args->pass.layout.ndim, 2); d++) sweep_plane(tile, v, d, k);
  if (v)
    update_group(tile, k, v, 1);
  else
    update_group(tile, k, 0, CORE_VARS);
}

/* Where plane k starts, among those that reach `rim` cells out. The next block's follow them. */
static const double *plane_start(const Tile *tile, int k, int rim) {
  const bool own = k < tile->size[2] + rim;
  return (own ? tile->block : tile->next_block).data +
         layout_offset(&tile->args->pass.layout, tile->at[0] - rim, tile->at[1] - rim,
                       own ? k : k - tile->size[2] - 2 * rim);
}

static void march(Tile *tile) {
  const StageArgs *args = tile->args;
  const int nvar = args->pass.layout.nvar, lead = tile->radius - 1;
  tile->ahead = (Ahead){tile->block.data, tile->block.data};
  if (args->pass.layout.ndim < 3) {
    convert_plane(tile, 0, ring(tile, 0, 0));
    for (int v = 0; v < nvar; v += v ? 1 : CORE_VARS) advance_plane(tile, v, 0);
    return;
  }
  const int row = args->pass.layout.stride[1];
  tile->ahead_doubles[0] = (tile->size[1] + 2 * tile->radius) * row;
  tile->ahead_doubles[1] = tile->size[1] * row;
  /* Plane k is the newest whose face states can be found. */
  for (int k = -1 - 2 * lead; k <= tile->size[2]; k++) {
    convert_plane(tile, k + lead, ring(tile, 0, k + lead));
    tile->ahead = (Ahead){plane_start(tile, k + lead + 2, tile->radius) + args->pass.offset,
                          plane_start(tile, k, 0) + args->stage.out};
    for (int v = 0; k >= -1 && v < nvar; v += v ? 1 : CORE_VARS) {
      sweep_between(tile, v, k);
      if (k >= 1) advance_plane(tile, v, k - 1);
    }
  }
}

static double *take_planes(double **next, int count) {
  *next += planes(count);
  return *next - planes(count);
}

static void lay_out_scratch(Tile *tile, double *next) {
  const int nvar = tile->args->pass.layout.nvar;
  for (int i = 0; i < tile->ring_planes; i++)
    tile->primitives[i] = take_planes(&next, nvar + 2) - TERMS;
  for (int i = 0; i < 2; i++) {
    tile->z_upper[i] = take_planes(&next, nvar);
    tile->z_fluxes[i] = take_planes(&next, nvar + FLUX_TERMS - CORE_VARS);
    tile->fluxes[i] = take_planes(&next, FLUX_TERMS);
    tile->carried[i] = take_planes(&next, 1);
  }
  tile->lower = take_planes(&next, CORE_VARS);
  tile->upper = take_planes(&next, CORE_VARS);
  tile->waves = take_planes(&next, 2);
}

KERNEL(run_stage, StageArgs) {
  const Pass *pass = &args->pass;
  const Scheme scheme = args->stage.scheme;
  const int *cells = pass->layout.cells, radius = stencil_radius(scheme.reconstruction);
  const int rim = radius > 2 ? 4 : 2, rim_y = pass->layout.ndim > 1 ? rim : 0;
  const int columns = even_share(cells[0], rim_y ? WIDEST : PLANE - MARGIN - 2 * rim);
  Ahead cursors[CORE_VARS] = {0};
  Tile tile = {.args = args,
               .cursors = cursors,
               .block = pass_block(pass, team.group),
               .next_block = pass_block(pass, int_min(team.group + 1, pass->batch.count - 1)),
               .pitch = columns + 2 * rim,
               .radius = radius,
               .ring_planes = GREATER(3, 2 * radius - 1),
               .shares_terms = radius == 1 && package_shares_terms(scheme.solver)};
  tile.saved = args->stage.saved[tile.block.slot].faces;
  const int rows = even_share(cells[1], (PLANE - MARGIN) / tile.pitch - 2 * rim_y);
  lay_out_scratch(&tile, team.shared + (ptrdiff_t)ceil_div(rim + rim_y * tile.pitch, LINE) * LINE);
  tile.size[2] = cells[2];
  for (tile.at[1] = 0; tile.at[1] < cells[1]; tile.at[1] += rows)
    for (tile.at[0] = 0; tile.at[0] < cells[0]; tile.at[0] += columns) {
      tile.size[0] = int_min(columns, cells[0] - tile.at[0]);
      tile.size[1] = int_min(rows, cells[1] - tile.at[1]);
      march(&tile);
    }
}

static void launch_stage(Pass pass, const void *constants, const Stage *stage) {
  StageArgs args = {pass, *(const Constants *)constants, *stage};
  const int most_planes = (STENCIL + 4) * (pass.layout.nvar + 2) + 4 * FLUX_TERMS + 5;
  pass_run(&args.pass, run_stage, launch_shape(1, 1, (size_t)planes(most_planes)));
}

#endif
