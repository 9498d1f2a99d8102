/* The command line of `stoa-probe`. Not collective. */
#ifndef STOA_PROBE_OPTIONS_H
#define STOA_PROBE_OPTIONS_H

#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Each in the order of its names. The ring is for live buffers and outstanding messages. */
typedef enum {
  STUDY_SIZES,
  STUDY_FIRST_USE,
  STUDY_LIVE,
  STUDY_SOAK,
  STUDY_OUTSTANDING,
  STUDIES
} Study;
typedef enum {
  PATTERN_ALLTOALL,
  PATTERN_ALLTOALLV,
  PATTERN_HALO,
  PATTERN_GET,
  PATTERN_GETS,
  PATTERN_RING
} Pattern;

/** Each list ends with NULL. */
extern const char *const study_names[], *const pattern_names[], *const memory_names[],
                                                                    *const layout_names[];

/** The strings are borrowed from argv. */
typedef struct {
  bool help, version;
  /** Bit i chooses name i. No bit is set if the option was not given. */
  unsigned studies, patterns, memories, layouts;
  int64_t min_bytes, max_bytes; /* of the sweep */
  int64_t bytes;                /* of the other studies */
  bool max_given, size_given;   /* a default is lowered where it would not fit */
  int64_t gets, fence_every;
  int64_t most_live, most_requests, iterations, timeout;
  const char *json; /* NULL for none */
  const char *gpus; /* NULL if not given */
} ProbeOptions;

Status probe_options_parse(int argc, char **argv, ProbeOptions *options, Error *error);
void probe_options_print_usage(FILE *out);

/** Whether a list allows name `index`; one that was not given allows all. */
static inline bool is_chosen(unsigned list, int index) { return list == 0 || list >> index & 1; }

#endif
