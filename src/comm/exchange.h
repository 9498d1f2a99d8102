/* Moves boxes of cells between ranks: groups them into messages, packs, sends and unpacks.
 * Ghosts, fluxes and migrating blocks each have one.
 *
 * To plan: clear, add the pieces, allocate, agree on the status, connect. Then begin and end as
 * often as needed. */
#ifndef STOA_COMM_EXCHANGE_H
#define STOA_COMM_EXCHANGE_H

#include "comm/buffers.h"
#include "comm/side.h"

typedef struct Exchange Exchange;

/** The phases that an exchange's time is charged to. */
typedef struct {
  Phase pack, start, wait, unpack;
  Phase local_copy, prolong; /* for its caller's work within the rank */
} ExchangePhases;

static inline ExchangePhases exchange_phases_all(Phase phase) {
  return (ExchangePhases){phase, phase, phase, phase, phase, phase};
}

/** Collective. Borrows `comm`. The caller owns the result. */
Exchange *exchange_create(const Comm *comm, ExchangeSetup setup);
/** Collective. No exchange may be in flight. Accepts NULL. */
void exchange_destroy(Exchange *exchange);

/* Not collective. Pieces are added in the order of their blocks. */
void exchange_clear(Exchange *exchange);
/** The piece's view is at variable `first_var`. Under `messages = per_variable` it is cut up. */
void exchange_add(Exchange *exchange, bool sending, Piece piece, int first_var);
/** Forms the messages and finds them buffers. A pool is made to hold at least `pool_cells`.
 *  Refuses messages that MPI could not count or tag. */
Status exchange_allocate(Exchange *exchange, BlockHistory blocks, size_t pool_cells, Error *error);

/** Collective. Call it only if exchange_allocate() succeeded on every rank. */
void exchange_connect(Exchange *exchange);

/** Collective pair. In between, the sent boxes are read-only and the received ones undefined.
 *  `register_offset` is added to the views that are `in_register`. A message that fails `verify`
 *  sets the Comm's error on every rank. */
void exchange_begin(Exchange *exchange, ptrdiff_t register_offset, ExchangePhases phases);
void exchange_end(Exchange *exchange);
/** Not collective. In between, lets MPI move an Exchange's messages along, which counts as waiting.
 *  It serves as a Launcher's `between`. */
void exchange_progress(void *in_flight);

/** Not collective. Frees a one-off exchange's buffer, unless buffers are pooled. */
void exchange_release(Exchange *exchange);
/** Not collective. Buffer memory that is held but not in use. Accepts NULL. */
size_t exchange_idle_bytes(const Exchange *exchange);

#endif
