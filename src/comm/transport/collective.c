#include "comm/transport/collective.h"

static Slots describe(const MessageList *messages, bool staged, bool by_rank, int ranks) {
  const size_t count = by_rank ? (size_t)ranks : messages->count;
  Slots slots = {NULL, NEW(int, count), NEW(int, count)};
  for (size_t i = 0; i < messages->count; i++) {
    const Message *message = &messages->items[i];
    if (message->staged != staged) continue;
    if (!slots.data) slots.data = message->wire.data;
    const size_t slot = by_rank ? (size_t)message->peer : i;
    slots.counts[slot] = message->wire.count;
    slots.displacements[slot] = (int)((double *)message->wire.data - (double *)slots.data);
  }
  /* Libraries check that the two buffers are there and differ, even if nothing travels. */
  if (!slots.data) slots.data = slots.counts;
  return slots;
}

void collective_describe(CollectiveCall *call, const Transport *transport, bool staged,
                         bool by_rank) {
  collective_free(call);
  call->receives = describe(transport->receives, staged, by_rank, transport->comm->ranks);
  call->sends = describe(transport->sends, staged, by_rank, transport->comm->ranks);
}

void collective_free(CollectiveCall *call) {
  free(call->receives.counts);
  free(call->receives.displacements);
  free(call->sends.counts);
  free(call->sends.displacements);
}
