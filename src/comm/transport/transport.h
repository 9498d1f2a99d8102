/* A way to move a fixed set of messages, again and again. A new one is a new row in
 * transport.c and a new choice of `stoa/comm/transport`.
 *
 * Every call is collective: all ranks make them in the same order, those without messages too.
 * An exchange is post, start, receive, finish. */
#ifndef STOA_COMM_TRANSPORT_TRANSPORT_H
#define STOA_COMM_TRANSPORT_TRANSPORT_H

#include "comm/comm.h"
#include "comm/message.h"

/** Borrows all but `state`, which its operations own and which starts as NULL. */
typedef struct {
  const Comm *comm;
  MPI_Comm mpi; /* used by no other exchange */
  const MessageList *receives, *sends;
  bool shuffled; /* whether two-sided calls take the messages out of order */
  void *state;
} Transport;

typedef struct {
  bool two_sided; /* sends each message by its tag; if not, all must lie in one allocation */
  bool int_displacements; /* counts from the first message to the others in an int */
  /** The messages have changed. Their former buffers exist until this returns. */
  void (*connect)(Transport *transport);
  /** The receive buffers may be written. */
  void (*post)(Transport *transport);
  /** The send buffers are full. */
  void (*start)(Transport *transport);
  /** Returns when all receive buffers are full. */
  void (*receive)(Transport *transport);
  /** Returns when the send buffers may be written. */
  void (*finish)(Transport *transport);
  /** Frees `state`, which may still be NULL. */
  void (*close)(Transport *transport);
} TransportOps;

extern const TransportOps persistent_transport, isend_transport, alltoallv_transport,
    neighbor_transport, rma_transport;

/** Not collective. The deck's transport, but MPI_Isend for a one-off exchange, and in place of a
 *  window on a single rank. */
const TransportOps *transport_ops(const Comm *comm, bool one_off);

/* For the transports themselves. Only the last is collective. */

/** An operation that has nothing to do. */
static inline void transport_skip(Transport *transport) { (void)transport; }
/** Syncs the device under `fences = always`. It is the `post` and `finish` of a transport that has
 *  no request for each message. */
void transport_fence(Transport *transport);
/** Whether any rank may have messages that are staged, or that are not. A collective call or a
 *  window covers one kind of memory, so `stage_below` takes two of them. */
bool transport_may_carry(const Transport *transport, bool staged);
/** Names to the watchdog the first of the peers that a collective call is about to wait for. */
void transport_await_all(const Transport *transport);
/** Sends bookkeeping to a peer with tag 0, and counts it as a message. */
void transport_send_ints(const Comm *comm, const int64_t *values, size_t count, int peer,
                         MPI_Comm mpi, MPI_Request *request);
/** Whether a window or a graph must be made anew: under `requests = recreate`, or if it no longer
 *  `fits` on some rank. */
bool transport_must_renew(const Transport *transport, bool fits);

#endif
