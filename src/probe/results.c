#include "probe/results.h"

#include "base/file.h"
#include "base/simulator.h"

double row_over_packed(const Results *rows, const Result *row) {
  if (row->study != STUDY_SIZES || !row->what.indexed) return 0;
  for (const Result *other = row; other-- > rows->items;)
    if (!other->what.indexed && other->what.pattern == row->what.pattern &&
        other->what.on_device == row->what.on_device && other->what.bytes == row->what.bytes)
      return row->steady.median / other->steady.median;
  return 0;
}

static void write_timing(Json *json, const char *name, const Timing *timing) {
  json_object(json, name);
  json_real(json, "median_us", 1e6 * timing->median);
  json_real(json, "p25_us", 1e6 * timing->lower_quartile);
  json_real(json, "p75_us", 1e6 * timing->upper_quartile);
  json_real(json, "min_us", 1e6 * timing->min);
  json_int(json, "samples", timing->count);
  json_end(json);
}

static void write_case(Json *json, const Result *row) {
  json_string(json, "pattern", case_pattern(row->what));
  json_string(json, "memory", memory_names[row->what.on_device]);
  json_string(json, "layout", layout_names[row->what.indexed]);
  json_int(json, "bytes", (int64_t)row->what.bytes);
  if (row->call) json_string(json, "call", row->call);
  if (row->study == STUDY_SOAK) return;
  json_int(json, "messages", row->messages);
  if (row->what.pattern == PATTERN_GETS) json_int(json, "fence_every", row->what.fence_every);
  if (row->study == STUDY_OUTSTANDING) json_bool(json, "reversed", row->what.reversed);
}

static void write_stopped(Json *json, const char *name, const Result *row, const char *cause) {
  json_object(json, name);
  json_string(json, "study", study_names[row->study]);
  write_case(json, row);
  if (cause) json_string(json, "cause", cause);
  json_end(json);
}

static void write_growth(Json *json, const Result *row) {
  json_string(json, "with", row->with);
  json_int(json, "turns", row->turns);
  json_int(json, "growth_bytes", row->growth);
  json_bool(json, "leaks", row->leaks);
}

static void write_times(Json *json, const Results *rows, const Result *row) {
  if (row->study == STUDY_LIVE) {
    json_int(json, "live_buffers", row->live);
  } else if (row->study != STUDY_OUTSTANDING) {
    json_string(json, "buffers", age(row->new_buffers));
    json_string(json, "requests", age(row->new_requests));
    write_timing(json, "making_requests", &row->requests);
    write_timing(json, "first", &row->first);
  }
  write_timing(json, "steady", &row->steady);
  if (row->study == STUDY_OUTSTANDING) return;
  json_real(json, "mb_per_s", row_bandwidth(row));
  if (row_over_packed(rows, row) > 0) json_real(json, "over_packed", row_over_packed(rows, row));
  if (row->slow_first) json_string(json, "slow_first", row->slow_first);
  if (row->cliff) {
    json_object(json, "cliff");
    json_real(json, "ratio", row_cliff_ratio(rows, row));
    json_int(json, "compared_with", (int64_t)row_place(&rows->items[row->compared]));
    json_end(json);
  }
}

static void write_row(Json *json, const Results *rows, const Result *row) {
  json_object(json, NULL);
  write_case(json, row);
  if (row->study == STUDY_SOAK)
    write_growth(json, row);
  else
    write_times(json, rows, row);
  json_end(json);
}

Status outcome_write_json(const Outcome *outcome, const Environment *environment,
                          const char *status, const char *path, Error *error) {
  static const char *const members[STUDIES] = {"sizes", "first_use", "live", "soak", "outstanding"};
  const Results *rows = &outcome->rows;
  WholeFile file;
  TRY(whole_file_open(&file, path, error));
  Json json = {.file = file.stream};
  json_object(&json, NULL);
  json_int(&json, "schema", 1);
  json_string(&json, "status", status);
  json_int(&json, "ranks", environment->bindings.count);
  json_bool(&json, "simulated", SIMULATED);
  json_string(&json, "backend", device_backend());
  environment_write(environment, &json);
  for (Study study = 0; study < STUDIES; study++) {
    json_array(&json, members[study]);
    for (size_t i = 0; i < rows->count; i++)
      if (rows->items[i].study == study) write_row(&json, rows, &rows->items[i]);
    json_end(&json);
  }
  json_int(&json, "requests_held", outcome->requests_held);
  if (outcome->running.what.bytes) write_stopped(&json, "running", &outcome->running, NULL);
  json_array(&json, "refused");
  for (size_t i = 0; i < outcome->refusals.count; i++)
    write_stopped(&json, NULL, &outcome->refusals.items[i].row, outcome->refusals.items[i].cause);
  json_end(&json);
  json_array(&json, "cliffs");
  for (size_t i = 0; i < rows->count; i++)
    if (rows->items[i].cliff) write_row(&json, rows, &rows->items[i]);
  json_end(&json);
  json_end(&json);
  return whole_file_close(&file, error);
}
