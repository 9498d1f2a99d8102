#include "step/timeline.h"

#include <float.h>
#include <math.h>

#define BLOCK "parthenon/time"
#define HUGE_TEXT "1.7976931348623157e308"
#define TINY_TEXT "2.2250738585072014e-308"

const Key timeline_keys[] = {
    {BLOCK, "tlim", KEY_REAL, "inf", "(-inf, inf]", "The time to stop at."},
    {BLOCK, "nlim", KEY_INT, "-1", NULL, "The cycle to stop at; negative for none."},
    {BLOCK, "start_time", KEY_REAL, "0", NULL, "The time to start at."},
    {BLOCK, "ncycle", KEY_INT, "0", "[0, 2147483647]", "The cycle to start at."},
    {BLOCK, "ncycle_out", KEY_INT, "1", "[0, inf)", "Cycles between log lines; 0 for none."},
    {BLOCK, "ncycle_out_mesh", KEY_INT, "0", "[-2147483647, 2147483647]",
     "Cycles between mesh reports; if negative, also after each change."},
    {BLOCK, "perf_cycle_offset", KEY_INT, "0", "[0, inf)",
     "The cycle at which the closing rate starts to count."},
    {BLOCK, "dt", KEY_REAL, HUGE_TEXT, "(0, inf]", "The step taken to precede the first."},
    {BLOCK, "dt_factor", KEY_REAL, "2", "(0, inf]", "The most that a step may exceed the last by."},
    {BLOCK, "dt_init", KEY_REAL, HUGE_TEXT, "(0, inf]", "The longest first step."},
    {BLOCK, "dt_init_force", KEY_BOOL, "false", NULL,
     "Whether the first step is `dt_init` itself."},
    {BLOCK, "dt_force", KEY_REAL, "-1", NULL, "If positive, the length of every step."},
    {BLOCK, "dt_user", KEY_REAL, HUGE_TEXT, "(0, inf]", "The longest step."},
    {BLOCK, "dt_ceil", KEY_REAL, HUGE_TEXT, "(0, inf]", "The same as `dt_user`."},
    {BLOCK, "dt_floor", KEY_REAL, TINY_TEXT, NULL, "Shorter steps are raised to this."},
    {BLOCK, "dt_min", KEY_REAL, TINY_TEXT, NULL, "A run fails if its steps stay this short."},
    {BLOCK, "dt_min_cycle_limit", KEY_INT, "10", NULL, "For how many cycles in a row."},
    {BLOCK, "dt_max", KEY_REAL, HUGE_TEXT, "(0, inf]", "A run fails if its steps stay this long."},
    {BLOCK, "dt_max_cycle_limit", KEY_INT, "1", NULL, "For how many cycles in a row."},
    {BLOCK, "output_before_amr", KEY_REFUSED, NULL, "false", "Outputs ahead of a cycle's rebuild."},
    {BLOCK, "recv_bdry_buf_timeout_sec", KEY_IGNORED, NULL, NULL, "See `stoa/comm/timeout`."},
    {0}};

static StepBound read_bound(Deck *deck, const char *dt_key, const char *cycles_key) {
  const double dt = deck_real(deck, BLOCK, dt_key);
  return (StepBound){.dt = dt, .cycles = deck_int(deck, BLOCK, cycles_key)};
}

Timeline timeline_read(Deck *deck, double time_scale) {
  Timeline timeline = {.time_limit = deck_real(deck, BLOCK, "tlim") * time_scale};
  timeline.cycle_limit = deck_int(deck, BLOCK, "nlim");
  timeline.now.time = deck_real(deck, BLOCK, "start_time");
  timeline.now.cycle = deck_int(deck, BLOCK, "ncycle");
  timeline.now.dt = deck_real(deck, BLOCK, "dt");
  timeline.log_every = deck_int(deck, BLOCK, "ncycle_out");
  timeline.mesh_every = deck_int(deck, BLOCK, "ncycle_out_mesh");
  timeline.perf_cycle_offset = deck_int(deck, BLOCK, "perf_cycle_offset");
  timeline.growth = deck_real(deck, BLOCK, "dt_factor");
  timeline.first_dt = deck_real(deck, BLOCK, "dt_init");
  timeline.force_first_dt = deck_bool(deck, BLOCK, "dt_init_force");
  timeline.forced_dt = deck_real(deck, BLOCK, "dt_force");
  timeline.ceiling = deck_real(deck, BLOCK, "dt_user");
  timeline.ceiling = fmin(timeline.ceiling, deck_real(deck, BLOCK, "dt_ceil"));
  timeline.floor = deck_real(deck, BLOCK, "dt_floor");
  timeline.least = read_bound(deck, "dt_min", "dt_min_cycle_limit");
  timeline.most = read_bound(deck, "dt_max", "dt_max_cycle_limit");
  return timeline;
}

bool timeline_continues(const Timeline *timeline) {
  return timeline->now.time < timeline->time_limit &&
         (timeline->cycle_limit < 0 || timeline->now.cycle < timeline->cycle_limit);
}

static double unclipped_dt(const Timeline *timeline, double dt, double allowed) {
  const bool first = timeline->now.cycle == 0;
  if (timeline->forced_dt > 0) return timeline->forced_dt;
  if (first && timeline->force_first_dt) return timeline->first_dt;
  if (first) dt = fmin(dt, timeline->first_dt);
  return fmax(timeline->floor, fmin(fmin(dt, allowed), timeline->ceiling));
}

static bool gives_way(StepBound *bound, bool crossed) {
  bound->crossed = crossed ? bound->crossed + 1 : 0;
  return crossed && bound->crossed >= bound->cycles;
}

static void set_dt(Timeline *timeline, double dt) {
  const double remaining = timeline->time_limit - timeline->now.time;
  timeline->unclipped_dt = dt;
  timeline->now.dt = remaining > 0 && remaining < dt ? remaining : dt;
}

void timeline_resume(Timeline *timeline, double allowed) {
  set_dt(timeline, unclipped_dt(timeline, timeline->unclipped_dt, allowed));
}

Status timeline_choose_dt(Timeline *timeline, double allowed, Error *error) {
  const Moment *now = &timeline->now;
  const double grown = now->dt < 0.1 * DBL_MAX ? now->dt * timeline->growth : now->dt;
  const double dt = unclipped_dt(timeline, grown, allowed);
  const bool too_short = gives_way(&timeline->least, dt <= timeline->least.dt);
  if (too_short || gives_way(&timeline->most, dt >= timeline->most.dt)) {
    const StepBound *bound = too_short ? &timeline->least : &timeline->most;
    return error_set(error, STATUS_FAILED,
                     "cycle %lld: dt = %g has been at or past " BLOCK "/%s = %g for %lld cycle(s)",
                     (long long)now->cycle, dt, too_short ? "dt_min" : "dt_max", bound->dt,
                     (long long)bound->crossed);
  }
  set_dt(timeline, dt);
  return STATUS_OK;
}
