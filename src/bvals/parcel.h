/* One direction of an exchange: its pieces, the messages that carry them, and the table that
 * packs or unpacks them. Nothing here is collective. */
#ifndef STOA_BVALS_PARCEL_H
#define STOA_BVALS_PARCEL_H

#include "bvals/exchange.h"

/** A piece's place in the messages. */
typedef struct {
  int peer;
  uint64_t order;
  size_t piece, message, offset;
  bool packed; /* false if a datatype reaches it where it lies */
} Spot;

/** Start it zeroed. It keeps its memory from one plan to the next. */
typedef struct {
  ARRAY(Piece) pieces;
  ARRAY(Spot) spots; /* in the order that they travel */
  MessageList messages;
  WorkList ops;
  WorkList required_ops; /* built only if some pieces are optional */
  bool has_optional;
  size_t doubles; /* in all messages */
} Parcels;

/** Groups the pieces into messages, which are still without buffers. */
Status parcels_form_messages(Parcels *parcels, const Comm *comm, const ExchangeSetup *setup,
                             Error *error);
/** Where a packed piece lies, once the messages have buffers. */
BoxView parcels_packed_view(const Parcels *parcels, const Spot *spot);
/** Builds and uploads the tables, once the messages have buffers. */
Status parcels_build_ops(Parcels *parcels, bool sending, Device *device, Error *error);
void parcels_free(Parcels *parcels, Device *device);

static inline const WorkList *parcels_ops(const Parcels *parcels, ExchangeLoad load) {
  return load == LOAD_REQUIRED && parcels->has_optional ? &parcels->required_ops : &parcels->ops;
}

#endif
