/* Block memory that a CPU will need soon, fetched into its second-level cache. */
#ifndef STOA_FIELD_STREAM_H
#define STOA_FIELD_STREAM_H

enum { LINE = 8 }; /* doubles in a cache line */

/** Empty if zeroed. */
typedef struct {
  const double *at, *end;
} Stream;

static inline void fetch_line(Stream *stream) {
  if (stream->at >= stream->end) return;
  __builtin_prefetch(stream->at, 0, 2);
  stream->at += LINE;
}

static inline void fetch_rest(Stream *stream) {
  while (stream->at < stream->end) fetch_line(stream);
}

#endif
