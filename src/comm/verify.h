/* `verify = true`: buffers start each exchange as NaN, and every message ends in a sum of its bits
 * and of the number of the exchange, so that a late or stale one fails like a damaged one. */
#ifndef STOA_COMM_VERIFY_H
#define STOA_COMM_VERIFY_H

#include "comm/transport/transport.h"
#include "device/worklist.h"

enum { VERIFY_DOUBLES = 1 }; /* that the sum adds to a message */

/** Fill in `transport`, which is borrowed, and zero the rest. */
typedef struct {
  const Transport *transport;
  WorkList spans; /* the receives, then the sends */
  DeviceMemory verdicts;
  uint64_t exchanges;
} Verifier;

/* Not collective. */

/** The messages have new buffers. */
Status verifier_plan(Verifier *verifier, Error *error);
/** Begins an exchange: queues the poisoning of every message's device memory. */
void verifier_poison(Verifier *verifier);
/** Queues the sums of the packed sends. */
void verifier_seal(const Verifier *verifier);
void verifier_free(Verifier *verifier);

/** Collective, and syncs. If a receive is not what was sent, sets the Comm's error on every rank,
 *  before any of them can blame the bad cells on the solver. */
void verifier_check(const Verifier *verifier);

#endif
