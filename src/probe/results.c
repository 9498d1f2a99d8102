#include "probe/results.h"

#include "base/file.h"

static const char *age(bool is_new) { return is_new ? "new" : "reused"; }

static void print_heading(const Row *row, FILE *out) {
  fprintf(out, "\n# %s: %s", study_names[row->study], case_name(row->what).text);
  if (row->study != STUDY_SIZES) fprintf(out, ", %zu bytes", row->what.bytes);
  if (row->study == STUDY_FIRST_USE)
    fprintf(out, "\n# %-8s %-8s %12s %12s %12s %12s %12s", "buffers", "requests", "requests_us",
            "first_us", "p25_us", "p75_us", "steady_us");
  else
    fprintf(out, "\n# %-10s %12s", row->study == STUDY_SIZES ? "bytes" : "buffers", "median_us");
  fprintf(out, " %12s %12s %12s %8s", "p25_us", "p75_us", "min_us", "samples");
  if (row->study == STUDY_SIZES) fprintf(out, " %12s", "first_us");
  fputc('\n', out);
}

static void print_spread(const Timing *timing, FILE *out) {
  fprintf(out, " %12.2f %12.2f %12.2f", 1e6 * timing->median, 1e6 * timing->lower_quartile,
          1e6 * timing->upper_quartile);
}

static void print_row(const Row *row, FILE *out) {
  if (row->study == STUDY_FIRST_USE) {
    fprintf(out, "%-10s %-8s %12.2f", age(row->new_buffers), age(row->new_requests),
            1e6 * row->requests.median);
    print_spread(&row->first, out);
  } else {
    fprintf(out, "%-12zu", row->study == STUDY_SIZES ? row->what.bytes : (size_t)row->live);
  }
  print_spread(&row->steady, out);
  fprintf(out, " %12.2f %8d", 1e6 * row->steady.min, row->steady.count);
  if (row->study == STUDY_SIZES) fprintf(out, " %12.2f", 1e6 * row->first.median);
  fprintf(out, "%s%s\n", row->cliff > 0 ? "  CLIFF" : "", row->false_alarm ? "  retimed" : "");
}

void rows_print_table(const Rows *rows, size_t first, FILE *out) {
  if (first < rows->count) print_heading(&rows->items[first], out);
  for (size_t i = first; i < rows->count; i++) print_row(&rows->items[i], out);
  fflush(out);
}

void rows_print_cliffs(const Rows *rows, FILE *out) {
  int cliffs = 0;
  fputc('\n', out);
  for (size_t i = 0; i < rows->count; i++) {
    const Row *row = &rows->items[i];
    if (row->cliff == 0) continue;
    const bool live = row->study == STUDY_LIVE;
    fprintf(out, "cliff: %s: %zu %s, %.2f us, %.1fx the time with %lld\n",
            case_name(row->what).text, live ? (size_t)row->live : row->what.bytes,
            live ? "live buffers" : "bytes", 1e6 * row->steady.median, row->cliff,
            (long long)row->compared);
    cliffs++;
  }
  fprintf(out, "%d cliff%s; all payloads correct\n", cliffs, cliffs == 1 ? "" : "s");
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

static void write_row(Json *json, const Row *row) {
  json_object(json, NULL);
  json_string(json, "pattern", case_pattern(row->what));
  json_string(json, "memory", memory_names[row->what.on_device]);
  json_string(json, "layout", layout_names[row->what.indexed]);
  json_int(json, "bytes", (int64_t)row->what.bytes);
  if (row->study == STUDY_LIVE) {
    json_int(json, "live_buffers", row->live);
  } else {
    json_string(json, "buffers", age(row->new_buffers));
    json_string(json, "requests", age(row->new_requests));
    write_timing(json, "making_requests", &row->requests);
    write_timing(json, "first", &row->first);
  }
  write_timing(json, "steady", &row->steady);
  if (row->cliff > 0) {
    json_object(json, "cliff");
    json_real(json, "ratio", row->cliff);
    json_int(json, "compared_with", row->compared);
    json_end(json);
  }
  json_end(json);
}

Status rows_write_json(const Rows *rows, const Environment *environment, const char *status,
                       const char *path, Error *error) {
  static const char *const members[STUDIES] = {"sizes", "first_use", "live"};
  WholeFile file;
  TRY(whole_file_open(&file, path, error));
  Json json = {.file = file.stream};
  json_object(&json, NULL);
  json_int(&json, "schema", 1);
  json_string(&json, "status", status);
  json_int(&json, "ranks", environment->bindings.count);
  json_string(&json, "backend", device_backend());
  environment_write(environment, &json);
  for (Study study = 0; study < STUDIES; study++) {
    json_array(&json, members[study]);
    for (size_t i = 0; i < rows->count; i++)
      if (rows->items[i].study == study) write_row(&json, &rows->items[i]);
    json_end(&json);
  }
  json_array(&json, "cliffs");
  for (size_t i = 0; i < rows->count; i++)
    if (rows->items[i].cliff > 0) write_row(&json, &rows->items[i]);
  json_end(&json);
  json_end(&json);
  return whole_file_close(&file, error);
}
