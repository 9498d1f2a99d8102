/* What the probe has found, as tables and as JSON. Nothing here is collective. */
#ifndef STOA_PROBE_RESULTS_H
#define STOA_PROBE_RESULTS_H

#include "probe/payload.h"
#include "report/environment.h"

/** Seconds, over `count` exchanges. */
typedef struct {
  double min, lower_quartile, median, upper_quartile;
  int count;
} Timing;

typedef struct {
  Study study;
  Case what;
  Timing steady;
  Timing first, requests; /* the first exchange, and making its requests; not for STUDY_LIVE */
  bool new_buffers, new_requests;
  int messages;           /* that a rank sends in one exchange */
  int live;               /* buffers, for STUDY_LIVE */
  const char *slow_first; /* "new buffers" or "new requests", if they slow its first exchange */
  bool cliff;
  size_t compared;         /* the index of the row that a cliff is much slower than */
  const char *call, *with; /* STUDY_SOAK: the call that its loop is about, and the loop's others */
  int64_t turns, growth;   /* of that loop's last window; in bytes, on the rank that grew most */
  bool leaks;
  bool false_alarm; /* it looked like a cliff, but not when it was timed again */
} Result;

typedef ARRAY(Result) Results;

/** A case that the library would not run. */
typedef struct {
  Result row;
  char cause[MPI_MAX_ERROR_STRING];
} Refusal;

/** All that a run has found. */
typedef struct {
  Results rows;
  ARRAY(Refusal) refusals;
  Result running; /* only its study, case and call; none before the first */
  int requests_held;
} Outcome;

/* Ratios come from the medians that the rows hold at the time, so they agree with the tables. */

static inline const char *age(bool is_new) { return is_new ? "new" : "reused"; }
/** Its size, or its number of live buffers or outstanding messages. */
static inline size_t row_place(const Result *row) {
  if (row->study == STUDY_OUTSTANDING) return (size_t)row->messages;
  return row->study == STUDY_LIVE ? (size_t)row->live : row->what.bytes;
}
static inline double row_cliff_ratio(const Results *rows, const Result *row) {
  return row->steady.median / rows->items[row->compared].steady.median;
}
/** In 10^6 bytes a second, of what one rank sends. */
static inline double row_bandwidth(const Result *row) {
  return 1e-6 * row->messages * (double)row->what.bytes / row->steady.median;
}
/** An indexed size's time over that of the contiguous one, or 0 without such a row before it. */
double row_over_packed(const Results *rows, const Result *row);

/** Prints the rows from `first` on, which are of one study and case. */
void rows_print_table(const Results *rows, size_t first, FILE *out);
/** Such as "halo, host, indexed, 64 bytes". */
void row_print_case(const Result *row, FILE *out);
void outcome_print(const Outcome *outcome, FILE *out);
Status outcome_write_json(const Outcome *outcome, const Environment *environment,
                          const char *status, const char *path, Error *error);

#endif
