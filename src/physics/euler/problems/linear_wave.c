/* One eigenmode of the Euler equations on a uniform flow, by default oblique to all three axes. */
#include "physics/euler/problems/problem.h"

#include <math.h>

#define BLOCK "problem/linear_wave"

static const double automatic_angle = -999.9;
static const double round_off = 1e-12;

typedef struct {
  double sin, cos;
  bool vertical;
} Angle;

/* `background` and `mode` are in the wave's frame, whose x axis is the wave vector. */
typedef struct {
  Angle azimuth, elevation;
  double wavenumber, amplitude;
  Conserved background, mode;
} Wave;

static Conserved displaced(const Wave *wave, double displacement) {
  Conserved gas = wave->background;
  for (int v = 0; v < GAS_VARS; v++) gas.q[v] += displacement * wave->mode.q[v];
  return gas;
}

static Conserved wave_at(const Problem *problem, const Point *point) {
  const double *x = point->x;
  const Wave *wave = problem->parameters;
  const Angle a2 = wave->elevation;
  const Angle a3 = wave->azimuth;
  const double along = a2.cos * (x[0] * a3.cos + x[1] * a3.sin) + x[2] * a2.sin;
  const Conserved gas = displaced(wave, wave->amplitude * sin(wave->wavenumber * along));
  const double *m = gas.q + VECTOR_X;
  return (Conserved){{gas.q[DENSITY],
                      m[0] * a2.cos * a3.cos - m[1] * a3.sin - m[2] * a2.sin * a3.cos,
                      m[0] * a2.cos * a3.sin + m[1] * a3.cos - m[2] * a2.sin * a3.sin,
                      m[0] * a2.sin + m[2] * a2.cos, gas.q[ENERGY]}};
}

static Angle read_angle(Deck *deck, const char *name, const char *vertical, double automatic) {
  const double given = deck_real(deck, BLOCK, name);
  if (deck_bool(deck, BLOCK, vertical)) return (Angle){.sin = 1, .cos = 0, .vertical = true};
  const double angle = given == automatic_angle ? automatic : given;
  return (Angle){.sin = sin(angle), .cos = cos(angle)};
}

/* Sets the angles and returns the wavelength. */
static double read_direction(Deck *deck, const Domain *domain, Wave *wave) {
  double size[3];
  for (int d = 0; d < 3; d++) size[d] = domain->max[d] - domain->min[d];
  const Angle a3 = read_angle(deck, "ang_3", "ang_3_vert", atan(size[0] / size[1]));
  const Angle a2 = read_angle(deck, "ang_2", "ang_2_vert",
                              atan(0.5 * (size[0] * a3.cos + size[1] * a3.sin) / size[2]));
  wave->azimuth = a3;
  wave->elevation = a2;

  /* The domain's edges, projected on the wave vector. */
  const double span[3] = {size[0] * a2.cos * a3.cos, size[1] * a2.cos * a3.sin, size[2] * a2.sin};
  int edge = 0;
  if (a3.vertical || (domain->ndim > 1 && a3.sin != 0 && span[1] < span[edge])) edge = 1;
  if (a2.vertical || (!a3.vertical && domain->ndim > 2 && a2.sin != 0 && span[2] < span[edge]))
    edge = 2;
  if (fabs(span[edge]) > round_off * size[edge]) return span[edge];
  deck_reject(deck, BLOCK, fabs(a2.cos) > round_off && edge < 2 ? "ang_3" : "ang_2",
              "this angle makes the wavelength 0; for a wave along y or z, set ang_3_vert or "
              "ang_2_vert");
  return 1;
}

/* Sets the background and the mode, and returns the mode's speed. */
static double read_mode(Deck *deck, double gamma, Wave *wave) {
  const int64_t family = deck_int(deck, BLOCK, "wave_flag");
  const double u = deck_real(deck, BLOCK, "vflow");
  const double pressure = 1 / gamma; /* so that the sound speed is 1 */
  wave->background = gas_from_primitives(gamma, 1, (const double[3]){u, 0, 0}, pressure);
  const double enthalpy = wave->background.q[ENERGY] + pressure;
  const Conserved modes[] = {{{1, u - 1, 0, 0, enthalpy - u}},
                             {{0, 0, 1, 0, 0}},
                             {{0, 0, 0, 1, 0}},
                             {{1, u, 0, 0, 0.5 * u * u}},
                             {{1, u + 1, 0, 0, enthalpy + u}}};
  const double speeds[] = {u - 1, u, u, u, u + 1};
  wave->mode = modes[family];
  return speeds[family];
}

static bool is_physical(Conserved gas) {
  const double density = gas.q[DENSITY];
  return density > 0 && gas.q[ENERGY] > 0.5 * squared_length(gas.q + VECTOR_X) / density;
}

void linear_wave_read(Deck *deck, Problem *problem) {
  Wave *wave = NEW(Wave, 1);
  const double speed = read_mode(deck, problem->gamma, wave);
  const double wavelength = read_direction(deck, &problem->domain, wave);
  wave->wavenumber = 2 * M_PI / wavelength;
  wave->amplitude = deck_real(deck, BLOCK, "amp");
  if (!is_physical(wave->background))
    deck_reject(deck, BLOCK, "vflow", "so fast a flow loses its pressure to round-off");
  if (!is_physical(displaced(wave, wave->amplitude)) ||
      !is_physical(displaced(wave, -wave->amplitude)))
    deck_reject(deck, BLOCK, "amp", "so large a wave has negative density or pressure");

  if (deck_bool(deck, BLOCK, "test")) {
    if (fabs(speed) < round_off)
      deck_reject(
          deck, BLOCK, "test",
          "tlim cannot count periods of a wave whose speed is 0; change vflow or wave_flag");
    else if (wavelength < 0)
      deck_reject(deck, BLOCK, "test", "needs ang_2 and ang_3 between 0 and pi/2");
    else
      problem->time_scale = wavelength / fabs(speed);
  }
  if (deck_bool(deck, BLOCK, "compute_error"))
    problem->error_file =
        (ErrorFile){"linearwave-errors.dat",
                    "# Nx1  Nx2  Nx3  Ncycle  RMS-L1-Error  d_L1  M1_L1  M2_L1  M3_L1  E_L1   "
                    "Largest-Max/L1  d_max  M1_max  M2_max  M3_max  E_max \n",
                    GAS_VARS};
  problem->parameters = wave;
  problem->gas_at = wave_at;
}
