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
  int live;         /* buffers, for STUDY_LIVE */
  double cliff;     /* how many times slower than `compared` it proved to be, or 0 */
  int64_t compared; /* a size, or a number of buffers */
  bool false_alarm; /* it looked like a cliff, but not when it was timed again */
} Row;

typedef ARRAY(Row) Rows;

/** Prints the rows from `first` on, which are of one study and case. */
void rows_print_table(const Rows *rows, size_t first, FILE *out);
void rows_print_cliffs(const Rows *rows, FILE *out);
Status rows_write_json(const Rows *rows, const Environment *environment, const char *status,
                       const char *path, Error *error);

#endif
