/* The sending or the receiving side of an exchange: its pieces, the messages that carry them, and
 * the table that packs or unpacks them. Nothing here is collective. */
#ifndef STOA_COMM_SIDE_H
#define STOA_COMM_SIDE_H

#include "comm/comm.h"
#include "comm/message.h"
#include "field/box.h"

/** One box, as its sender or its receiver sees it. */
typedef struct {
  int peer;
  int block;      /* the local block that it belongs to */
  uint64_t order; /* of its boundary or block: the same on both sides, unique for two ranks */
  int part;       /* likewise, among the pieces of one `order`: the later join the message of 0 */
  BoxView view;   /* at its first variable */
  int size[3];    /* as it travels */
  int nvar;
  int restrict_ndim;  /* a sender restricts along this many directions as it packs */
  size_t whole_cells; /* that it takes under `sizes = whole` */
  int variable;       /* set by exchange_add(), under `messages = per_variable` */
  /* Set by side_form_messages(). */
  size_t message, offset;
  bool packed; /* false if a datatype reaches it where it lies */
} Piece;

/** How a block's `nvar` components make up the variables of the code that Stoa stands in for. */
typedef struct {
  const int *components; /* borrowed: of each variable */
  int count;
} Variables;

typedef struct {
  int nvar, pack_size;
  Variables variables;
  /** Bounds the cells that one block sends and receives, for `buffers = per_block`. */
  size_t block_cells;
  /** Planned for a single use, as migration is. Whatever the deck's transport, it then uses
   *  MPI_Isend from one allocation. */
  bool one_off;
} ExchangeSetup;

/** Whether MPI reaches the pieces through datatypes. Never for a one-off exchange, whose blocks
 *  are overwritten while it is in flight. */
static inline bool exchange_is_typed(const Comm *comm, const ExchangeSetup *setup) {
  return comm->config.packing == PACKING_DATATYPE && !setup->one_off;
}

/** Start it zeroed. It keeps its memory from one plan to the next. */
typedef struct {
  ARRAY(Piece) pieces;
  ARRAY(Piece *) sorted; /* in the order that they travel */
  MessageList messages;
  MessageList remote; /* the first of those; under `self = buffers`, the rest bypass MPI */
  WorkList ops;
  size_t doubles; /* in the remote messages */
} Side;

/** Groups the pieces into messages, which are still without buffers. */
Status side_form_messages(Side *side, const Comm *comm, const ExchangeSetup *setup, Error *error);
/** Where a packed piece lies, once the messages have buffers. */
BoxView side_packed_view(const Side *side, const Piece *piece);
/** Builds and uploads the tables, once the messages have buffers. */
Status side_build_ops(Side *side, bool sending, Device *device, Error *error);
void side_free(Side *side, Device *device);

#endif
