#include "comm/side.h"

#include "comm/transport/transport.h"
#include "comm/verify.h"

#include <limits.h>

static int compare_positions(const void *left, const void *right) {
  const Position *a = left, *b = right;
  if (a->peer != b->peer) return a->peer < b->peer ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

static void sort_pieces(Side *side) {
  side->positions.count = 0;
  for (size_t i = 0; i < side->pieces.count; i++) {
    const Piece *piece = &side->pieces.items[i];
    ARRAY_PUSH(&side->positions,
               (Position){.peer = piece->peer, .order = piece->order, .piece = i});
  }
  if (side->positions.count > 1)
    qsort(side->positions.items, side->positions.count, sizeof(Position), compare_positions);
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

Status side_form_messages(Side *side, const Comm *comm, const ExchangeSetup *setup, Error *error) {
  MessageList *messages = &side->messages;
  const bool typed = exchange_is_typed(comm, setup);
  sort_pieces(side);
  messages->count = side->doubles = 0;
  for (size_t i = 0; i < side->positions.count; i++) {
    Position *position = &side->positions.items[i];
    const Piece *piece = &side->pieces.items[position->piece];
    const bool same_peer = i > 0 && position[-1].peer == piece->peer;
    if (!same_peer || comm->config.messages == MESSAGES_PER_BOUNDARY) {
      /* Tags count per peer. A one-off's messages start in order, so they can share a tag. */
      const int tag =
          same_peer && !setup->one_off ? messages->items[messages->count - 1].tag + 1 : 0;
      ARRAY_PUSH(messages, (Message){.peer = piece->peer, .tag = tag, .block = piece->block});
    }
    Message *message = &messages->items[messages->count - 1];
    const size_t doubles = box_cells(piece->size) * (size_t)setup->nvar;
    position->message = messages->count - 1;
    position->offset = message->capacity;
    position->packed = !typed || piece->restrict_ndim > 0;
    message->count += doubles;
    if (position->packed) message->capacity += doubles;
  }
  for (size_t i = 0; i < messages->count; i++) {
    TRY(finish_message(&messages->items[i], &comm->config, setup, error));
    side->doubles += messages->items[i].count;
  }
  const TransportOps *ops = transport_ops(comm, setup->one_off);
  if (ops->int_displacements) TRY(check_displacements(messages, comm, error));
  return ops->tagged ? check_tags(messages, comm, error) : STATUS_OK;
}

BoxView side_packed_view(const Side *side, const Position *position) {
  return box_dense(message_on_device(&side->messages.items[position->message]) + position->offset,
                   side->pieces.items[position->piece].size);
}

Status side_build_ops(Side *side, bool sending, Device *device, Error *error) {
  size_t *position_of = NEW(size_t, side->positions.count);
  side->has_optional = false;
  for (size_t i = 0; i < side->positions.count; i++) {
    position_of[side->positions.items[i].piece] = i;
    side->has_optional |= side->pieces.items[i].optional;
  }
  worklist_clear(&side->ops);
  worklist_clear(&side->required_ops);
  for (size_t i = 0; i < side->pieces.count; i++) {
    const Piece *piece = &side->pieces.items[i];
    const Position *position = &side->positions.items[position_of[i]];
    if (!position->packed) continue;
    const BoxView packed = side_packed_view(side, position);
    const BoxOp op = sending ? box_transfer(piece->view, packed, piece->size, piece->restrict_ndim)
                             : box_transfer(packed, piece->view, piece->size, 0);
    *WORKLIST_ADD(&side->ops, piece->block, BoxOp) = op;
    if (side->has_optional && !piece->optional)
      *WORKLIST_ADD(&side->required_ops, piece->block, BoxOp) = op;
  }
  free(position_of);
  TRY(worklist_upload(&side->required_ops, device, error));
  return worklist_upload(&side->ops, device, error);
}

void side_free(Side *side, Device *device) {
  free(side->pieces.items);
  free(side->positions.items);
  free(side->messages.items);
  worklist_free(&side->ops, device);
  worklist_free(&side->required_ops, device);
}
