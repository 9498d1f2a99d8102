/* The messages of a pattern, in the solver's buffers, with contents that can be checked. Nothing
 * here is collective. */
#ifndef STOA_PROBE_PAYLOAD_H
#define STOA_PROBE_PAYLOAD_H

#include "comm/buffers.h"
#include "probe/options.h"

typedef struct {
  Pattern pattern;
  bool on_device;
  bool indexed;    /* in runs of up to 64 bytes, with gaps as long */
  size_t bytes;    /* of one message */
  int spare_slots; /* an alltoall: room to receive this many more exchanges before a check */
  int messages, fence_every; /* PATTERN_GETS; the first also counts outstanding messages */
  bool reversed; /* outstanding messages are sent in the opposite order to their receives */
  bool held;     /* their requests are only made, and never started */
} Case;

/** Owns its buffer and its type; borrows `comm`. The messages of one direction lie side by side. */
typedef struct {
  const Comm *comm;
  Case what;
  BufferSet buffers;
  MessageList receives, sends; /* the receives repeat for each slot */
  MPI_Datatype indexed_type;
  uint32_t seed;
} Payload;

/** A phrase such as "halo, host, indexed". */
typedef struct {
  char text[48];
} CaseName;

static inline bool case_is_alltoall(Case what) {
  return what.pattern == PATTERN_ALLTOALL || what.pattern == PATTERN_ALLTOALLV;
}
static inline bool case_is_one_sided(Case what) {
  return what.pattern == PATTERN_GET || what.pattern == PATTERN_GETS;
}
/** Those that a rank sends in one exchange, to itself too. */
int case_messages(Case what, int ranks);
const char *case_pattern(Case what);
CaseName case_name(Case what);

/** Starts without a buffer. */
void payload_init(Payload *payload, const Comm *comm, Case what);
void payload_free(Payload *payload);
/** Moves to a new buffer, writes the contents of `seed` and poisons the receives. The former buffer
 *  is only retired. */
Status payload_load(Payload *payload, uint32_t seed, Error *error);
/** Writes the contents and poisons the receives again, which brings both into the CPU's cache. */
void payload_fill(const Payload *payload);
/** Compares every byte of the first `slots` exchanges, and the gaps, with what belongs there; then
 *  poisons them again. */
void payload_check(const Payload *payload, int slots, Error *error);

/** Of all the messages of one direction, gaps included. */
size_t payload_bytes(const Payload *payload, const MessageList *messages);

#endif
