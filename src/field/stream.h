/* Block memory that a CPU will need soon. A stream goes to its second-level cache. */
#ifndef STOA_FIELD_STREAM_H
#define STOA_FIELD_STREAM_H

#include <stddef.h>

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

/** `count` lines, to the first-level cache. This also makes up for the fetches of a stream that a
 * busy processor has dropped, each of which would otherwise stall a loop on its own. */
__attribute__((always_inline)) static inline void fetch_near(const double *at, int count,
                                                             ptrdiff_t stride) {
  for (int i = 0; i < count; i++) __builtin_prefetch(at + i * stride, 0, 3);
}

#endif
