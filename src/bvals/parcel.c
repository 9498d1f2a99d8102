#include "bvals/parcel.h"

#include "bvals/transport/transport.h"
#include "bvals/verify.h"

#include <limits.h>

static int compare_spots(const void *left, const void *right) {
  const Spot *a = left, *b = right;
  if (a->peer != b->peer) return a->peer < b->peer ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

static void sort_pieces(Parcels *parcels) {
  parcels->spots.count = 0;
  for (size_t i = 0; i < parcels->pieces.count; i++) {
    const Piece *piece = &parcels->pieces.items[i];
    ARRAY_PUSH(&parcels->spots, (Spot){.peer = piece->peer, .order = piece->order, .piece = i});
  }
  if (parcels->spots.count > 1)
    qsort(parcels->spots.items, parcels->spots.count, sizeof(Spot), compare_spots);
}

/* Rounds up by an eighth at most. A message that changes little then keeps its place, as do those
 * after it, and their requests can be reused. */
static size_t size_class(size_t count) {
  size_t step = 8;
  while (16 * step <= count) step *= 2;
  return LESSER((count + step - 1) / step * step, (size_t)INT_MAX);
}

static Status finish_message(Message *message, const CommConfig *config, const ExchangeSetup *setup,
                             Error *error) {
  if (config->verify) message->capacity = message->count += VERIFY_DOUBLES;
  if (message->count > INT_MAX)
    return error_set(error, STATUS_BAD_INPUT,
                     "a message for rank %d holds %zu doubles, more than MPI can count (%d); use "
                     "more ranks, or stoa/comm/messages = per_boundary with smaller blocks",
                     message->peer, message->count, INT_MAX);
  if (config->buffers == BUFFERS_POOLED && config->messages == MESSAGES_PER_RANK)
    message->capacity = size_class(message->capacity);
  const CommMemory memory = setup->one_off ? config->one_off_memory : config->memory;
  message->staged =
      memory == COMM_MEMORY_HOST || message->count * sizeof(double) < config->stage_below;
  return STATUS_OK;
}

static Status check_displacements(const MessageList *messages, const Comm *comm, Error *error) {
  size_t last = 0;
  for (size_t i = 1; i < messages->count; i++) last += messages->items[i - 1].capacity;
  if (last <= INT_MAX) return STATUS_OK;
  return error_set(
      error, STATUS_BAD_INPUT,
      "the messages of rank %d span %zu doubles, more than a collective call can count "
      "(%d); use more ranks, or stoa/comm/transport = persistent, isend or rma",
      comm->rank, last, INT_MAX);
}

static Status check_tags(const MessageList *messages, const Comm *comm, Error *error) {
  const Message *highest = NULL;
  for (size_t i = 0; i < messages->count; i++)
    if (!highest || messages->items[i].tag > highest->tag) highest = &messages->items[i];
  if (!highest || highest->tag <= comm->config.max_tag) return STATUS_OK;
  return error_set(error, STATUS_BAD_INPUT,
                   "ranks %d and %d would need %d tags, but the highest allowed is %d (MPI_TAG_UB "
                   "or stoa/limits/max_tag); use stoa/comm/messages = per_rank, which needs one",
                   comm->rank, highest->peer, highest->tag + 1, comm->config.max_tag);
}

Status parcels_form_messages(Parcels *parcels, const Comm *comm, const ExchangeSetup *setup,
                             Error *error) {
  MessageList *messages = &parcels->messages;
  const bool typed = exchange_is_typed(comm, setup);
  sort_pieces(parcels);
  messages->count = parcels->doubles = 0;
  for (size_t i = 0; i < parcels->spots.count; i++) {
    Spot *spot = &parcels->spots.items[i];
    const Piece *piece = &parcels->pieces.items[spot->piece];
    const bool same_peer = i > 0 && spot[-1].peer == piece->peer;
    if (!same_peer || comm->config.messages == MESSAGES_PER_BOUNDARY) {
      /* Tags count per peer. A one-off's messages start in order, so they can share a tag. */
      const int tag =
          same_peer && !setup->one_off ? messages->items[messages->count - 1].tag + 1 : 0;
      ARRAY_PUSH(messages, (Message){.peer = piece->peer, .tag = tag, .block = piece->block});
    }
    Message *message = &messages->items[messages->count - 1];
    const size_t doubles = box_cells(piece->size) * (size_t)setup->nvar;
    spot->message = messages->count - 1;
    spot->offset = message->capacity;
    spot->packed = !typed || piece->restrict_ndim > 0;
    message->count += doubles;
    if (spot->packed) message->capacity += doubles;
  }
  for (size_t i = 0; i < messages->count; i++) {
    TRY(finish_message(&messages->items[i], &comm->config, setup, error));
    parcels->doubles += messages->items[i].count;
  }
  const TransportOps *ops = transport_ops(comm, setup->one_off);
  if (ops->int_displacements) TRY(check_displacements(messages, comm, error));
  return ops->tagged ? check_tags(messages, comm, error) : STATUS_OK;
}

BoxView parcels_packed_view(const Parcels *parcels, const Spot *spot) {
  return box_dense(message_on_device(&parcels->messages.items[spot->message]) + spot->offset,
                   parcels->pieces.items[spot->piece].size);
}

Status parcels_build_ops(Parcels *parcels, bool sending, Device *device, Error *error) {
  size_t *spot_of = NEW(size_t, parcels->spots.count);
  parcels->has_optional = false;
  for (size_t i = 0; i < parcels->spots.count; i++) {
    spot_of[parcels->spots.items[i].piece] = i;
    parcels->has_optional |= parcels->pieces.items[i].optional;
  }
  worklist_clear(&parcels->ops);
  worklist_clear(&parcels->required_ops);
  for (size_t i = 0; i < parcels->pieces.count; i++) {
    const Piece *piece = &parcels->pieces.items[i];
    const Spot *spot = &parcels->spots.items[spot_of[i]];
    if (!spot->packed) continue;
    const BoxView packed = parcels_packed_view(parcels, spot);
    const BoxOp op = sending ? box_transfer(piece->view, packed, piece->size, piece->restrict_ndim)
                             : box_transfer(packed, piece->view, piece->size, 0);
    *WORKLIST_ADD(&parcels->ops, piece->block, BoxOp) = op;
    if (parcels->has_optional && !piece->optional)
      *WORKLIST_ADD(&parcels->required_ops, piece->block, BoxOp) = op;
  }
  free(spot_of);
  TRY(worklist_upload(&parcels->required_ops, device, error));
  return worklist_upload(&parcels->ops, device, error);
}

void parcels_free(Parcels *parcels, Device *device) {
  free(parcels->pieces.items);
  free(parcels->spots.items);
  free(parcels->messages.items);
  worklist_free(&parcels->ops, device);
  worklist_free(&parcels->required_ops, device);
}
