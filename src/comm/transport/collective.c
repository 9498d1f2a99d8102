#include "comm/transport/collective.h"

static CallSide describe(const MessageList *messages, bool staged, bool by_rank, int ranks) {
  const size_t count = by_rank ? (size_t)ranks : messages->count;
  CallSide side = {NULL, NEW(int, count), NEW(int, count)};
  for (size_t i = 0; i < messages->count; i++) {
    const Message *message = &messages->items[i];
    if (message->staged != staged) continue;
    if (!side.data) side.data = message->wire.data;
    const size_t entry = by_rank ? (size_t)message->peer : i;
    side.counts[entry] = message->wire.count;
    side.displacements[entry] = (int)((double *)message->wire.data - (double *)side.data);
  }
  /* Libraries check that the two buffers are there and differ, even if nothing travels. */
  if (!side.data) side.data = side.counts;
  return side;
}

void collective_describe(Collective *calls, const Transport *transport, bool by_rank) {
  collective_free(calls);
  const int ranks = transport->comm->ranks;
  for (int staged = 0; staged < 2; staged++) {
    if (!transport_may_carry(transport, staged)) continue;
    calls->receives[staged] = describe(transport->receives, staged, by_rank, ranks);
    calls->sends[staged] = describe(transport->sends, staged, by_rank, ranks);
  }
}

void collective_free(Collective *calls) {
  for (int staged = 0; staged < 2; staged++) {
    free(calls->receives[staged].counts);
    free(calls->receives[staged].displacements);
    free(calls->sends[staged].counts);
    free(calls->sends[staged].displacements);
  }
}
