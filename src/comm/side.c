#include "comm/side.h"

#include "comm/transport/transport.h"
#include "comm/verify.h"

#include <limits.h>

static int compare_pieces(const void *left, const void *right) {
  const Piece *a = *(Piece *const *)left, *b = *(Piece *const *)right;
  if (a->peer != b->peer) return a->peer < b->peer ? -1 : 1;
  if (a->order != b->order) return a->order < b->order ? -1 : 1;
  return a->variable != b->variable ? a->variable - b->variable : a->part - b->part;
}

enum { WITHOUT_MPI = INT_MAX }; /* as a peer, so that it sorts last */

static void sort_pieces(Side *side, const Comm *comm, const ExchangeSetup *setup) {
  const bool keeps_own = comm->config.self == SELF_BUFFERS && !setup->one_off;
  side->sorted.count = 0;
  for (size_t i = 0; i < side->pieces.count; i++) {
    Piece *piece = &side->pieces.items[i];
    if (keeps_own && piece->peer == comm->rank) piece->peer = WITHOUT_MPI;
    ARRAY_PUSH(&side->sorted, piece);
  }
  if (side->sorted.count > 1)
    qsort((void *)side->sorted.items, side->sorted.count, sizeof(Piece *), compare_pieces);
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
      message->peer != WITHOUT_MPI &&
      (memory == COMM_MEMORY_HOST || message->count * sizeof(double) < config->stage_below);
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

static void place_pieces(Side *side, const CommConfig *config, bool typed, bool one_off) {
  MessageList *messages = &side->messages;
  size_t padding = 0; /* after the last piece; its next part is put there */
  for (size_t i = 0; i < side->sorted.count; i++) {
    Piece *piece = side->sorted.items[i];
    const bool same_peer = i > 0 && side->sorted.items[i - 1]->peer == piece->peer;
    if (!same_peer || (config->messages != MESSAGES_PER_RANK && piece->part == 0)) {
      /* Tags count per peer. A one-off's messages start in order, so they can share a tag. */
      const int tag = same_peer && !one_off ? messages->items[messages->count - 1].tag + 1 : 0;
      ARRAY_PUSH(messages, (Message){.peer = piece->peer, .tag = tag, .block = piece->block});
    }
    Message *message = &messages->items[messages->count - 1];
    const size_t used = box_cells(piece->size) * (size_t)piece->nvar;
    const size_t taken = piece->part > 0 ? padding : 0;
    const size_t whole =
        config->sizes == SIZES_WHOLE ? piece->whole_cells * (size_t)piece->nvar : 0;
    const size_t length = GREATER(used, GREATER(whole, taken));
    padding = length - used;
    piece->message = messages->count - 1;
    piece->offset = message->capacity - taken;
    piece->packed = !typed || piece->restrict_ndim > 0 || piece->peer == WITHOUT_MPI;
    message->count += length - taken;
    if (piece->packed) message->capacity += length - taken;
  }
}

Status side_form_messages(Side *side, const Comm *comm, const ExchangeSetup *setup, Error *error) {
  sort_pieces(side, comm, setup);
  side->messages.count = side->doubles = 0;
  place_pieces(side, &comm->config, exchange_is_typed(comm, setup), setup->one_off);
  side->remote = (MessageList){.items = side->messages.items};
  for (size_t i = 0; i < side->messages.count; i++) {
    Message *message = &side->messages.items[i];
    TRY(finish_message(message, &comm->config, setup, error));
    if (message->peer == WITHOUT_MPI) continue;
    side->remote.count++;
    side->doubles += message->count;
  }
  const TransportOps *ops = transport_ops(comm, setup->one_off);
  if (ops->int_displacements) TRY(check_displacements(&side->remote, comm, error));
  return ops->two_sided ? check_tags(&side->remote, comm, error) : STATUS_OK;
}

BoxView side_packed_view(const Side *side, const Piece *piece) {
  return box_dense(message_on_device(&side->messages.items[piece->message]) + piece->offset,
                   piece->size);
}

Status side_build_ops(Side *side, bool sending, Device *device, Error *error) {
  worklist_clear(&side->ops);
  for (size_t i = 0; i < side->pieces.count; i++) {
    const Piece *piece = &side->pieces.items[i];
    if (!piece->packed) continue;
    const BoxView packed = side_packed_view(side, piece);
    BoxOp *op = WORKLIST_ADD(&side->ops, piece->block, BoxOp);
    *op = sending ? box_transfer(piece->view, packed, piece->size, piece->restrict_ndim)
                  : box_transfer(packed, piece->view, piece->size, 0);
    op->nvar = (unsigned)piece->nvar;
  }
  return worklist_upload(&side->ops, device, error);
}

void side_free(Side *side, Device *device) {
  free(side->pieces.items);
  free((void *)side->sorted.items);
  free(side->messages.items);
  worklist_free(&side->ops, device);
}
