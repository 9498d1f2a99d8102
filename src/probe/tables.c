#include "probe/results.h"

void row_print_case(const Result *row, FILE *out) {
  fprintf(out, "%s, %zu bytes", case_name(row->what).text, row->what.bytes);
  if (row->call) fprintf(out, ", %s", row->call);
  if (row->study == STUDY_OUTSTANDING) fprintf(out, ", %d outstanding", row->messages);
}

static void print_growth(const Result *row, const Result *before, FILE *out) {
  if (!before)
    fprintf(out, "\n# soak: %s\n# %-30s %8s %10s %12s\n", case_name(row->what).text, "call",
            "bytes", "turns", "grew_bytes");
  fprintf(out, "%-32s %8zu %10lld %12lld%s\n", row->call, row->what.bytes, (long long)row->turns,
          (long long)row->growth, row->leaks ? "  LEAK" : "");
}

static void print_heading(const Results *rows, const Result *row, FILE *out) {
  static const char *const places[STUDIES] = {
      "bytes", [STUDY_LIVE] = "buffers", [STUDY_OUTSTANDING] = "messages"};
  fprintf(out, "\n# %s: %s", study_names[row->study], case_name(row->what).text);
  if (row->study != STUDY_SIZES) fprintf(out, ", %zu bytes", row->what.bytes);
  if (row->what.pattern == PATTERN_GETS)
    fprintf(out, ", --gets %d --fence-every %d", row->messages, row->what.fence_every);
  if (row->study == STUDY_OUTSTANDING)
    fprintf(out, ", for each message sent %s", row->what.reversed ? "in reverse" : "in order");
  if (row->study == STUDY_FIRST_USE)
    fprintf(out, "\n# %-8s %-8s %12s %12s %12s %12s %12s", "buffers", "requests", "requests_us",
            "first_us", "p25_us", "p75_us", "steady_us");
  else
    fprintf(out, "\n# %-10s %12s", places[row->study], "median_us");
  fprintf(out, " %12s %12s %12s %8s", "p25_us", "p75_us", "min_us", "samples");
  if (row->study == STUDY_SIZES) fprintf(out, " %12s %10s", "first_us", "MB/s");
  if (row_over_packed(rows, row) > 0) fprintf(out, " %9s", "x_packed");
  fputc('\n', out);
}

static void print_spread(const Timing *timing, FILE *out) {
  fprintf(out, " %12.2f %12.2f %12.2f", 1e6 * timing->median, 1e6 * timing->lower_quartile,
          1e6 * timing->upper_quartile);
}

static void print_row(const Results *rows, const Result *row, FILE *out) {
  if (row->study == STUDY_FIRST_USE) {
    fprintf(out, "%-10s %-8s %12.2f", age(row->new_buffers), age(row->new_requests),
            1e6 * row->requests.median);
    print_spread(&row->first, out);
  } else {
    fprintf(out, "%-12zu", row_place(row));
  }
  print_spread(&row->steady, out);
  fprintf(out, " %12.2f %8d", 1e6 * row->steady.min, row->steady.count);
  if (row->study == STUDY_SIZES)
    fprintf(out, " %12.2f %10.1f", 1e6 * row->first.median, row_bandwidth(row));
  if (row_over_packed(rows, row) > 0) fprintf(out, " %9.2f", row_over_packed(rows, row));
  fprintf(out, "%s%s%s\n", row->cliff ? "  CLIFF" : "", row->slow_first ? "  SLOW" : "",
          row->false_alarm ? "  retimed" : "");
}

void rows_print_table(const Results *rows, size_t first, FILE *out) {
  for (const Result *row = rows->items + first, *before = NULL; row < rows->items + rows->count;
       before = row++) {
    if (row->study == STUDY_SOAK) {
      print_growth(row, before, out);
      continue;
    }
    if (!before) print_heading(rows, row, out);
    print_row(rows, row, out);
  }
  fflush(out);
}

static void print_layouts(const Results *rows, FILE *out) {
  const Result *worst = NULL;
  for (const Result *row = rows->items, *end = row + rows->count; row < end; row++) {
    if (row_over_packed(rows, row) > (worst ? row_over_packed(rows, worst) : 0)) worst = row;
    if (!worst || (row + 1 < end && row_over_packed(rows, row + 1) > 0)) continue;
    fprintf(out, "layout: %s: at worst %.1fx the packed time, at %zu bytes\n",
            case_name(worst->what).text, row_over_packed(rows, worst), worst->what.bytes);
    worst = NULL;
  }
}

static void print_first_use(const Results *rows, FILE *out) {
  bool studied = false, slow = false;
  for (const Result *row = rows->items; row < rows->items + rows->count; row++) {
    studied |= row->study == STUDY_FIRST_USE;
    if (!row->slow_first) continue;
    fprintf(out, "first use: %s: slow with %s, %.2f us, %.1fx the steady time (%.2f us)\n",
            case_name(row->what).text, row->slow_first, 1e6 * row->first.median,
            row->first.median / row->steady.median, 1e6 * row->steady.median);
    slow = true;
  }
  if (studied && !slow) fputs("first use: neither new buffers nor new requests are slow\n", out);
}

static void print_faults(const Outcome *outcome, FILE *out) {
  for (size_t i = 0; i < outcome->refusals.count; i++) {
    fputs("refused: ", out);
    row_print_case(&outcome->refusals.items[i].row, out);
    fprintf(out, ": %s\n", outcome->refusals.items[i].cause);
  }
  if (outcome->requests_held)
    fprintf(out, "requests: a rank held %d at once\n", outcome->requests_held);
  for (size_t i = 0; i < outcome->rows.count; i++) {
    const Result *row = &outcome->rows.items[i];
    if (!row->leaks) continue;
    fputs("leak: ", out);
    row_print_case(row, out);
    fprintf(out, ": %.0f bytes each time\n", (double)row->growth / (double)row->turns);
  }
}

void outcome_print(const Outcome *outcome, FILE *out) {
  const Results *rows = &outcome->rows;
  int cliffs = 0;
  fputc('\n', out);
  print_layouts(rows, out);
  print_first_use(rows, out);
  print_faults(outcome, out);
  for (const Result *row = rows->items; row < rows->items + rows->count; row++) {
    if (!row->cliff) continue;
    fprintf(out, "cliff: %s: %zu %s, %.2f us, %.1fx the time with %zu\n", case_name(row->what).text,
            row_place(row), row->study == STUDY_LIVE ? "live buffers" : "bytes",
            1e6 * row->steady.median, row_cliff_ratio(rows, row),
            row_place(&rows->items[row->compared]));
    cliffs++;
  }
  fprintf(out, "%d cliff%s; all payloads correct\n", cliffs, cliffs == 1 ? "" : "s");
}
