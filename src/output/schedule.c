#include "output/schedule.h"

#include <math.h>

static const char *next_key(bool by_cycle) { return by_cycle ? "next_n" : "next_time"; }

static double position(const Schedule *schedule, Moment now) {
  return schedule->by_cycle ? (double)now.cycle : now.time;
}

Schedule schedule_read(Deck *deck, const char *block, Moment start, double time_limit) {
  const double dn = deck_real(deck, block, "dn");
  deck_default(deck, block, "dt", "%.17g", dn >= 0 ? -1 : time_limit > 0 ? time_limit : INFINITY);
  const double dt = deck_real(deck, block, "dt");
  if (dt >= 0 && dn >= 0)
    deck_reject(deck, block, "dn", "dt is on too; turn one of them off with -1");
  Schedule schedule = {.by_cycle = dn >= 0, .interval = dn >= 0 ? dn : dt};
  if (schedule.interval < 0) return schedule;
  if (deck_entry(deck, block, next_key(!schedule.by_cycle)).is_new)
    deck_reject(deck, block, next_key(!schedule.by_cycle), "this output goes by %s, so give %s",
                schedule.by_cycle ? "dn" : "dt", next_key(schedule.by_cycle));
  deck_default(deck, block, next_key(schedule.by_cycle), "%.17g", position(&schedule, start));
  schedule.next = deck_real(deck, block, next_key(schedule.by_cycle));
  schedule.file_number = deck_int(deck, block, "file_number");
  return schedule;
}

bool schedule_is_due(const Schedule *schedule, Moment now) {
  return now.cycle == 0 || position(schedule, now) >= schedule->next;
}

void schedule_advance(Schedule *schedule, Moment now) {
  schedule->file_number++;
  if (position(schedule, now) >= schedule->next) schedule->next += schedule->interval;
}

/* Moves `start` on by whole intervals, as far as it can go without passing `now`. */
static double catch_up(double start, double interval, double now) {
  if (!isfinite(start) || interval == 0) return now;
  return start < now ? now - fmod(now - start, interval) : start;
}

void schedule_start(Schedule *schedule, Deck *stored, const char *block, Moment now,
                    double time_limit) {
  const char *key = next_key(schedule->by_cycle);
  const double here = position(schedule, now), interval = schedule->interval;
  const bool kept =
      stored && deck_has(stored, block, key) && deck_real(stored, block, key) == schedule->next;
  const Schedule old =
      stored ? schedule_read(stored, block, now, time_limit) : (Schedule){.interval = -1};
  const bool was_on = old.interval >= 0 && old.by_cycle == schedule->by_cycle;
  if (was_on && kept && old.interval == interval) return;
  if (was_on && kept && old.file_number > 0) {
    schedule->next = catch_up(old.next - old.interval, interval, here) + interval;
  } else if (schedule->next < here) {
    const bool up_to_date = was_on && old.next > here;
    schedule->next = catch_up(schedule->next, interval, here) + (up_to_date ? interval : 0);
  }
}

void schedule_store(const Schedule *schedule, Deck *deck, const char *block) {
  deck_set(deck, block, next_key(schedule->by_cycle), "%.17g", schedule->next);
  deck_set(deck, block, "file_number", "%lld", (long long)schedule->file_number);
}

void schedule_import(Deck *deck, const LastOutput *last) {
  const char *block = last->block;
  /* As in Parthenon, the older keys win. */
  if (deck_has(deck, block, "next_time") || deck_has(deck, block, "next_n")) return;
  const bool by_cycle = deck_real(deck, block, "dn") >= 0;
  const char *key = by_cycle ? "dn" : "dt";
  const double interval = deck_has(deck, block, key) ? deck_real(deck, block, key) : 0;
  const double next = (by_cycle ? last->cycle : last->time) + fmax(interval, 0);
  deck_set(deck, block, next_key(by_cycle), "%.17g", next);
  deck_set(deck, block, "file_number", "%.17g", last->file_number);
}
