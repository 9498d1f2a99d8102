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

static void write_row(Json *json, const Results *rows, const Result *row) {
  json_object(json, NULL);
  json_string(json, "pattern", case_pattern(row->what));
  json_string(json, "memory", memory_names[row->what.on_device]);
  json_string(json, "layout", layout_names[row->what.indexed]);
  json_int(json, "bytes", (int64_t)row->what.bytes);
  json_int(json, "messages", row->messages);
  if (row->what.pattern == PATTERN_GETS) json_int(json, "fence_every", row->what.fence_every);
  if (row->study == STUDY_LIVE) {
    json_int(json, "live_buffers", row->live);
  } else {
    json_string(json, "buffers", age(row->new_buffers));
    json_string(json, "requests", age(row->new_requests));
    write_timing(json, "making_requests", &row->requests);
    write_timing(json, "first", &row->first);
  }
  write_timing(json, "steady", &row->steady);
  json_real(json, "mb_per_s", row_bandwidth(row));
  if (row_over_packed(rows, row) > 0) json_real(json, "over_packed", row_over_packed(rows, row));
  if (row->slow_first) json_string(json, "slow_first", row->slow_first);
  if (row->cliff) {
    json_object(json, "cliff");
    json_real(json, "ratio", row_cliff_ratio(rows, row));
    json_int(json, "compared_with", (int64_t)row_place(&rows->items[row->compared]));
    json_end(json);
  }
  json_end(json);
}

Status rows_write_json(const Results *rows, const Environment *environment, const char *status,
                       const char *path, Error *error) {
  static const char *const members[STUDIES] = {"sizes", "first_use", "live"};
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
  json_array(&json, "cliffs");
  for (size_t i = 0; i < rows->count; i++)
    if (rows->items[i].cliff) write_row(&json, rows, &rows->items[i]);
  json_end(&json);
  json_end(&json);
  return whole_file_close(&file, error);
}
